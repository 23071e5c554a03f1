"""Which recorded paths may be a file's: itself, its place in other checkouts, its earlier names."""

import os
from collections import Counter, defaultdict
from enum import IntEnum
from functools import cached_property
from itertools import islice

from maestro import paths
from maestro.clock import DAY
from maestro.derived import edits, written
from maestro.derived.written import Written
from maestro.git import fingerprints
from maestro.git.clones import Clones, Relation
from maestro.reports.why.history import History, RecordedEdits
from maestro.reports.why.places import inside, slashed, tails

COPIED_WITHIN = DAY  # of their writing, lines may have been copied from another file
_LINES_IN_COMMON = 3  # distinctive lines that are more than chance
_ALIKE = 0.25  # the share of an edit's lines, or of the file's, that makes it worth replaying
_FEW = 3  # paths that are replayed on no better sign than content
_SOME = 30  # paths of the file's name whose lines are all compared with it
_FILES_COMPARED = 20  # to tell whether a folder that is gone was a checkout


class Kinship(IntEnum):
    """What a recorded path says of being a file's, before its edits are compared with the file."""

    OTHER_FILE = 0  # of the project, and still there
    OTHER_PROJECT = 1  # the file may have been copied from there
    OTHER_NAME = 2  # a file that is not there any more
    SAME_PLACE = 3  # the same relative path, in a folder that we know nothing of
    SAME_REPOSITORY = 4  # and in one that is a checkout of this repository
    SAME_FILE = 5


