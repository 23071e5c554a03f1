"""The recorded edits of a path, under each name that it has had."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from maestro import derived, paths
from maestro.derived.edits import StoredEdit
from maestro.derived.written import Written
from maestro.graph.workspace import Workspace
from maestro.model import Notice

FOREVER = 1 << 62
Among = Callable[[str], bool]  # given a node's id, whether its work may be looked at


class History(NamedTuple):
    """The edits made under one recorded path and its earlier names, oldest first.

    Attributes:
        path: The recorded path.
        edits: At least one.
        observed: They were seen by comparing a work tree, so anyone may have made them.
    """

    path: str
    edits: list[StoredEdit]
    observed: bool


class RecordedEdits:
    """Loads edits from the index by the name of their file, each name once."""

    def __init__(self, space: Workspace, among: Among | None) -> None:
        self._space, self._among = space, among
        self._by_path: dict[str, list[StoredEdit]] = defaultdict(list)
        self._loaded: set[str] = set()

    def paths_named(self, names: Iterable[str]) -> list[str]:
        """Return the recorded paths that end in any of some file names."""
        wanted = set(names)
        self._load(wanted)
        return sorted(path for path in self._by_path if paths.last_part(path) in wanted)

    def written(self, tags: Iterable[str]) -> list[tuple[str, Written]]:
        """Return the lines written in the stretches of work that have some tags, each by its node."""
        found = derived.records(self._space, "written", Written, tags=tags)
        return [(node, one) for node, some in found.items() if self._admits(node) for one in some]

    def projects(self, path: str) -> set[str]:
        """Return the folders of the sessions that edited a path."""
        self._load({paths.last_part(path)})
        nodes = {edit.change.node for edit in self._by_path.get(path, ())}
        return {self._space.catalog.nodes[node].project for node in nodes} - {""}

    def moves_from(self, path: str) -> dict[str, str]:
        """Return where recorded edits moved a path, and where they moved it from there."""
        moves: dict[str, str] = {}
        while path not in moves:
            self._load({paths.last_part(path)})
            changes = (edit.change for edits in self._by_path.values() for edit in edits)
            moved = [(change.time, change.path) for change in changes if change.moved_from == path]
            if not moved:
                break
            moves[path] = max(moved)[1]
            path = moves[path]
        return moves

    def histories(self, recorded: Iterable[str]) -> list[History]:
        """Return the histories of some recorded paths."""
        recorded = list(recorded)
        self._load(set(map(paths.last_part, recorded)))
        found = []
        for path in recorded:
            edits = self._with_earlier_names(path)
            for observed in (False, True):
                if some := [edit for edit in edits if edit.change.observed == observed]:
                    found.append(History(path, some, observed))
        return found

    def lost_logs(self, is_wanted: Callable[[str], bool], name: str) -> list[Notice]:
        """Warn of each log that had edits to a wanted path of some name, and can no longer be read."""
        space, warnings = self._space, []
        for file in space.index.editing(name):
            if file in space.units:
                continue
            for change in space.index.edits(file).changes:
                is_known = any(
                    edit.change.tool == change.tool for edit in self._by_path.get(change.path, ())
                )
                if is_wanted(change.path) and self._admits(change.node) and not is_known:
                    said = "the log is gone and was not archived, so its edits cannot be traced"
                    warnings.append(Notice(said, space.catalog.outlines[file].path))
                    break
        return warnings

    def _admits(self, node: str) -> bool:
        return self._among is None or self._among(node)

    def _load(self, names: set[str]) -> None:
        if not (new := names - self._loaded):
            return
        for node, edits in derived.records(self._space, "edits", StoredEdit, tags=new).items():
            for edit in edits if self._admits(node) else ():
                own_names = {*map(paths.last_part, (edit.change.path, edit.change.moved_from))}
                if own_names & new and not own_names & self._loaded:
                    self._by_path[edit.change.path].append(edit)
        self._loaded |= new

    def _with_earlier_names(self, path: str) -> list[StoredEdit]:
        found: dict[int, StoredEdit] = {}
        pending = [(path, FOREVER)]
        while pending:
            name, until = pending.pop()
            self._load({paths.last_part(name)})
            for edit in self._by_path.get(name, ()):
                if edit.change.time <= until and id(edit) not in found:
                    found[id(edit)] = edit
                    if edit.change.moved_from:
                        pending.append((edit.change.moved_from, edit.change.time))
        return sorted(found.values(), key=lambda edit: (edit.change.time, edit.change.position))
