"""Lists of tasks, and one session in detail."""

from collections import Counter, defaultdict

from msgspec import Struct

from maestro import clock
from maestro.graph.catalog import Catalog, short_id
from maestro.graph.filters import Filters
from maestro.graph.totals import Totals, totals
from maestro.graph.workspace import Workspace
from maestro.index import sums
from maestro.model import Node, Report, Tally
from maestro.reports.usage import select


class SessionRow(Struct):
    """A session, chat or job with what it caused: its aggregate less what it inherited."""

    id: str
    short_id: str
    kind: str
    source: str
    label: str
    type: str | None
    status: str | None
    entity: str | None
    project: str | None
    started: str | None
    ended: str | None
    agents: int  # the visible nodes below it
    totals: Totals


class SessionList(Report):
    """Tasks, the most recently active first. ``count`` and ``totals`` ignore any limit."""

    sessions: list[SessionRow]
    count: int
    totals: Totals


class SessionDetail(Report):
    """One session, the sessions directly below it, and what all of them used."""

    session: SessionRow
    parent: str | None
    children: list[SessionRow]
    own: Totals
    aggregate: Totals
    inherited: Totals
    models: dict[str, Totals]
    tools: dict[str, int]
    files: list[str]
    logs: list[str]


def _row(catalog: Catalog, node: Node, ended: int, agents: int, tally: Tally) -> SessionRow:
    return SessionRow(
        node.id,
        short_id(node.id),
        node.kind,
        node.source,
        catalog.label(node.id),
        node.agent or None,
        node.status or None,
        node.entity or None,
        node.project or None,
        clock.iso(node.started),
        clock.iso(ended),
        agents,
        totals(tally),
    )


def list_sessions(
    space: Workspace, filters: Filters, limit: int | None = None, **wanted: str | None
) -> SessionList:
    """List the tasks with work that passes the filters, and the totals of that work.

    Args:
        space: Where to look.
        filters: The period, project and source.
        limit: The most rows to give.
        **wanted: A value that ``agent``, ``status`` or ``entity`` must have. Then the rows are
            the outermost sessions that have them all, at any depth.
    """
    catalog, top_of = space.catalog, dict[str, str]()
    members: dict[str, list[Node]] = defaultdict(list)
    tests = [(name, value) for name, value in wanted.items() if value]
    for id_ in catalog.task_of:  # parents come before their children
        node, caller = catalog.nodes[id_], catalog.callers.get(id_)
        if caller and caller.start in top_of:
            top_of[id_] = top_of[caller.start]
        elif all(_has(getattr(node, name), value) for name, value in tests):
            top_of[id_] = id_
        if id_ in top_of:
            members[top_of[id_]].append(node)
    parts: dict[str | None, list[Tally]] = defaultdict(list)
    for bucket in select(space, filters, "node"):
        parts[top_of.get(bucket.node)].append(bucket.tally)

    def passes(top: Node) -> bool:
        return top.id in parts or (
            not top.absent and filters.admits(top) and filters.covers(top.ended)
        )

    listed = (some for some in members.values() if passes(some[0]))
    tasks = sorted(((max(n.ended for n in some), some[0].id) for some in listed), reverse=True)
    rows = [
        _row(
            catalog,
            catalog.nodes[task],
            ended,
            sum(not node.hidden for node in members[task][1:]),
            sums.add(parts.get(task, ())),
        )
        for ended, task in tasks[: limit or None]
    ]
    whole = sums.add(part for _, task in tasks for part in parts.get(task, ()))
    return SessionList(rows, len(tasks), totals(whole), warnings=space.warnings())


def _has(value: str, wanted: str) -> bool:
    """Match a word, or an entity by its pair or by its value alone."""
    words = {w for pair in value.lower().split(",") for w in (pair, pair.partition("=")[2])}
    return wanted.lower() in words or wanted == value


def show_session(space: Workspace, target: str | None) -> SessionDetail:
    """Describe one session, chat or job."""
    graph = space.graph(target)
    catalog, figures = graph.catalog, graph.figures

    def row(id_: str) -> SessionRow:
        node, caused = graph.nodes[id_], sums.less(figures[id_].aggregate, figures[id_].inherited)
        below = [graph.nodes[other] for other in graph.caused(id_)]
        agents = sum(not other.hidden for other in below[1:])
        return _row(catalog, node, max(other.ended for other in below), agents, caused)

    by_model = defaultdict(list)
    for step in graph.steps.values():
        by_model[step.model].append(step)
    below = (e.end for e in graph.edges[graph.root] if not e.borrowed)
    caller = catalog.callers.get(graph.root)
    own, aggregate, inherited = map(totals, figures[graph.root])
    return SessionDetail(
        row(graph.root),
        caller.start if caller else None,
        [row(id_) for id_ in dict.fromkeys(below) if not graph.nodes[id_].hidden],
        own,
        aggregate,
        inherited,
        {model: totals(sums.tally(steps)) for model, steps in sorted(by_model.items())},
        dict(Counter(tool.name for tool in graph.tools.values()).most_common()),
        sorted({p for c in graph.changes() for p in (c.path, c.moved_from) if p}),
        [o.path for o in catalog.logs(graph.root)],
        warnings=[*space.problems, *graph.warnings()],
    )
