"""Which files were changed."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from maestro import clock
from maestro.graph.filters import Filters
from maestro.graph.workspace import Workspace
from maestro.model import FileChange, Report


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
    wanted = [
        c for c in changes if filters.covers(c.time) and filters.admits(catalog.nodes[c.node])
    ]
    # What a recorded command saw in the work tree includes the edits that its task logged.
    logged = {(c.path, catalog.task_of[c.node]) for c in wanted if not c.observed}
    by_path: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for change in sorted(wanted, key=lambda change: (change.time, change.position)):
        task = catalog.task_of[change.node]
        for path, operation in ((change.path, change.operation), (change.moved_from, "delete")):
            last = by_path[path][-1][1] if path in by_path else ""
            news = (operation == "delete") != (last == "delete")
            if path and (news or not change.observed or (path, task) not in logged):
                by_path[path].append((change.time, operation, task))
    rows = [
        FileRow(
            path, len(edits), edits[-1][1], clock.iso(edits[-1][0]), sorted({e[2] for e in edits})
        )
        for path, edits in sorted(by_path.items())
    ]
    return FilesReport(rows, warnings=warnings)
