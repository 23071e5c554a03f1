"""Whether a task is in a loop at this moment. Only the end of a log is read for that."""

from msgspec import Struct

from maestro import sources
from maestro.graph.task_graph import Graph
from maestro.graph.workspace import Workspace
from maestro.model import FAILED, PENDING, ToolCall
from maestro.sources.api import Span

REPEATS = 3  # that make a loop, unless the user gives a number
_LONGEST_ROUND = 6  # tool calls
_EXAMPLE = 60  # characters


class CurrentLoop(Struct):
    """A loop that an agent has not left. ``repeats`` counts only its latest rounds."""

    session: str
    repeats: int
    tool: str
    example: str


def current_loop(space: Workspace, graph: Graph, repeats: int = REPEATS) -> CurrentLoop | None:
    """Return a loop of some length that a session or a sub-agent is in. A new request ends it."""
    asked = max((prompt.time for prompt in graph.prompts(graph.root)), default=0)
    for node in graph.caused(graph.root):
        if node != graph.root and not _is_at_work(graph, node, since=asked):
            continue
        latest = _finished_for_request(graph, node)[-(repeats + 1) * _LONGEST_ROUND :]
        if _may_repeat(latest, repeats) and (loop := _read(space, graph, latest, repeats)):
            return loop
    return None


def _is_at_work(graph: Graph, node: str, since: int) -> bool:
    """Tell whether a sub-agent has used a tool since some time, and has not answered after that."""
    last_tool = max((tool.time for tool in graph.own_tools(node)), default=0)
    return last_tool >= since and all(step.time <= last_tool for step in graph.own_steps(node))


def _finished_for_request(graph: Graph, node: str) -> list[ToolCall]:
    asked = max(((one.time, one.position) for one in graph.prompts(node)), default=(0, 0))
    tools = sorted(graph.own_tools(node), key=lambda tool: (tool.time, tool.position))
    return [t for t in tools if (t.time, t.position) >= asked and t.status != PENDING]


def _may_repeat(tools: list[ToolCall], repeats: int) -> bool:
    """Tell from names and outcomes alone whether the text is worth reading."""
    if sum(tool.status == FAILED for tool in tools) >= repeats:
        return True
    marks = [(tool.name, tool.status) for tool in tools]
    lengths = range(1, min(_LONGEST_ROUND, len(marks) // repeats) + 1)
    return any(marks[-length:] * repeats == marks[-length * repeats :] for length in lengths)


def _read(
    space: Workspace, graph: Graph, tools: list[ToolCall], repeats: int
) -> CurrentLoop | None:
    from maestro.derived.failures.loops import unbroken_loop
    from maestro.graph.moments import group

    node, keys = tools[-1].node, {tool.key for tool in tools}
    for file in graph.catalog.own_files(node):
        unit, ledger = space.index.unit(file), graph.ledgers[file]
        positions = [tool.position for tool in ledger.tools if tool.key in keys]
        if unit is None or not positions:
            continue
        start = max((mark for mark in ledger.marks if mark[0] < min(positions)), default=(0, 0))
        everyones = group(sources.read(unit, Span(start))).values()
        moments = [m for some in everyones for m in some if any(t.key in keys for t in m.tools)]
        if loop := unbroken_loop(graph.nodes[node], moments, repeats):
            return _described(node, loop.repeats, loop.cycle[0])
    return None


def _described(node: str, repeats: int, tool: ToolCall) -> CurrentLoop:
    from maestro import redact
    from maestro.graph.moments import masked_tool
    from maestro.graph.tool_gist import subject

    example = " ".join(subject(masked_tool(tool, redact.current())).split())
    return CurrentLoop(session=node, repeats=repeats, tool=tool.name, example=example[:_EXAMPLE])
