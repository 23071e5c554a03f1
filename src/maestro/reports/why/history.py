"""Finding the recorded edits that may be a file's, and reading what they did."""

import contextlib
import functools
import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from maestro import paths, sources
from maestro.errors import BundleError
from maestro.graph.workspace import Workspace
from maestro.model import FileChange, Notice
from maestro.reports.why.candidates import Screen
from maestro.sources.api import Span, Unit
from maestro.sources.formats.line_logs import PACKED

SEARCHED = 8 << 20  # bytes of logs in which a file's other names and places are looked for
_TRIED = 3  # of those, how many are replayed
_FOREVER = 1 << 62
Logs = dict[int, set[str]]  # some of the paths that each log has edits to


class Strand(NamedTuple):
    """The edits made under one recorded path and its earlier names, oldest first."""

    path: str
    changes: list[FileChange]
    observed: bool  # seen by comparing a working tree, so anyone may have made them


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


class History:
    """The edits on record for one file on disk.

    Attributes:
        names: The paths by which the file is reached here.
        root: Its project's folder.
        warnings: About edits whose text can no longer be read.
    """

    def __init__(self, space: Workspace, path: str, root: str) -> None:
        self.space, self.path, self.root = space, path, root
        self.names = {path, os.path.realpath(path)}
        self.warnings: list[Notice] = []
        self._relative = "/" + _slashed(os.path.relpath(path, root))
        self._edited, self._edits = space.index.edited(), functools.cache(space.index.edits)
        self._editing = functools.cache(self._editing_now)
        self._near, self._far = self._namesakes()

    def is_here(self, recorded: str) -> bool:
        """Tell whether a recorded path is this very file."""
        if recorded in self.names:
            return True
        return os.path.lexists(recorded) and os.path.realpath(recorded) in self.names

    def nearby(self) -> list[Strand]:
        """Return the edits of this path: here, in worktrees, and in checkouts of the same name."""
        return self.strands(self._near)

    def _project(self, file: int) -> str:
        return next((n.project for n in self.space.catalog.outlines[file].nodes if n.project), "")

    def _namesakes(self) -> tuple[set[str], Logs]:
        """Return the paths that may be this file's: those that are likely to be, and the others."""
        near, far = set[str](), defaultdict[int, set[str]](set)
        names, fits = {*map(paths.last_part, self.names)}, functools.cache(self._fits)
        for file in {file for name in names for file in self.space.index.editing(name)}:
            project = self._project(file)
            for path in self._edited[file]:
                if (
                    path.endswith(tuple(names))
                    and paths.last_part(path) in names
                    and fits(path, project)
                ):
                    alike = (
                        paths.last_part(project) == paths.last_part(self.root) or "worktree" in path
                    )
                    (near if alike or self.is_here(path) else far[file]).add(path)
        return near, {file: some - near for file, some in far.items()}

    def _fits(self, recorded: str, project: str) -> bool:
        if self.is_here(recorded):
            return True
        path, folder = _slashed(recorded), _slashed(project).rstrip("/")
        inner = path[len(folder) :] if folder and path.startswith(folder + "/") else "/" + path
        if inner == self._relative:
            return True
        if paths.is_within(recorded, self.root):  # another file of this project, or a worktree's
            return "worktree" in path and path.endswith(self._relative)
        deeper = path.endswith(self._relative) and not inner.endswith(self._relative)
        return deeper or _slashed(self.path).endswith(inner) or "worktree" in inner

    def elsewhere(self, text: str, renamed_by: int | None) -> list[Strand]:
        """Return the edits of the few other paths that may be this file's.

        Those are the same path in any other folder, and files that have gone from this project:
        ``mv`` leaves no edit on record, so content is all there is to go by.

        Args:
            text: The file's content.
            renamed_by: The time by which it had its present name, or None if it has had no other.
        """
        found = self._screened(text, self._far, _FOREVER)
        if renamed_by is not None:
            found |= self._screened(text, self._vanished(), renamed_by or _FOREVER)
        return self.strands(found)

    def _screened(self, text: str, logs: Logs, until: int) -> set[str]:
        """Choose among many paths, the latest logs first. Packed logs pass unseen, at a price."""
        if len(candidates := set[str]().union(*logs.values())) <= _TRIED:
            return candidates
        outlines, units = self.space.catalog.outlines, self.space.units
        screen, unseen = Screen(text), set[str]()
        spans = {f: [(n.ended, n.started) for n in outlines[f].nodes] for f in logs if f in units}
        for file in sorted(spans, key=lambda f: max(spans[f]), reverse=True):
            if screen.searched > SEARCHED:
                break
            if min(started for _, started in spans[file]) > until:
                continue
            edits, unit = self._edits(file), units[file]
            changes = [c for c in edits.changes if c.path in logs[file] and c.time <= until]
            with contextlib.suppress(OSError):
                if _is_plain(unit):
                    screen.read(
                        unit.path, edits.marks, [(paths.last_part(c.path), c) for c in changes]
                    )
                elif changes:
                    unseen.update(change.path for change in changes)
                    screen.searched += 10 * os.path.getsize(unit.path)
        return unseen.union(screen.alike()[:_TRIED])

    def _vanished(self) -> Logs:
        """Return this project's edited files that are gone."""
        by_project: dict[str, list[int]] = defaultdict(list)
        for file in self._edited:
            by_project[self._project(file)].append(file)
        logs: Logs = {}
        for project, files in by_project.items():
            edited = {path for file in files for path in self._edited[file]}
            if paths.is_within(project, self.root) or paths.is_within(self.root, project or "?"):
                here = {path: path for path in edited}
            else:
                inside = sorted(path for path in edited if paths.is_within(path, project))
                here = {path: self.root + path[len(project) :] for path in inside}
                others = (now for now in list(here.values())[:50] if now not in self.names)
                if paths.last_part(project) != paths.last_part(self.root) and not any(
                    map(os.path.exists, others)
                ):
                    continue
            gone = {path for path, now in here.items() if not os.path.exists(now)} - self._near
            logs |= {f: some for f in files if (some := gone.intersection(self._edited[f]))}
        return logs

    def _editing_now(self, path: str) -> list[tuple[int, FileChange]]:
        files = (file for file, edited in self._edited.items() if path in edited)
        return [(file, c) for file in files for c in self._edits(file).changes if c.path == path]

    def _lineage(self, path: str) -> list[tuple[int, FileChange]]:
        """Return a path's edits, and those of the files that were renamed to it."""
        found: dict[int, tuple[int, FileChange]] = {}
        pending = [(path, _FOREVER)]
        while pending:
            path, until = pending.pop()
            for file, change in self._editing(path):
                if change.time <= until and id(change) not in found:
                    found[id(change)] = file, change
                    pending += [(change.moved_from, change.time)] * bool(change.moved_from)
        return sorted(found.values(), key=lambda pair: (pair[1].time, pair[1].position))

    def strands(self, recorded: Iterable[str]) -> list[Strand]:
        """Return the edits of some recorded paths, read from their logs."""
        lineages = {path: self._lineage(path) for path in sorted(recorded)}
        by_file = defaultdict(list)
        for file, change in (pair for lineage in lineages.values() for pair in lineage):
            if change.edit is None:
                by_file[file].append(change)
        for file, changes in by_file.items():
            self._read(file, changes)
        return [
            Strand(path, some, observed)
            for path, lineage in lineages.items()
            for observed in (False, True)
            if (some := [c for _, c in lineage if c.edit and c.observed == observed])
        ]

    def _read(self, file: int, changes: list[FileChange]) -> None:
        """Give changes their edits, reading only the parts of a log that hold them."""
        unit, marks = self.space.units.get(file), self._edits(file).marks
        if unit is None:
            said = "the log is gone and was not archived, so its edits cannot be traced"
            self.warnings.append(Notice(said, self.space.catalog.outlines[file].path))
            return
        windows: list[tuple[tuple[int, int], int]] = []
        for change in sorted(changes, key=lambda change: change.start) if _is_plain(unit) else ():
            mark = marks[max(bisect_right(marks, (change.start, -1)) - 1, 0)] if marks else (0, 0)
            if windows and mark[0] <= windows[-1][1]:
                windows[-1] = windows[-1][0], max(windows[-1][1], change.position)
            else:
                windows.append((mark, change.position))
        try:
            _match(
                changes,
                [c for window in windows for c in sources.read(unit, Span(*window)).changes],
            )
            if not all(change.edit for change in changes):  # the reader needed what came before
                _match(
                    changes, sources.read(unit, Span(stop=max(c.position for c in changes))).changes
                )
        except (OSError, BundleError) as error:
            self.warnings.append(Notice(sources.why_unreadable(error), unit.path))


def _is_plain(unit: Unit) -> bool:
    return sources.traits(unit.source).reads_spans and not unit.path.endswith((*PACKED, ".json"))


def _match(changes: list[FileChange], read: list[FileChange]) -> None:
    found = defaultdict(list)
    for one in read:
        found[one.position, paths.last_part(one.path)].append(one)
    for change in changes:
        if alike := found[change.position, paths.last_part(change.path)]:
            one = max(alike, key=lambda one: (one.path == change.path, one.tool == change.tool))
            alike.remove(one)
            change.edit = one.edit
