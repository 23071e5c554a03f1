"""The server's pages. Each public method answers one address, given the query's parameters."""

import heapq
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast, get_args

from maestro import paths
from maestro.errors import MaestroError, TargetError, UsageError
from maestro.graph.filters import Filters
from maestro.graph.totals import totals
from maestro.graph.transcript import Readings
from maestro.graph.workspace import Workspace, nothing_found
from maestro.index import sums
from maestro.model.groupings import GROUPINGS
from maestro.reports import calls, search, sessions, why
from maestro.reports.failures import failures
from maestro.web import charts, pages
from maestro.web.links import Served
from maestro.web.task import MAX_LISTED, TaskView

T = TypeVar("T")
Query = Mapping[str, str]
TASKS, CALLS, HITS = 40, 200, 50  # on one page
_GROUPS = ("model", "project", "agent")
_KEPT = 16


def _number(query: Query, name: str) -> int:
    try:
        return max(min(int(query.get(name) or 0), 10**6), -1)
    except ValueError:
        raise UsageError(f"{name} must be a whole number") from None


def _filters(query: Query) -> Filters:
    return Filters.parse(*map(query.get, ("since", "until", "timezone", "project", "source")))


class Views:
    """Draws pages, and keeps what it has worked out for as long as the index stays the same.

    Args:
        root: The project in which to look for files that were recorded in another checkout.
    """

    def __init__(self, root: str) -> None:
        self.root = root
        self._of: tuple[str, int] | None = None
        self._kept: dict[object, Any] = {}
        self._catalog: Any = None
        self._readings: Readings = {}  # so that paging through a long log reads it once

    def prepare(self, space: Workspace) -> None:
        """Give a fresh workspace the catalog of the last, if nothing has changed."""
        if (state := (space.index.identity(), space.index.revision())) != self._of:
            space.catalog.load_all()  # it outlives this workspace's connection
            self._of, self._kept, self._catalog = state, {}, space.catalog
        space.catalog = self._catalog

    def _remembered(self, key: object, work: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept = dict(list(self._kept.items())[-_KEPT:]) | {key: work()}
        return cast(T, self._kept[key])

    def _task(self, space: Workspace, query: Query) -> tuple[TaskView, str]:
        """Return the task that a query names, and the node in it."""
        node = space.resolve(query["node"]) if query.get("node") else ""
        root = space.resolve(query.get("id") or space.catalog.task_of.get(node))
        return TaskView(space, space.graph(root), self._readings), node or root

    def state(self, space: Workspace, query: Query) -> str:
        """Return a value that changes when a task does, or with none named when anything does."""
        if (task := query.get("id", "")) not in space.catalog.nodes:
            return str(space.index.revision())
        catalog, revisions = space.catalog, space.index.revisions()
        nodes = catalog.members[catalog.task_of[task]]
        return str(
            max((revisions[f] for n in nodes for f in catalog.files.get(n.id, ())), default=0)
        )

    def home(self, space: Workspace, query: Query) -> str:
        """Draw recent tasks and spend over time, or the hits of a search."""
        filters, page = _filters(query), max(_number(query, "page"), 0)
        by = query["by"] if query.get("by") in _GROUPS else "model"
        kept = {name: query.get(name, "") for name in ("q", "since", "until", "project", "source")}
        nodes = space.catalog.nodes.values()
        values: dict[str, Any] = {
            "query": kept | {"by": by},
            "links": Served(),
            "sources": sorted({node.source for node in nodes}),
            "projects": sorted({node.project for node in nodes} - {""}),
        }
        if kept["q"].strip():
            found = search.search(space, kept["q"], filters, HITS)
            return pages.render("search.html", found=found, **values)
        listing = self._remembered(
            (filters, page), lambda: sessions.list_sessions(space, filters, (page + 1) * TASKS)
        )
        spend = self._remembered((filters, by), lambda: calls.spend(space, by, filters))
        return pages.render(
            "home.html",
            state=self.state(space, {}),
            listing=listing,
            tasks=[
                (row, space.catalog.nodes[row.id].request)
                for row in listing.sessions[page * TASKS :]
            ],
            page=page,
            bars=charts.bars(spend, listing.totals),
            groups=_GROUPS,
            advice=nothing_found() if space.is_empty() else "",
            **values,
        )

    def task(self, space: Workspace, query: Query) -> str:
        """Draw a task, with a page of one agent's transcript."""
        view, node = self._task(space, query)
        return pages.render(
            "task.html",
            view=view,
            transcript=view.transcript(node, _number(query, "page"), query.get("step", "")),
            links=Served(view.root.id),
            state=self.state(space, {"id": view.root.id}),
            most=MAX_LISTED,
        )

    def steps(self, space: Workspace, query: Query) -> str:
        """Draw the start of a sub-agent's transcript, to go in its parent's."""
        view, node = self._task(space, query)
        return pages.render(
            "inline.html",
            view=view,
            transcript=view.transcript(node, 0),
            links=Served(view.root.id),
        )

    def failures(self, space: Workspace, query: Query) -> str:
        """Draw what went wrong in a task, to go in its page."""
        root = space.resolve(query.get("id"))
        found, project = failures(space, root), space.catalog.nodes[root].project
        return pages.render("failures.html", failures=found, project=project, links=Served(root))

    def calls(self, space: Workspace, query: Query) -> str:
        """Draw the calls behind a total, the dearest first."""
        page, back = max(_number(query, "page"), 0), Served()
        if query.get("id"):
            graph, part = space.graph(query["id"]), query.get("part") or "aggregate"
            node, back = query.get("node") or graph.root, Served(graph.root)
            if node not in graph.nodes or part not in get_args(calls.Part):
                raise TargetError("this task has no such figure")
            behind = calls.behind(graph, node, cast(calls.Part, part))
            dearest = heapq.nlargest((page + 1) * CALLS, behind, lambda s: (s.cost or 0, s.total))
            found = calls.CallPage(dearest[page * CALLS :], totals(sums.tally(behind)))
            title, back = (
                f"{space.catalog.label(node)} ({part})",
                back if part != "inherited" else Served(),
            )
        else:
            wanted = {by: query[f"in_{by}"] for by in GROUPINGS if f"in_{by}" in query}
            found = calls.in_group(space, _filters(query), wanted, CALLS, page * CALLS)
            named = (
                space.catalog.label(k) if by == "session" and k in space.catalog.nodes else k
                for by, k in wanted.items()
            )
            title = ", ".join(named) or "All work"
        return pages.render(
            "calls.html",
            title=title,
            calls=found.calls,
            totals=found.totals,
            more=(page + 1) * CALLS < found.totals.calls,
            page=page,
            asked=dict(query) | {"token": ""},
            label=space.catalog.label,
            links=Served(),
            back=back.node(query.get("node") or back.task) if back.task else "/",
        )

    def file(self, space: Workspace, query: Query) -> str:
        """Draw a file that a recorded session changed, each line with its origin."""
        path = query.get("path", "")
        edited = space.index.edited()
        if not (logs := [file for file, some in edited.items() if path in some]):
            raise TargetError("no recorded session changed that file, so it is not shown")
        projects = {
            n.project for file in logs for n in space.catalog.outlines[file].nodes if n.project
        }
        moved = [
            (self.root + path[len(p) :], self.root) for p in projects if paths.is_within(path, p)
        ]
        for place, root in [(path, None), *sorted(moved)]:
            # A link, or a path through "..", could lead to a file that no session touched.
            if os.path.isabs(place) and os.path.isfile(place) and _is_direct(place):
                try:
                    report = why.why(space, why.Place(place), root)
                except (MaestroError, OSError):
                    continue
                if report.edits or place == path:
                    return pages.render("file.html", report=report, rebuilt=False, links=Served())
        return pages.render(
            "file.html", report=why.as_left(space, path), rebuilt=True, links=Served()
        )


def _is_direct(path: str) -> bool:
    """Tell whether a path leads straight to a file. Only links at the very top, such as /tmp, pass."""
    inner = list(paths.ancestors(path))[:-2] or [path]
    return os.path.normpath(path) == path and not any(map(os.path.islink, inner))
