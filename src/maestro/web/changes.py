"""What one task did to each file."""

from collections import defaultdict
from typing import NamedTuple

from maestro import derived
from maestro.derived.edits import StoredEdit
from maestro.graph.task_graph import Graph
from maestro.graph.workspace import Workspace
from maestro.model import Edit, FileChange
from maestro.reports.timeline import diff_lines

Recorded = tuple[FileChange, StoredEdit | None]  # with its text, if a log has that


class FileDiffs(NamedTuple):
    """A file's edits, the oldest first, each with its diff. That is empty if no log has the text."""

    path: str
    edits: list[tuple[FileChange, str]]
    is_renamed: bool  # to another name, whose entry has that edit

    def lines(self, sign: str) -> int:
        """Count the lines that were added (+) or removed (-)."""
        return sum(f"\n{diff}".count(f"\n{sign}") for _, diff in self.edits)

    @property
    def fate(self) -> str:
        """Say what became of the file, if more than that it was changed."""
        if self.is_renamed:
            return "renamed"
        if self.edits[-1][0].operation == "delete":
            return "deleted"
        return "new" if self.edits[0][0].operation == "create" else ""


def diff_of(edit: Edit | None) -> str:
    """Write an edit as a unified diff."""
    return "\n".join(diff_lines(edit)) if edit else ""


def own_edits(space: Workspace, graph: Graph) -> dict[str, list[Recorded]]:
    """Return the edits of a graph's root and of all that it set off, by path, the oldest first."""
    nodes = graph.caused(graph.root)
    own = set(nodes)
    found: dict[tuple[str, str], Recorded] = {}
    for some in derived.records(space, "edits", StoredEdit, nodes=nodes).values():
        for number, stored in enumerate(some):  # one tool call may edit a file several times
            is_first = (stored.change.tool, stored.change.path) not in found
            tool = stored.change.tool if is_first else f"{stored.change.tool} {number}"
            found[tool, stored.change.path] = stored.change, stored
    for change in graph.changes():
        if change.node in own:
            found.setdefault((change.tool, change.path), (change, None))
    by_path = defaultdict(list)
    for change, stored_edit in sorted(found.values(), key=lambda pair: pair[0].time):
        by_path[change.path].append((change, stored_edit))
    return dict(sorted(by_path.items()))


def with_diffs(edits: dict[str, list[Recorded]]) -> list[FileDiffs]:
    """Work out the diffs of what ``own_edits`` gave."""
    moved = {change.moved_from: change.time for some in edits.values() for change, _ in some}
    return [
        FileDiffs(
            path=path,
            edits=[(change, diff_of(stored.edit() if stored else None)) for change, stored in some],
            is_renamed=path in moved and moved[path] >= some[-1][0].time,
        )
        for path, some in edits.items()
    ]
