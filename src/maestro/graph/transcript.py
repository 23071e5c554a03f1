"""The text behind a graph, read from the logs when it is wanted and grouped into steps."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, structs

from maestro import redact, sources
from maestro.errors import BundleError
from maestro.graph.catalog import handle
from maestro.graph.task_graph import Graph
from maestro.graph.workspace import Workspace
from maestro.model import Facts, FileChange, Message, Notice, Step, ToolCall
from maestro.sources import masking
from maestro.sources.api import Span, Unit


class Moment(Struct):
    """One step of a transcript: what was asked, what came back, and what that did."""

    node: str
    key: str = ""
    time: int = 0
    prompt: str = ""
    asked: int = 0  # when the prompt was made
    response: str = ""
    thinking: str = ""
    notes: list[str] = []  # what the agent's harness put in
    error: str = ""
    steps: list[Step] = []  # the model calls behind it: nearly always one or none
    tools: list[ToolCall] = []
    changes: list[FileChange] = []
    meta: dict[str, Any] = {}  # a breadcrumb's own fields

    def answers_to(self, step: str) -> bool:
        """Tell whether this is the step with some short name."""
        keys = (self.anchor, *(s.key for s in self.steps), *(t.key for t in self.tools))
        return step in keys or step in map(handle, keys)

    @property
    def anchor(self) -> str:
        """Return a name for it that does not change as its session grows."""
        return self.key or (self.tools[0].key if self.tools else f"at-{self.time}")


Readings = dict[tuple[Unit, int | None], tuple[Facts, dict[str, list[Moment]]]]


def group(facts: Facts) -> dict[str, list[Moment]]:
    """Group a file's messages into the moments of each node that it holds."""
    moments: dict[str, list[Moment]] = defaultdict(list)
    by_key: dict[tuple[str, str], Moment] = {}
    waiting: dict[str, Moment] = {}  # a prompt or notes that no response has followed yet
    changes = defaultdict(list)
    for change in facts.changes:
        changes[change.tool].append(change)

    def start(message: Message) -> Moment:
        moments[message.node].append(moment := Moment(message.node, time=message.time))
        return moment

    def answer(message: Message) -> Moment:
        return waiting.pop(message.node) if message.node in waiting else start(message)

    for message in facts.messages:
        node, role = message.node, message.role
        if role == "user" and message.text:
            open_ = waiting.get(node)
            moment = waiting[node] = open_ if open_ and not open_.prompt else start(message)
            moment.prompt, moment.asked = message.text, message.time
            by_key.pop((node, ""), None)
        elif role in ("system", "summary"):
            waiting[node] = waiting.get(node) or start(message)
            waiting[node].notes.append(message.text)
        elif role == "error":
            answer(message).error = message.text
        elif role in ("assistant", "thinking", "function_call", "mcp_call") or (
            role == "meta" and message.step
        ):
            if (node, message.step) not in by_key:
                moment = by_key[node, message.step] = answer(message)
                moment.key, moment.time = message.step, message.time
                for observed in (False, True):
                    moment.changes += changes[FileChange.key_for_step(moment.key, observed)]
            moment = by_key[node, message.step]
            if message.tool and message.tool in facts.tools:
                moment.tools.append(facts.tools[message.tool])
                moment.changes += changes[message.tool]
            elif role == "thinking":
                moment.thinking += "\n\n" * bool(moment.thinking) + message.text
            elif role == "assistant":
                moment.response += "\n\n" * bool(moment.response) + message.text
                moment.meta = message.meta or moment.meta
                moment.error = moment.meta.get("error") or moment.error
    return moments


def masked(moment: Moment, redactor: redact.Redactor) -> Moment:
    """Return a moment fit to be shown."""
    text = redactor.text
    return structs.replace(
        moment,
        prompt=text(moment.prompt),
        response=text(moment.response),
        thinking=text(moment.thinking),
        notes=list(map(text, moment.notes)),
        error=text(moment.error),
        tools=[
            structs.replace(t, text=masking.exchange(t.exchange, redactor)) for t in moment.tools
        ],
        changes=[
            structs.replace(
                c, path=text(c.path), edit=c.edit and masking.edit(c.edit, c.path, redactor)
            )
            for c in moment.changes
        ],
        meta=redactor.value(moment.meta),
    )


