"""What one node itself did: the index's account of it, joined with the text in its logs.

A log may hold copies of other nodes' calls, and may have lost some of its own. The index decides
whose each call is, so that it is in exactly one node's moments.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Struct, structs

from maestro import sources
from maestro.graph.moments import Moment
from maestro.model import Facts, FileChange, Node, Prompt, Step, ToolCall
from maestro.sources.api import Unit

_FAILED_JOB = ("error", "aborted")


class Reading(NamedTuple):
    """A unit's facts with their text, and its moments by node."""

    facts: Facts
    moments: dict[str, list[Moment]]


class OwnWork(Struct):
    """All that the index knows of one node's own work. It can be sent to another process.

    Attributes:
        node: Whose work it is.
        logs: The units to read it from; none if they are all gone.
        fallbacks: Archives and forks that have calls which those may have lost.
        steps: Its calls, in order and priced.
        tools: Its tool calls.
        prompts: The requests made of it.
        changes: Its edits, without their text.
    """

    node: Node
    logs: list[Unit]
    fallbacks: list[Unit]
    steps: list[Step]
    tools: list[ToolCall]
    prompts: list[Prompt]
    changes: list[FileChange]


def own_moments(work: OwnWork, read: Callable[[Unit], Reading]) -> list[Moment]:
    """Return a node's moments, not redacted. Each of its calls and tool calls is there once."""
    claims = Claims(work)
    found: dict[tuple[str, str, str], Moment] = {}
    units_read = 0
    for unit in [*work.logs, *work.fallbacks]:
        is_own = unit in work.logs
        if not is_own and not claims.steps:
            break
        units_read += 1
        for moment in claims.take(read(unit)):
            if is_own or moment.steps or moment.tools:
                found.setdefault((moment.anchor, moment.prompt, moment.error), moment)
    without_text = _from_figures(work, claims, list(found.values()))
    moments = [*found.values(), *without_text]
    if without_text or units_read > 1:
        moments.sort(key=lambda moment: moment.time)
    return moments


class Claims:
    """Picks one node's moments out of readings.

    Attributes:
        steps: Its calls whose text has not been met yet, by key.
        tools: Its tool calls, likewise.
    """

    def __init__(self, work: OwnWork) -> None:
        self._node = work.node
        self.steps = {step.key: step for step in work.steps}
        self.tools = {tool.key: tool for tool in work.tools}

    def take(self, reading: Reading) -> Iterator[Moment]:
        """Yield the moments that are the node's, with their counted figures."""
        described = reading.facts.nodes.get(self._node.id)
        if described and not described.absent:
            candidates = reading.moments.get(self._node.id, [])
        else:  # this is a fork's log, which has the node's calls as its own
            candidates = [moment for some in reading.moments.values() for moment in some]
        for moment in candidates:
            mine = self._with_figures(moment)
            if mine.steps or mine.tools or self._is_own_remark(moment, reading.facts):
                yield mine

    def _with_figures(self, moment: Moment) -> Moment:
        keys = moment.meta.get("calls") or [moment.key]
        steps = [self.steps.pop(key) for key in keys if key in self.steps]
        tools = [self._counted(tool) for tool in moment.tools if tool.key in self.tools]
        mine = structs.replace(moment, node=self._node.id, steps=steps, tools=tools)
        if steps:
            mine.time = steps[0].time
        if moment.changes and (steps or tools):
            times = {tool.key: tool.time for tool in tools}
            mine.changes = [
                structs.replace(change, time=times.get(change.tool, change.time))
                for change in moment.changes
                if change.tool in times or not change.by_tool
            ]
        return mine

    def _counted(self, read: ToolCall) -> ToolCall:
        """Return a tool call as the index counts it, with what only its text tells."""
        counted = self.tools.pop(read.key)
        return structs.replace(
            counted,
            text=read.text,
            refusal=read.refusal or counted.refusal,
            result_size=read.result_size,
        )

    def _is_own_remark(self, moment: Moment, facts: Facts) -> bool:
        """Tell whether a moment with none of the node's calls is the node's all the same."""
        node = self._node
        if moment.node != node.id:
            return False
        if moment.meta:
            # One that names calls, none of them its own, is a copy or lies past a fork.
            return not moment.meta["calls"] or sources.traits(node.source).is_recording
        if moment.key in facts.steps or moment.tools:
            return False
        return node.kind != "session" or moment.time >= node.started


def _from_figures(work: OwnWork, claims: Claims, found: list[Moment]) -> list[Moment]:
    """Stand in for the work whose text is not at hand, from what the index has kept."""
    node = work.node
    calls = [Moment(node.id, step.key, step.time, steps=[step]) for step in claims.steps.values()]
    by_time = {moment.time: moment for moment in calls}
    by_maker = {moment.key: moment for moment in calls}

    def at(time: int) -> Moment:
        if time not in by_time:
            by_time[time] = Moment(node.id, time=time)
            calls.append(by_time[time])
        return by_time[time]

    for tool in claims.tools.values():
        by_maker[tool.key] = at(tool.time)
        by_maker[tool.key].tools.append(tool)
    shown = {change.tool for moment in found for change in moment.changes}
    unshown: dict[str, list[FileChange]] = defaultdict(list)
    for change in work.changes:
        if change.tool not in shown:
            unshown[change.maker].append(change)
    for maker, changes in unshown.items():
        if maker in by_maker:
            by_maker[maker].changes += changes
        elif not work.logs:
            at(changes[0].time).changes += changes
    if node.kind == "job" and node.status in _FAILED_JOB and not any(one.error for one in found):
        calls.append(Moment(node.id, time=node.ended, error=f"the job's status is {node.status}"))
    asked = {moment.asked for moment in found}
    requests = [
        Moment(node.id, time=prompt.time, prompt=prompt.text, asked=prompt.time)
        for prompt in work.prompts
        if not work.logs and prompt.time >= node.started and prompt.time not in asked
    ]
    return requests + calls
