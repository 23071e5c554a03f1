"""The analyst's seven tasks, and ``info``. They work alike on every source."""

from collections import Counter, defaultdict
from typing import Any

from msgspec import Struct

from maestro.errors import TargetError
from maestro.graph import lineage
from maestro.graph.messages import Corpus, Sheet
from maestro.graph.tool_gist import error_of, gist
from maestro.graph.totals import Totals, totals
from maestro.index import sums
from maestro.model import FAILED, PENDING, Report, Tally, ToolCall
from maestro.reports import prov

METHOD = (
    "Each model call is counted once, in the file that first produced it. Copies in forks, job "
    "logs and receipts add nothing, nor do running totals (*_c, *_s) or job= projections."
)
_FIRST_CALLS = 20
_BRIEF = 300


class IndexedMessage(Struct):
    """A message in brief. ``id`` is ``<file>#<index>``, and ``prev`` the lineage id before it."""

    id: str
    role: str
    lineage_id: str
    prev: str | None
    fingerprint: str
    meta: dict[str, Any] | None


class MessageIndex(Report):
    """Every message behind a target."""

    messages: list[IndexedMessage]


class FullMessage(Struct):
    """A message in full."""

    id: str
    role: str
    content: str


class MessageContent(Report):
    """The messages that were asked for."""

    messages: list[FullMessage]


class ChatSummary(Struct):
    """One chat or session: its messages by role, the jobs it refers to, and its own calls."""

    node: str
    file: str
    label: str
    hidden: bool
    messages: int
    roles: dict[str, int]
    jobs: list[str]
    totals: Totals


class JobSummary(Struct):
    """One job, with all that is behind it."""

    id: str
    path: str | None
    workflow: str
    task: str
    status: str | None
    found: bool
    logs: list[str]
    dependencies: list[str]
    totals: Totals


class ChatOverview(Report):
    """The chats, jobs and links behind a target. ``root_totals`` is the root's own calls."""

    root: str
    chats: list[ChatSummary]
    jobs: list[JobSummary]
    edges: list[prov.ProvEdge]
    root_totals: Totals
    totals: Totals
    trace_records: int


class PairedCall(Struct):
    """A tool call with its outcome. ``success`` is None if it has no output."""

    id: str
    tool: str
    file: str
    node: str
    position: int
    output_position: int | None
    success: bool | None
    exception: str | None
    exit_status: int | None
    about: str


class ToolCount(Struct):
    """How often one tool was called, and how often it failed."""

    calls: int = 0
    failures: int = 0


class ChatToolCalls(Report):
    """Every distinct tool call behind a target."""

    calls: list[PairedCall]
    by_tool: dict[str, ToolCount]


class FileTokens(Struct):
    """The calls that one chat or session made itself."""

    file: str
    node: str
    totals: Totals


class ChatTokens(Report):
    """Tokens by file, which add up to the whole."""

    files: list[FileTokens]
    totals: Totals
    method: str = METHOD


class Delegation(Struct):
    """One agent asking another.

    ``totals`` is what the delegates caused, and None if nothing is on record. It is ``shared`` if
    other delegations went to the same conversation.
    """

    source: str
    file: str | None
    call_id: str | None
    tool: str | None
    agent: str | None
    task: str
    position: int | None
    output_position: int | None
    outcome: str  # success, failure or unknown
    delegates: list[str]
    totals: Totals | None
    shared: bool


class ChatAgents(Report):
    """Every delegation behind a target."""

    delegations: list[Delegation]


class ChatReport(Report):
    """A target at a glance: the first twenty tool calls, and every one that failed."""

    root: str
    chats: int
    messages: int
    characters: int
    jobs: list[str]
    totals: Totals
    trace_records: int
    tool_calls: list[PairedCall]
    failures: list[PairedCall]


def message_index(corpus: Corpus, role: str | None = None) -> MessageIndex:
    """List the messages, or those of one role."""
    rows = [
        IndexedMessage(
            f"{sheet.file}#{index}",
            message.role,
            id_,
            previous,
            lineage.fingerprint(corpus.content(sheet, message)),
            corpus.meta(sheet, message),
        )
        for sheet in corpus.sheets
        for index, message, id_, previous in corpus.lineages(sheet)
        if not role or message.role == role.lower()
    ]
    return MessageIndex(rows, warnings=corpus.warnings())


def message_content(corpus: Corpus, ids: list[str]) -> MessageContent:
    """Give the whole of some messages, named by id, by the end of one, or by lineage id."""
    found: dict[str, FullMessage] = {}
    for sheet in corpus.sheets:
        for index, message, lineage_id, _ in corpus.lineages(sheet):
            id_ = f"{sheet.file}#{index}"
            for wanted in ids:
                if wanted not in found and (
                    wanted in (id_, lineage_id) or id_.endswith(_ending(wanted))
                ):
                    found[wanted] = FullMessage(id_, message.role, corpus.content(sheet, message))
    for wanted in ids:
        if wanted not in found:
            raise TargetError(f"there is no message {wanted!r} here: message_index lists the ids")
    return MessageContent([found[wanted] for wanted in ids], warnings=corpus.warnings())


def _ending(wanted: str) -> str:
    return f"#{wanted.lstrip('#')}" if wanted.lstrip("#").isdigit() else f"/{wanted}"


