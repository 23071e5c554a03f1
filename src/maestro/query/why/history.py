"""Finding the recorded edits that may be a file's, and reading what they did."""

import mmap
import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from maestro import paths, sources
from maestro.errors import BundleError
from maestro.model import FileChange, Ledger, Notice
from maestro.query.workspace import Workspace
from maestro.sources.locate import AGENTS, PACKED, Unit

SEARCHED = 64 << 20  # bytes of logs in which a file's earlier name is looked for
_NEEDLES = 6
_PLAIN = re.compile(r"[ !#-%(-;=?-\[\]-~]{8,}")  # what no JSON writer escapes


class Strand(NamedTuple):
    """The edits made under one recorded path and its earlier names, oldest first."""

    path: str
    changes: list[FileChange]
    observed: bool  # seen by comparing a working tree, so anyone may have made them


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _name(path: str) -> str:
    return _slashed(path).rpartition("/")[2]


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
        self.ledgers: dict[int, Ledger] = {}
        self._relative = "/" + _slashed(os.path.relpath(path, root))

    def is_here(self, recorded: str) -> bool:
        """Tell whether a recorded path is this very file."""
        return recorded in self.names or (
            "\0" not in recorded and os.path.realpath(recorded) in self.names
        )

    def same_name(self) -> list[Strand]:
        """Return the edits of this path, here and at the same place in any other checkout."""
        found = [pair for name in {*map(_name, self.names)} for pair in self._named(name)]
        places = {(c.path, self.space.catalog.nodes[c.node].project) for _, c in found}
        fitting = {path for path, project in places if self._fits(path, project)}
        return self.strands(fitting)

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

    def earlier_names(self, unexplained: list[str], known: set[str]) -> list[Strand]:
        """Return the edits of files that have gone from this project and had some of these lines.

        ``mv`` leaves no edit on record, so content is all there is to go by.
        """
        parts = (max(_PLAIN.findall(line), key=len, default="").strip() for line in unexplained)
        needles = [part.encode() for part in dict.fromkeys(parts) if len(part) >= 8]
        needles = needles[:: max(len(needles) // _NEEDLES, 1)][: 2 * _NEEDLES]
        found, room = set(), SEARCHED
        for file, vanished in self._vanished(known) if needles else ():
            unit = self.space.units[file]
            size, places = _search(unit, needles)
            if places is None:
                found.update(vanished)
            elif places:
                ledger = self._ledger(file)
                found.update(
                    c.path
                    for c in ledger.changes
                    if c.path in vanished and _spans(ledger, c, places)
                )
            if (room := room - size) < 0:
                break
        return self.strands(found)

    def _vanished(self, known: set[str]) -> Iterator[tuple[int, set[str]]]:
        """Yield this project's logs, the latest first, with the edited files that are gone."""
        outlines, edited = self.space.catalog.outlines, self.space.index.edited()
        by_project: dict[str, list[int]] = defaultdict(list)
        for file in edited.keys() & self.space.units.keys():
            by_project[next((n.project for n in outlines[file].nodes if n.project), "")].append(
                file
            )
        logs = []
        for project, files in by_project.items():
            inside = {p for file in files for p in edited[file] if paths.is_within(p, project)}
            if paths.is_within(project, self.root) or paths.is_within(self.root, project or "?"):
                here = {path: path for file in files for path in edited[file]}
            else:
                here = {path: self.root + path[len(project) :] for path in sorted(inside)}
                alike = _name(project) == _name(self.root)
                if not alike and not any(map(os.path.exists, list(here.values())[:50])):
                    continue
            gone = {path for path, now in here.items() if not os.path.exists(now)} - known
            logs += [(file, some) for file in files if (some := gone.intersection(edited[file]))]
        yield from sorted(logs, key=lambda log: -max(n.ended for n in outlines[log[0]].nodes))

    def _ledger(self, file: int) -> Ledger:
        if file not in self.ledgers:
            self.ledgers.update(self.space.index.ledgers([file]))
        return self.ledgers[file]

    def _named(self, name: str) -> Iterator[tuple[int, FileChange]]:
        for file in self.space.index.editing(name):
            changes = self._ledger(file).changes
            yield from (
                (file, c) for c in changes if c.path.endswith(name) and _name(c.path) == name
            )

    def _lineage(self, path: str) -> list[tuple[int, FileChange]]:
        """Return a path's edits, and those of the files that were renamed to it."""
        found: dict[int, tuple[int, FileChange]] = {}
        pending = [(path, 1 << 62)]
        while pending:
            path, until = pending.pop()
            for file, change in self._named(_name(path)):
                if change.path == path and change.time <= until and id(change) not in found:
                    found[id(change)] = file, change
                    pending += [(change.moved_from, change.time)] * bool(change.moved_from)
        return sorted(found.values(), key=lambda pair: (pair[1].time, pair[1].position))

    def strands(self, recorded: set[str]) -> list[Strand]:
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
            if (some := [c for _, c in lineage if c.edit and c.tool.startswith("~~") == observed])
        ]

    def _read(self, file: int, changes: list[FileChange]) -> None:
        """Give changes their edits, reading only the parts of a log that hold them."""
        unit, marks = self.space.units.get(file), self.ledgers[file].marks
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
            _match(changes, [c for window in windows for c in sources.read(unit, *window).changes])
            if not all(change.edit for change in changes):  # the reader needed what came before
                _match(changes, sources.read(unit, stop=max(c.position for c in changes)).changes)
        except (OSError, BundleError) as error:
            self.warnings.append(Notice(sources.why_unreadable(error), unit.path))


def _is_plain(unit: Unit) -> bool:
    return unit.source in AGENTS and not unit.path.endswith((*PACKED, ".json"))


def _match(changes: list[FileChange], read: list[FileChange]) -> None:
    found = defaultdict(list)
    for one in read:
        found[one.position, _name(one.path)].append(one)
    for change in changes:
        if alike := found[change.position, _name(change.path)]:
            one = max(alike, key=lambda one: (one.path == change.path, one.tool == change.tool))
            alike.remove(one)
            change.edit = one.edit


def _search(unit: Unit, needles: list[bytes]) -> tuple[int, list[int] | None]:
    """Return what searching a log cost, and where the needles are; None if it must be read."""
    try:
        if not _is_plain(unit):
            return 50 * os.path.getsize(unit.path), None
        with (
            open(unit.path, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            places: list[int] = []
            for needle in needles:
                place = -1
                while len(places) < 200 and (place := data.find(needle, place + 1)) >= 0:
                    places.append(place)
            return len(data), places
    except (OSError, ValueError):
        return 0, []


def _spans(ledger: Ledger, change: FileChange, places: list[int]) -> bool:
    """Tell whether any of some offsets may lie in a change's records."""
    start = max((offset for records, offset in ledger.marks if records < change.start), default=0)
    end = min(
        (offset for records, offset in ledger.marks if records >= change.position), default=1 << 62
    )
    return any(start <= place < end for place in places)
