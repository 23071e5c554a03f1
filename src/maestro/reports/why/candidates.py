"""Which recorded paths may be a file's: itself, its place in other checkouts, its earlier names."""

import os
from collections import Counter
from enum import IntEnum

from maestro import paths
from maestro.derived import written
from maestro.git import fingerprints
from maestro.git.clones import Clones, Relation
from maestro.reports.why.history import History, RecordedEdits
from maestro.reports.why.places import inside, slashed, tails

COPIED_WITHIN = written.DAY  # of their writing, lines may have been copied from another file
_LINES_IN_COMMON = 3  # distinctive lines that are more than chance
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
        self._names = set(map(paths.last_part, self._on_disk | self._relative))
        self._clones = Clones(root)
        self._borne_out: dict[str, bool] = {}

    def by_name(self) -> list[tuple[History, Kinship]]:
        """Return the histories of the paths that have the file's name, or one that it had."""
        return self._with_kinship(self._recorded.paths_named(self._names))

    def by_content(self, text: str) -> list[tuple[History, Kinship]]:
        """Return the histories of other names under which some of a text was written.

        ``mv`` leaves no edit on record, so content is all that there is to go by.
        """
        lines = fingerprints.distinctive(fingerprints.of_text(text))
        shared = Counter[str]()
        for _, edit in self._recorded.written(written.line_tags(lines)):
            if paths.last_part(edit.path) not in self._names:
                shared[edit.path] += len(lines.intersection(edit.lines))
        enough = min(_LINES_IN_COMMON, len(lines))
        return self._with_kinship(sorted(path for path in shared if shared[path] >= enough))

    def copied_into(self, lines_by_time: dict[int, set[int]]) -> list[tuple[History, Kinship]]:
        """Return the histories of other files to which some lines were written shortly before.

        A script, a sub-agent with no log or a person may have taken them from there, as from a plan.

        Args:
            lines_by_time: The fingerprints of distinctive lines, by when they appeared in the file.
        """
        wanted = {
            time: some for time, some in lines_by_time.items() if len(some) >= _LINES_IN_COMMON
        }
        days = {tag for time in wanted for tag in written.day_tags(time - COPIED_WITHIN, time)}
        sources = set()
        for _, edit in self._recorded.written(days) if days else ():
            for time, lines in wanted.items():
                is_recent = 0 <= time - edit.time <= COPIED_WITHIN
                if is_recent and len(lines.intersection(edit.lines)) >= _LINES_IN_COMMON:
                    sources.add(edit.path)
        ours = [
            path
            for path in sorted(sources)
            if self._clones.relation(os.path.dirname(path)) is not Relation.OTHER
        ]
        return [(history, Kinship.OTHER_FILE) for history in self._recorded.histories(ours)]

    def _with_kinship(self, recorded: list[str]) -> list[tuple[History, Kinship]]:
        kinships = {path: self.kinship(path) for path in recorded}
        related = [path for path in recorded if kinships[path] is not Kinship.OTHER_FILE]
        return [(history, kinships[history.path]) for history in self._recorded.histories(related)]

    def kinship(self, recorded: str) -> Kinship:
        """Judge a recorded path by where it is."""
        if recorded in self._on_disk or (
            os.path.lexists(recorded) and os.path.realpath(recorded) in self._on_disk
        ):
            return Kinship.SAME_FILE
        relative = self._relative_path(recorded)
        if relative in self._relative:
            return self._kinship_of_checkout(_folder_above(recorded, relative))
        if self._exists(relative):
            return Kinship.OTHER_FILE
        if self._clones.relation(os.path.dirname(recorded)) is Relation.OTHER:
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
        for _, edit in self._recorded.written(self._names):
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


def _folder_above(recorded: str, relative: str) -> str:
    return recorded[: -len(relative) - 1]