class Candidates:
    """Finds the histories that may be one file's.

    Args:
        recorded: The edits to choose from.
        path: The file on disk.
        root: Its project's folder.
        earlier_paths: Those that it had in commits, from the top of the repository.
    """

    def __init__(
        self, recorded: RecordedEdits, path: str, root: str, earlier_paths: set[str]
    ) -> None:
        self._recorded, self._root = recorded, root
        self._on_disk = {path, os.path.realpath(path)}
        self._relative = {slashed(os.path.relpath(path, root)), *earlier_paths}
        self._clones = Clones(root)
        self._borne_out: dict[str, bool] = {}

    def in_same_place(self, lines: set[int] | None) -> list[tuple[History, Kinship]]:
        """Return the histories of the file's relative path, here and in other folders.

        Args:
            lines: The fingerprints of the distinctive lines of all its versions. Of many folders
                that we cannot vouch for, only those where some of these were written are taken.
        """
        kinships = {path: self.kinship(path) for path in self._named if self.has_our_path(path)}
        doubtful = {path for path in kinships if kinships[path] < Kinship.SAME_REPOSITORY}
        if lines and len(doubtful) > _FEW:
            alike = _resemblance(self._recorded.written(map(edits.path_tag, doubtful)), lines)
            kinships = {p: k for p, k in kinships.items() if p in alike or p not in doubtful}
        return self._histories(kinships)

    def by_content(self, lines: set[int]) -> list[tuple[History, Kinship]]:
        """Return the histories of the other paths under which most of some lines were written.

        ``mv`` leaves no edit on record, so content is all that there is to go by.
        """
        tags = written.line_tags(lines)
        if lines and len(self._named) <= _SOME:
            tags += map(edits.path_tag, self._named)
        alike = _resemblance(self._recorded.written(tags), lines)
        enough = min(_LINES_IN_COMMON, len(lines))
        closest = (
            (path, self.kinship(path))
            for path, shared in alike.most_common()
            if shared >= enough and not self.has_our_path(path)
        )
        gone = (pair for pair in closest if pair[1] is not Kinship.OTHER_FILE)
        return self._histories(dict(islice(gone, _FEW)))

    def copied_into(self, lines_by_time: dict[int, set[int]]) -> list[tuple[History, Kinship]]:
        """Return the histories of other files to which some lines were written shortly before.

        A script, a sub-agent with no log or a person may have taken them from there, as from a plan.

        Args:
            lines_by_time: The fingerprints of distinctive lines, by when they appeared in the file.
        """
        wanted = {t: lines for t, lines in lines_by_time.items() if len(lines) >= _LINES_IN_COMMON}
        days = {tag for time in wanted for tag in written.day_tags(time - COPIED_WITHIN, time)}
        recent = self._recorded.written(days)
        sources = set()
        for time, lines in wanted.items():
            shared = Counter[str]()
            for edit in recent:
                if 0 <= time - edit.time <= COPIED_WITHIN:
                    shared[edit.path] += len(lines.intersection(edit.lines))
            sources |= {path for path, n in shared.most_common(_FEW) if n >= _LINES_IN_COMMON}
        ours = (path for path in sorted(sources) if not self._is_in_other_repository(path))
        return self._histories(dict.fromkeys(ours, Kinship.OTHER_FILE))

    def _histories(self, kinships: dict[str, Kinship]) -> list[tuple[History, Kinship]]:
        return [(history, kinships[history.path]) for history in self._recorded.histories(kinships)]

    @cached_property
    def _named(self) -> list[str]:
        """Return the recorded paths that have the file's name, or one that it had."""
        return self._recorded.paths_named(set(map(paths.last_part, self._on_disk | self._relative)))

    def has_our_path(self, recorded: str) -> bool:
        """Tell whether a recorded path is the file's, or has its relative path in some folder."""
        if self._is_this_file(recorded):
            return True
        fits = any(tail in self._relative for tail in tails(recorded))
        return fits and self._relative_path(recorded) in self._relative

    def _is_this_file(self, recorded: str) -> bool:
        if recorded in self._on_disk:
            return True
        return os.path.lexists(recorded) and os.path.realpath(recorded) in self._on_disk

    def _is_in_other_repository(self, recorded: str) -> bool:
        return self._clones.relation(os.path.dirname(recorded)) is Relation.OTHER

    def kinship(self, recorded: str) -> Kinship:
        """Judge a recorded path by where it is."""
        if self._is_this_file(recorded):
            return Kinship.SAME_FILE
        relative = self._relative_path(recorded)
        if relative in self._relative:
            return self._kinship_of_checkout(_folder_above(recorded, relative))
        if self._exists(relative):
            return Kinship.OTHER_FILE
        if self._is_in_other_repository(recorded):
            return Kinship.OTHER_PROJECT
        return Kinship.OTHER_NAME

    def _relative_path(self, recorded: str) -> str:
        """Return the path that a recorded file would have in our project."""
        for tail in tails(recorded):
            if tail in self._relative or ("/" in tail and self._exists(tail)):
                return tail
        for folder in (self._root, *sorted(self._recorded.projects(recorded))):
            if relative := inside(recorded, folder):
                return relative
        return slashed(recorded)

    def _kinship_of_checkout(self, folder: str) -> Kinship:
        """Judge the folder below which a recorded path has the file's relative path."""
        relation = self._clones.relation(folder)
        if relation is Relation.UNKNOWN:
            return Kinship.SAME_PLACE
        if relation is Relation.OTHER:
            return Kinship.OTHER_PROJECT
        is_top = folder == self._root or os.path.exists(os.path.join(folder, ".git"))
        return Kinship.SAME_REPOSITORY if is_top else Kinship.OTHER_NAME

    def _exists(self, relative: str) -> bool:
        return not os.path.isabs(relative) and os.path.isfile(os.path.join(self._root, relative))

    def has_other_files_of_ours(self, history: History) -> bool:
        """Tell whether what was written beside a path, in its checkout, is in our project too."""
        folder = _folder_above(history.path, self._relative_path(history.path))
        if folder not in self._borne_out:
            self._borne_out[folder] = self._lines_of_ours(folder, history.path) >= _LINES_IN_COMMON
        return self._borne_out[folder]

    def _lines_of_ours(self, folder: str, apart_from: str) -> int:
        lines_by_file: dict[str, set[int]] = {}
        for edit in self._recorded.written([edits.path_tag(apart_from)]):
            relative = inside(edit.path, folder)
            if relative and edit.path != apart_from and self._exists(relative):
                lines_by_file.setdefault(relative, set()).update(edit.lines)
        shared = 0
        for relative, lines in list(lines_by_file.items())[:_FILES_COMPARED]:
            try:
                text = paths.read_typed(os.path.join(self._root, relative))
            except OSError:
                continue
            shared += len(fingerprints.distinctive(lines).intersection(fingerprints.of_text(text)))
        return shared


def _resemblance(some: list[Written], lines: set[int]) -> Counter[str]:
    """Count for each path the lines of ours in those of its edits that are much like ours."""
    shared: dict[str, set[int]] = defaultdict(set)
    for edit in some:
        common = lines.intersection(edit.lines)
        if common and len(common) >= _ALIKE * min(len(lines), len(edit.lines)):
            shared[edit.path] |= common
    return Counter({path: len(common) for path, common in shared.items()})


def _folder_above(recorded: str, relative: str) -> str:
    return recorded[: -len(relative) - 1]
