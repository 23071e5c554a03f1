"""Which files were changed."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from maestro import clock
from maestro.model import FileChange, Report
from maestro.query.filters import Filters
from maestro.query.workspace import Workspace


class FileRow(Struct):
    """A file, with the number of edits, the last operation, and the tasks that made them."""

    path: str
    edits: int
    operation: str
    last_changed: str | None
    sessions: list[str]


class FilesReport(Report):
    """Changed files by path. Both names of a renamed file are listed."""

    files: list[FileRow]


def files(space: Workspace, target: str | None, filters: Filters) -> FilesReport:
    """List the files changed behind a target, or in all work."""
    catalog = space.catalog
    changes: Iterable[FileChange]
    if target is None:
        ledgers = space.index.ledgers(space.index.editing())
        changes, warnings = (c for _, ledger in ledgers for c in ledger.changes), space.warnings()
    else:
        graph = space.graph(target)
        changes, warnings = graph.changes(), [*space.problems, *graph.warnings()]
    by_path: dict[str, list[tuple[int, int, str, str]]] = defaultdict(list)
    for change in changes:
        if filters.covers(change.time) and filters.admits(catalog.nodes[change.node]):
            when, task = (change.time, change.position), catalog.task_of[change.node]
            by_path[change.path].append((*when, change.operation, task))
            if change.moved_from:
                by_path[change.moved_from].append((*when, "delete", task))
    rows = []
    for path, edits in sorted(by_path.items()):
        time, _, operation, _ = max(edits)
        rows.append(
            FileRow(path, len(edits), operation, clock.iso(time), sorted({e[3] for e in edits}))
        )
    return FilesReport(rows, warnings=warnings)