def chat_overview(corpus: Corpus) -> ChatOverview:
    """Summarise each chat and each job."""
    graph = corpus.graph
    described, chats, jobs = prov.describe(graph), [], []
    sheets = defaultdict(list)
    for sheet in corpus.sheets:
        sheets[sheet.node].append(sheet)
    for node in described.nodes:
        out = graph.edges[node.id]
        if node.kind == "job":
            workflow, task, _ = ["", "", *node.id.split("/")][-3:]
            logs, needs = ([e.end for e in out if e.kind == kind] for kind in ("log", "dependency"))
            found = not graph.nodes[node.id].absent
            jobs.append(
                JobSummary(
                    node.id,
                    node.path,
                    workflow,
                    task,
                    node.status,
                    found,
                    logs,
                    needs,
                    node.aggregate,
                )
            )
        elif sheets[node.id] or node.own.calls:
            roles = Counter(m.role for sheet in sheets[node.id] for _, m in corpus.literal(sheet))
            referred = [e.end for e in out if graph.nodes[e.end].kind == "job"]
            file, counts = node.path or node.id, dict(sorted(roles.items()))
            chats.append(
                ChatSummary(
                    node.id,
                    file,
                    node.label,
                    node.hidden,
                    roles.total(),
                    counts,
                    referred,
                    node.own,
                )
            )
    traced, root = len(corpus.segments()), described.nodes[0]
    return ChatOverview(
        root.id,
        chats,
        jobs,
        described.edges,
        root.component,
        described.totals,
        traced,
        warnings=corpus.warnings(),
    )


def _paired(sheet: Sheet, tool: ToolCall, position: int, output: int | None) -> PairedCall:
    said = tool.exchange
    exception = error_of(tool) if said.error or not said.exit_status else None
    return PairedCall(
        said.id or tool.key,
        tool.name,
        sheet.file,
        tool.node,
        position,
        output,
        None if tool.status == PENDING else tool.status != FAILED,
        exception and exception[: 4 * _BRIEF],
        said.exit_status,
        gist(said.args)[:_BRIEF],
    )


def chat_tool_calls(corpus: Corpus) -> ChatToolCalls:
    """Pair each tool call with its output."""
    calls = [_paired(*found) for found in corpus.tool_calls()]
    by_tool: dict[str, ToolCount] = defaultdict(ToolCount)
    for call in calls:
        by_tool[call.tool].calls += 1
        by_tool[call.tool].failures += call.success is False
    ranked = dict(sorted(by_tool.items(), key=lambda item: -item[1].calls))
    return ChatToolCalls(calls, ranked, warnings=corpus.warnings())


def chat_tokens(corpus: Corpus) -> ChatTokens:
    """Give the tokens of each file and of all."""
    described = prov.describe(corpus.graph)
    nodes = (node for node in described.nodes if node.kind != "job")
    rows = [FileTokens(node.path or node.id, node.id, node.own) for node in nodes]
    return ChatTokens(rows, described.totals, warnings=corpus.warnings())


def chat_agents(corpus: Corpus) -> ChatAgents:
    """List each delegation with its outcome and cost."""
    graph, rows = corpus.graph, []
    calls = {found[1].key: _paired(*found) for found in corpus.tool_calls()}
    groups = defaultdict(list)
    for id_ in graph.nodes:
        for edge in graph.catalog.delegations.get(id_, ()):
            if edge.via in calls or edge.end in graph.nodes:
                groups[id_, edge.via or edge.end].append(edge)
    ends = {
        key: [*{e.end: 0 for e in edges if e.end in graph.nodes}] for key, edges in groups.items()
    }
    uses = Counter(end for some in ends.values() for end in some)
    for key, (edge, *_) in groups.items():
        call, delegates = calls.get(edge.via), ends[key]
        recorded = [end for end in delegates if not graph.nodes[end].absent]
        status = graph.nodes[delegates[0]].status if delegates else ""
        success = call.success if call else {"completed": True, "failed": False}.get(status)
        named = delegates and not graph.nodes[delegates[0]].receipt
        rows.append(
            Delegation(
                edge.start,
                call.file if call else None,
                call.id if call else None,
                call.tool if call else None,
                edge.agent or (graph.nodes[delegates[0]].agent if delegates else "") or None,
                (edge.task or edge.label or (graph.catalog.label(edge.end) if named else ""))[
                    :_BRIEF
                ],
                call.position if call else None,
                call.output_position if call else None,
                {True: "success", False: "failure", None: "unknown"}[success],
                delegates,
                totals(_behind(corpus, recorded)) if recorded else None,
                any(uses[end] > 1 for end in delegates),
            )
        )
    return ChatAgents(rows, warnings=corpus.warnings())


def _behind(corpus: Corpus, delegates: list[str]) -> Tally:
    graph = corpus.graph
    if len(delegates) == 1 and not graph.nodes[delegates[0]].receipt:
        figures = graph.figures[delegates[0]]
        return sums.less(figures.aggregate, figures.inherited)
    ids = {id_ for one in delegates for id_ in graph.caused(one)}
    receipted = {
        key for one in delegates if graph.nodes[one].receipt for key in graph.held.get(one, ())
    }
    steps = (step for step in graph.steps.values() if step.node in ids or step.key in receipted)
    return sums.tally(steps, (tool for tool in graph.tools.values() if tool.node in ids))


def chat_report(corpus: Corpus) -> ChatReport:
    """Sum a target up."""
    graph, calls = corpus.graph, chat_tool_calls(corpus).calls
    messages = [(sheet, message) for sheet in corpus.sheets for _, message in corpus.literal(sheet)]
    return ChatReport(
        graph.root,
        len({sheet.node for sheet in corpus.sheets}),
        len(messages),
        sum(len(message.text or corpus.content(sheet, message)) for sheet, message in messages),
        [id_ for id_, node in graph.nodes.items() if node.kind == "job"],
        totals(graph.total),
        len(corpus.segments()),
        calls[:_FIRST_CALLS],
        [call for call in calls if call.success is False],
        warnings=corpus.warnings(),
    )