class Transcripts:
    """Reads the text of a graph's nodes. Only ``moments`` is redacted.

    Args:
        space: Where to look.
        graph: The nodes.
        readings: What earlier questions have read, to use and to add to.

    Attributes:
        warnings: About text that could no longer be read.
        unreadable: Whether a file that exists could not be read.
    """

    def __init__(self, space: Workspace, graph: Graph, readings: Readings | None = None) -> None:
        self.space, self.graph = space, graph
        self.redactor = redact.current()
        self.warnings: list[Notice] = []
        self.unreadable = False
        self._read = {} if readings is None else readings

    def files(self, node: str) -> list[int]:
        """Return the files to read a node from: live ones if there are any, else archives."""
        catalog, units = self.graph.catalog, self.space.units
        own = catalog.own_files(node)
        for files in (own, catalog.files.get(node, [])):
            present = [file for file in files if file in units]
            live = [file for file in present if not sources.traits(units[file].source).is_archive]
            if found := live or present:
                return found[:1] if catalog.nodes[node].kind != "session" else found
        return []

    def facts(self, file: int, stop: int | None = None) -> tuple[Facts, dict[str, list[Moment]]]:
        """Return a file's facts with their text, and its moments by node."""
        unit = self.space.units[file]
        stop = None if sources.traits(unit.source).self_contained else stop  # always read whole
        if (unit, stop) not in self._read:
            try:
                facts = sources.read(unit, Span(stop=stop))
            except (OSError, BundleError) as error:
                self.warnings.append(Notice(sources.why_unreadable(error), unit.path))
                self.unreadable = True
                return Facts(), {}
            alike = [
                k
                for k in self._read
                if (sources.traits(k[0].source).is_archive)
                == (sources.traits(unit.source).is_archive)
            ]
            if len(alike) > 2:
                del self._read[alike[0]]  # they can be large
            self._read[unit, stop] = facts, group(facts)
        return self._read[unit, stop]

    def warn_gone(self, node: str) -> None:
        """Note that a node's text can no longer be read."""
        said = "the log is gone and was not archived, so only figures and prompts are left"
        self.warnings.append(
            Notice(said, next((o.path for o in self.graph.catalog.logs(node)), None))
        )

    def moments(self, node: str) -> Iterator[Moment]:
        """Yield what a node itself did, redacted."""
        return (masked(moment, self.redactor) for moment in self.raw(node))

    def raw(self, node: str, first: int | None = None) -> list[Moment]:
        """Return what a node itself did. Each of its calls and tool calls is there exactly once.

        Args:
            node: Its id.
            first: Read only as far as is needed for this many calls.
        """
        graph, files = self.graph, self.files(node)
        steps, tools = graph.own_steps(node), graph.own_tools(node)
        stop = None
        if first is not None and len(steps) > first + 1 and len(files) == 1:
            steps, limit = steps[: first + 1], steps[first + 1]
            tools = [
                tool for tool in tools if (tool.time, tool.position) < (limit.time, limit.position)
            ]
            if graph.counted_in(files[0], steps[-1].key):
                stop = max([limit.position, *(tool.result_position for tool in tools)])
        unseen_steps, unseen_tools = {s.key: s for s in steps}, {t.key: t for t in tools}
        found: dict[tuple[str, str, str], Moment] = {}
        read = []
        for file in self._witnesses(node, files, unseen_steps):
            facts, by_node = self.facts(file, stop if file in files else None)
            read.append(file)
            copied = node not in facts.nodes or facts.nodes[node].absent
            held = by_node.values() if copied else [by_node.get(node, [])]
            for moment in (moment for moments in held for moment in moments):
                mine = self._claim(moment, node, facts, unseen_steps, unseen_tools)
                if mine and (file in files or mine.steps or mine.tools):
                    found.setdefault((mine.anchor, mine.prompt, mine.error), mine)
        if not files and (steps or tools) and node == graph.root:
            self.warn_gone(node)
        bare = self._bare(node, unseen_steps, unseen_tools, with_prompts=not files)
        moments = [*found.values(), *bare]
        return sorted(moments, key=lambda m: m.time) if bare or len(read) > 1 else moments

    def _witnesses(self, node: str, files: list[int], unseen: dict[str, Step]) -> Iterator[int]:
        """Yield a node's files, then any archive or fork that has calls which those have lost."""
        yield from files
        graph, units = self.graph, self.space.units
        for file in graph.catalog.files.get(node, ()):
            if unseen and file in units and file not in files:
                counted = (step.key for step in graph.ledgers[file].steps)
                if sources.traits(units[file].source).is_archive or not unseen.keys().isdisjoint(
                    counted
                ):
                    yield file

    def _claim(
        self,
        moment: Moment,
        node: str,
        facts: Facts,
        steps: dict[str, Step],
        tools: dict[str, ToolCall],
    ) -> Moment | None:
        """Return a moment with its counted figures, unless it is a copy of another node's."""
        keys = moment.meta.get("calls") or [moment.key]
        mine = structs.replace(moment, node=node, steps=[steps.pop(k) for k in keys if k in steps])
        mine.tools = [
            structs.replace(tools.pop(t.key), text=t.text) for t in moment.tools if t.key in tools
        ]
        if mine.steps or mine.tools:
            mine.time = mine.steps[0].time if mine.steps else mine.time
            times = {tool.key: tool.time for tool in mine.tools}
            kept = (c for c in mine.changes if c.tool in times or not c.by_tool)
            mine.changes = [structs.replace(c, time=times.get(c.tool, c.time)) for c in kept]
            return mine
        described = self.graph.nodes[node]
        if moment.meta:
            # One that names calls, none of them its own, is a copy or lies past a fork.
            return (
                mine
                if moment.node == node
                and not (moment.meta["calls"] and not sources.traits(described.source).is_recording)
                else None
            )
        early = described.kind == "session" and moment.time < described.started
        copied = moment.key in facts.steps or moment.tools or early or moment.node != node
        return None if copied else mine

    def _bare(
        self, node: str, steps: dict[str, Step], tools: dict[str, ToolCall], with_prompts: bool
    ) -> list[Moment]:
        """Stand in for the calls whose text is not at hand, from what the index has kept."""
        moments = [Moment(node, step.key, step.time, steps=[step]) for step in steps.values()]
        by_time = {moment.time: moment for moment in moments}
        changes = defaultdict(list)
        for change in self.graph.changes() if tools else ():
            changes[change.tool].append(change)
        for tool in tools.values():
            if tool.time not in by_time:
                moments.append(by_time.setdefault(tool.time, Moment(node, time=tool.time)))
            by_time[tool.time].tools.append(tool)
            by_time[tool.time].changes += changes[tool.key]
        since = self.graph.nodes[node].started
        prompts = [p for p in self.graph.prompts(node) if p.time >= since] if with_prompts else []
        return [Moment(node, time=p.time, prompt=p.text, asked=p.time) for p in prompts] + moments
