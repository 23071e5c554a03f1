"""Agents, model calls and tool calls as OpenTelemetry spans. A task is a trace.

Ids are hashes of what they stand for, so sending again sends the same spans.
"""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from maestro.graph.catalog import Catalog
from maestro.graph.filters import Filters
from maestro.graph.task_graph import Graph
from maestro.graph.workspace import Workspace
from maestro.model import FAILED, NANO, Node, Step, ToolCall

Value = str | int | float | bool
_PROVIDERS = {
    "claude": "anthropic",
    "gpt": "openai",
    "codex": "openai",
    "gemini": "gcp.gemini",
    "qwen": "alibaba",
}


class Span(NamedTuple):
    """A span. Times are milliseconds, and a link is a trace, a span and the edge's kind."""

    trace: str
    id: str
    parent: str
    name: str
    start: int
    end: int
    attributes: dict[str, Value]
    client: bool = False
    failed: bool = False
    links: tuple[tuple[str, str, str], ...] = ()


def _id(kind: str, name: str) -> str:
    return hashlib.sha256(f"{kind} {name}".encode()).hexdigest()[: 32 if kind == "trace" else 16]


def spans(space: Workspace, target: str | None, filters: Filters) -> Iterator[Span]:
    """Yield the spans behind a target, or of all work a task at a time, parents first."""
    catalog = space.catalog
    if target is not None:
        graph = space.graph(target)
        yield from _of(graph, [*graph.nodes, *(s.node for s in graph.steps.values())], filters)
        return
    for task, members in catalog.members.items():
        if any(filters.admits(n) and (n.absent or n.ended >= filters.since) for n in members):
            yield from _of(Graph(space.store, catalog, task), [n.id for n in members], filters)


def _of(graph: Graph, ids: list[str], filters: Filters) -> Iterator[Span]:
    catalog = graph.catalog
    sent: set[str] = set()
    ends = {id_: catalog.nodes[id_].ended for id_ in ids}
    for id_ in sorted(ends, key=lambda id_: -catalog.depth_of[id_]):
        if edge := catalog.callers.get(id_):
            ends[edge.start] = max(ends.get(edge.start, 0), ends[id_])
    for id_ in dict.fromkeys(ids):
        node = catalog.nodes[id_]
        steps = [step for step in graph.own_steps(id_) if filters.covers(step.time)]
        tools = [tool for tool in graph.own_tools(id_) if filters.covers(tool.time)]
        if not filters.admits(node) or not (steps or tools or filters.covers(node.started)):
            continue
        above = [id_]
        while above[-1] not in sent and (edge := catalog.callers.get(above[-1])):
            above.append(edge.start)
        for one in (one for one in reversed(above) if one not in sent):
            sent.add(one)
            yield _agent(catalog, catalog.nodes[one], ends.get(one, 0))
        task = catalog.task_of[id_]
        place = _id("trace", task), _id("node", id_)
        yield from (_model_call(step, node, task, *place) for step in steps)
        yield from (_tool_call(tool, node, task, *place) for tool in tools)


def _kind(operation: str, kind: str, task: str) -> dict[str, Value]:
    return {
        "gen_ai.operation.name": operation,
        "openinference.span.kind": kind,
        "gen_ai.conversation.id": task,
        "session.id": task,
    }


def _agent(catalog: Catalog, node: Node, ended: int) -> Span:
    task, caller = catalog.task_of[node.id], catalog.callers.get(node.id)
    name, start = catalog.label(node.id)[:100], node.started or catalog.nodes[task].started
    about = {
        "gen_ai.agent.id": node.id,
        "gen_ai.agent.name": name,
        "agent.name": name,
        "maestro.kind": node.kind,
        "maestro.source": node.source,
        "maestro.agent": node.agent,
        "maestro.project": node.project,
        "maestro.entity": node.entity,
    }
    # Work that it uses, but that has another parent: a shared job, a fork's past, an import.
    shared = (e for e in catalog.edges.get(node.id, ()) if catalog.callers.get(e.end) is not e)
    return Span(
        _id("trace", task),
        _id("node", node.id),
        _id("node", caller.start) if caller else "",
        f"invoke_agent {name}",
        start,
        max(start, node.ended, ended),
        _kind("invoke_agent", "AGENT", task)
        | {key: value for key, value in about.items() if value},
        failed=node.status in ("failed", "error"),
        links=tuple(
            (_id("trace", catalog.task_of[e.end]), _id("node", e.end), e.kind) for e in shared
        ),
    )


def _model_call(step: Step, node: Node, task: str, trace: str, parent: str) -> Span:
    prompt, time = step.total - step.output, step.time or node.started
    about = _kind("chat", "LLM", task)
    about |= {
        "gen_ai.request.model": step.model,
        "gen_ai.response.model": step.model,
        "gen_ai.response.id": step.key,
        "gen_ai.usage.input_tokens": prompt,
        "gen_ai.usage.output_tokens": step.output,
        "gen_ai.usage.cache_read.input_tokens": step.cache_read,
        "gen_ai.usage.cache_write.input_tokens": step.cache_write,
        "gen_ai.usage.cache_creation.input_tokens": step.cache_write,  # its name until lately
        "llm.model_name": step.model,
        "llm.token_count.prompt": prompt,
        "llm.token_count.completion": step.output,
        "llm.token_count.total": step.total,
        "llm.token_count.prompt_details.cache_read": step.cache_read,
        "llm.token_count.prompt_details.cache_write": step.cache_write,
        "maestro.estimated": step.estimated,
    }
    if provider := next((name for part, name in _PROVIDERS.items() if part in step.model), None):
        about["gen_ai.provider.name"] = provider
    if step.cost is not None:
        about["llm.cost.total"] = step.cost / NANO
    return Span(trace, _id("call", step.key), parent, f"chat {step.model}", time, time, about, True)


def _tool_call(tool: ToolCall, node: Node, task: str, trace: str, parent: str) -> Span:
    about = _kind("execute_tool", "TOOL", task)
    about |= {"gen_ai.tool.name": tool.name, "tool.name": tool.name}
    about |= {"gen_ai.tool.call.id": tool.key, "tool.id": tool.key}
    name, time = f"execute_tool {tool.name}", tool.time or node.started
    return Span(
        trace, _id("tool", tool.key), parent, name, time, time, about, failed=tool.status == FAILED
    )
