"""What went wrong, grouped by cause, and what it cost."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, structs

from maestro import clock, redact
from maestro.graph.catalog import handle
from maestro.graph.filters import Filters
from maestro.graph.task_graph import Graph
from maestro.graph.tool_gist import WRAPPING, gist
from maestro.graph.totals import Totals, totals
from maestro.graph.transcript import Moment, Transcripts
from maestro.graph.workspace import Workspace
from maestro.index import sums
from maestro.model import FAILED, Notice, Report, Step, ToolCall
from maestro.reports.loops import Loop, loops
from maestro.reports.timeline import error_of
from maestro.sources import masking

Kind = Literal["loop", "tool", "api"]
_BRIEF = 200
# The likeliest to name a cause first.
_TELLING = (
    re.compile(r"^(?:E\s+)?[\w.]{0,80}(?:Error|Exception)\b ?[:(]|^(?:error|fatal|panic)\b"),
    re.compile(r"(?i)not found|no such|denied|cannot|can't|unable|timed out|invalid|refused"),
    re.compile(r"(?i)\berror\b|\bfail"),
)
_VARYING = re.compile(r"(?:[A-Z]:)?[\w.~-]{0,80}(?:[/\\][\w.@~-]{1,80})+|\b\w{0,40}\d\w{0,80}")


class Culprit(Struct):
    """An agent that met a failure. ``path`` is the labels from its task down to itself."""

    session: str
    path: list[str]
    count: int
    step: str  # the first time; ``wsession timeline --step`` takes it


class Failure(Struct):
    """A loop, or all failures with one cause. ``totals`` is the calls that were spent on it."""

    kind: Kind
    cause: str
    tool: str | None
    example: str
    count: int
    agents: list[Culprit]
    first: str | None
    last: str | None
    totals: Totals


class RollUp(Struct):
    """What went wrong in a node and in all that it set off."""

    session: str
    label: str
    tool_failures: int
    api_errors: int
    loops: int


class FailuresReport(Report):
    """Failures, the most expensive first. ``totals`` counts each call once, loops included."""

    root: str | None
    failures: list[Failure]
    sessions: list[RollUp]
    totals: Totals


class _Group:
    def __init__(self, kind: Kind, cause: str, tool: str | None, example: str) -> None:
        self.kind, self.cause, self.tool, self.example = kind, cause, tool, example
        self.agents: dict[str, Culprit] = {}
        self.steps: dict[str, Step] = {}
        self.tools: dict[str, ToolCall] = {}
        self.times: list[int] = []


def failures(space: Workspace, target: str | None) -> FailuresReport:
    """Report what went wrong in a target and in all that it set off."""
    graph, survey = space.graph(target), _Survey(space, Filters())
    survey.read(graph, graph.caused(graph.root))
    return survey.report(graph.root)


def all_failures(space: Workspace, filters: Filters) -> FailuresReport:
    """Report what went wrong in all work that passes the filters."""
    survey, catalog = _Survey(space, filters), space.catalog
    for task, members in catalog.members.items():
        ids = [
            node.id
            for node in members
            if filters.admits(node) and node.ended >= filters.since and node.started < filters.until
        ]
        if ids:
            survey.read(Graph(space.store, catalog, task), ids)
    return survey.report(None)


def cause_of(message: str, exit_status: int | None = None) -> str:
    """Return the line of an error that says most about its cause."""
    text = re.sub(r"</?tool_use_error>|\x1b\[[\d;]{0,20}m", "", message)
    lines = [line.strip()[: 2 * _BRIEF] for line in re.split(r"\n|(?<!:)\\n|\\n(?=\\n)", text)]
    lines = [line.removeprefix("Output: ") for line in lines if not WRAPPING.match(line)]
    # The harness's own messages state their cause first, and then quote what they were given.
    lines = lines[:1] if "<tool_use_error>" in message else lines
    for pattern, order in zip(_TELLING, (lines[::-1], lines, lines), strict=True):
        if line := next(filter(pattern.search, order), ""):
            told = lines[lines.index(line) :][: 1 + line.endswith(":")]
            return " ".join(" ".join(told).split()).removeprefix("E ")[:_BRIEF]
    if exit_status:
        return f"exit status {exit_status}"
    return (lines[0] if lines else " ".join(text.split()) or "failed")[:_BRIEF]


class _Survey:
    def __init__(self, space: Workspace, filters: Filters) -> None:
        self.space, self.catalog, self.filters = space, space.catalog, filters
        self.redactor = redact.current()
        self.groups: dict[object, _Group] = {}
        self.warnings: list[Notice] = list(space.problems)

    def read(self, graph: Graph, ids: Iterable[str]) -> None:
        texts = Transcripts(self.space, graph)
        for id_ in ids:
            moments = [m for m in texts.raw(id_) if self.filters.covers(m.time)]
            for loop in loops(graph.nodes[id_], moments):
                self._loop(id_, loop, moments[loop.moments.start : loop.moments.stop])
            for moment in moments:
                for tool in moment.tools:
                    if tool.status == FAILED:
                        self._tool(id_, tool, moment)
                if moment.error:
                    cause = cause_of(self.redactor.text(moment.error))
                    status = re.search(r"\b[45]\d\d\b", cause)
                    key = "api", status[0] if status else _VARYING.sub("", cause)
                    self._add(key, _Group("api", cause, None, ""), id_, [moment], [])
        self.warnings += texts.warnings

    def _words(self, tool: ToolCall) -> tuple[str, str]:
        """Return what a call was about and why it failed, redacted."""
        said = masking.exchange(tool.exchange, self.redactor)
        error = error_of(structs.replace(tool, text=said))
        about = " ".join(gist(said.args)[: 4 * _BRIEF].split())[:_BRIEF]
        return about, cause_of(error, said.exit_status) if error else ""

    def _tool(self, node: str, tool: ToolCall, moment: Moment) -> None:
        about, cause = self._words(tool)
        vague = cause.startswith("exit status")  # then it matters which program that was
        key = tool.name, (cause, about.partition(" ")[0]) if vague else _VARYING.sub("", cause)
        self._add(key, _Group("tool", cause, tool.name, about), node, [moment], [tool])

    def _loop(self, node: str, loop: Loop, moments: list[Moment]) -> None:
        words = [self._words(tool) for tool in loop.cycle]
        cause = next((cause for _, cause in words if cause), "the same results every time")
        names = " → ".join(tool.name for tool in loop.cycle)
        group = _Group("loop", cause, names, " → ".join(about[:80] for about, _ in words))
        self._add(group, group, node, moments, loop.tools, loop.repeats)

    def _add(
        self,
        key: object,
        fresh: _Group,
        node: str,
        moments: list[Moment],
        tools: list[ToolCall],
        count: int = 1,
    ) -> None:
        group = self.groups.setdefault(key, fresh)
        if node not in group.agents:
            path = [self.catalog.label(id_) for id_ in self._above(node)][::-1]
            group.agents[node] = Culprit(node, path, 0, handle(moments[0].anchor))
        group.agents[node].count += count
        group.steps.update((step.key, step) for moment in moments for step in moment.steps)
        group.tools.update((tool.key, structs.replace(tool, text=None)) for tool in tools)
        group.times += moments[0].time, moments[-1].time

    def _above(self, node: str) -> list[str]:
        """Return a node and its ancestors, without the hidden ones."""
        ids = [node]
        while edge := self.catalog.callers.get(ids[-1]):
            ids.append(edge.start)
        return [id_ for id_ in ids if not self.catalog.nodes[id_].hidden] or ids

    def report(self, root: str | None) -> FailuresReport:
        rows, groups = [], self.groups.values()
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for group in groups:
            agents = sorted(group.agents.values(), key=lambda agent: -agent.count)
            for agent in agents:
                above = self._above(agent.session)
                for id_ in reversed(above[: above.index(root) + 1] if root in above else above):
                    counts[id_][group.kind] += 1 if group.kind == "loop" else agent.count
            rows.append(
                Failure(
                    group.kind,
                    group.cause,
                    group.tool,
                    group.example,
                    sum(agent.count for agent in agents),
                    agents,
                    clock.iso(min(group.times)),
                    clock.iso(max(group.times)),
                    totals(sums.tally(group.steps.values(), group.tools.values())),
                )
            )
        rows.sort(
            key=lambda row: (
                -(row.totals.cost_usd or 0),
                -row.totals.total,
                row.kind != "loop",
                -row.count,
            )
        )
        steps = {key: step for group in groups for key, step in group.steps.items()}
        tools = {key: tool for group in groups for key, tool in group.tools.items()}
        sessions = [
            RollUp(id_, self.catalog.label(id_), n["tool"], n["api"], n["loop"])
            for id_, n in counts.items()
        ]
        whole = totals(sums.tally(steps.values(), tools.values()))
        return FailuresReport(root, rows, sessions, whole, warnings=[*dict.fromkeys(self.warnings)])
