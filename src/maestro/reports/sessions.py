"""Lists of tasks, and one session in detail."""

from collections import Counter, defaultdict

from msgspec import Struct

from maestro import clock
from maestro.graph.catalog import label_of, short_id
from maestro.graph.filters import Filters
from maestro.graph.totals import Totals, totals
from maestro.graph.workspace import Workspace
from maestro.index import sums
from maestro.index.reading import Index
from maestro.index.session_rows import Selection
from maestro.model import Node, Report, Tally
from maestro.model.groupings import Order
from maestro.reports.delivered import TaskCommit, TaskPullRequest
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
    commits: list[TaskCommit]
    pull_requests: list[TaskPullRequest]


def _row(node: Node, last_active: int, agents: int, tally: Tally) -> SessionRow:
    return SessionRow(
        id=node.id,
        short_id=short_id(node.id),
        kind=node.kind,
        source=node.source,
        label=label_of(node),
        type=node.agent or None,
        status=node.status or None,
        entity=node.entity or None,
        project=node.project or None,
        started=clock.iso(node.started),
        ended=clock.iso(last_active),
        agents=agents,
        totals=totals(tally),
    )


def list_sessions(
    space: Workspace,
    filters: Filters,
    limit: int | None = None,
    *,
    offset: int = 0,
    order: Order = "time",
    agent: str | None = None,
    status: str | None = None,
    entity: str | None = None,
) -> SessionList:
    """List the tasks with work that passes the filters, and the totals of that work.

    With ``agent``, ``status`` or ``entity``, the rows are the outermost sessions that have them
    all, at any depth.

    Args:
        space: Where to look.
        filters: The period, project and source.
        limit: The most rows to give.
        offset: How many rows to skip.
        order: The latest first, or the dearest.
        agent: The kind of sub-agent, or the type of session.
        status: The session's status.
        entity: A pair such as ``issue_id=42``, or its value alone.
    """
    wanted = {"agent": agent, "status": status, "entity": entity}
    all_of_index = isinstance(space.store, Index) and not (filters.by_time or filters.by_node)
    selection = Selection(
        since=filters.since,
        until=filters.until,
        spent=None if all_of_index else select(space, filters, "node"),
        admits=filters.admits if filters.by_node else None,
        wanted={column: value for column, value in wanted.items() if value},
    )
    page = space.sessions.page(selection, order, limit, offset)
    rows = [_row(*listed) for listed in page.rows]
    return SessionList(rows, page.listed, totals(page.tally), warnings=space.warnings())


def show_session(space: Workspace, target: str | None) -> SessionDetail:
    """Describe one session, chat or job."""
    from maestro.reports.commits.of_task import delivered_by

    graph = space.graph(target)
    delivered = delivered_by(space, graph.root)
    catalog, figures = graph.catalog, graph.figures

    def row(id_: str) -> SessionRow:
        node, caused = graph.nodes[id_], sums.less(figures[id_].aggregate, figures[id_].inherited)
        below = [graph.nodes[other] for other in graph.caused(id_)]
        agents = sum(not other.hidden for other in below[1:])
        return _row(node, max(other.ended for other in below), agents, caused)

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
        commits=delivered.commits,
        pull_requests=delivered.pull_requests,
        warnings=[*space.problems, *graph.warnings()],
    )
