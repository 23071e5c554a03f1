"""Any session as breadcrumbs."""

import heapq
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from maestro import clock
from maestro.breadcrumbs.breadcrumb import Breadcrumb
from maestro.errors import TargetError
from maestro.graph.catalog import Catalog, short_id
from maestro.graph.totals import Totals, dollars, totals
from maestro.graph.transcript import Moment, Transcripts, masked
from maestro.graph.workspace import Workspace
from maestro.index import sums
from maestro.model import FAILED, PENDING, Edit, FileChange, Report, Step, ToolCall, as_text

_AROUND = 2
EPOCH = "1970-01-01T00:00:00.000+00:00"


class Summary(Struct):
    """What ``get_breadcrumb_summary`` gives, for any session."""

    total_breadcrumbs: int
    total_tokens: dict[str, int]
    total_cost: float | None
    duration: int


class Timeline(Report):
    """Breadcrumbs in order of time. ``summary`` and ``totals`` ignore any limit."""

    session: str
    labels: dict[str, str]
    breadcrumbs: list[Breadcrumb]
    summary: Summary
    totals: Totals
    focus: int | None = None  # which of the breadcrumbs is the step that was asked for


def timeline(
    space: Workspace,
    target: str | None,
    children: bool = False,
    depth: int | None = None,
    limit: int | None = None,
    step: str | None = None,
) -> Timeline:
    """List what a session did.

    Args:
        space: Where to look.
        target: The session.
        children: Whether to weave in all that it set off.
        depth: Only breadcrumbs at this depth: its own, or if it has none those of its descendants.
        limit: Only the oldest so many.
        step: Only the step of this name, and its neighbours.

    Raises:
        TargetError: There is no such step.
    """
    graph = space.graph(target)
    texts, catalog = Transcripts(space, graph), graph.catalog

    def gather(ids: list[str]) -> list[Moment]:
        moments = heapq.merge(*map(texts.raw, ids), key=lambda moment: moment.time)
        return [m for m in moments if depth is None or depth == _depth(catalog, m)]

    logs = [e.end for e in graph.edges[graph.root] if e.kind == "log" and graph.nodes[e.end].hidden]
    moments = gather(graph.caused(graph.root) if children else [graph.root, *logs])
    if not moments and depth is not None:
        moments = gather(graph.caused(graph.root))
    tally = sums.tally((s for m in moments for s in m.steps), (t for m in moments for t in m.tools))
    times = [moment.time for moment in moments if moment.time] or [0]
    whole, shown, focus = totals(tally), moments[:limit], None
    if step is not None:
        if (at := next((i for i, m in enumerate(moments) if m.answers_to(step)), None)) is None:
            raise TargetError(
                f"{short_id(graph.root)} has no step {step!r}: leave --step out to see all"
            )
        shown, focus = moments[max(at - _AROUND, 0) : at + _AROUND + 1], min(at, _AROUND)
    tokens = {"input": whole.input, "output": whole.output}
    return Timeline(
        graph.root,
        {
            id_: catalog.label(id_)
            for id_ in dict.fromkeys([graph.root, *(m.node for m in moments)])
        },
        [breadcrumb(catalog, masked(moment, texts.redactor)) for moment in shown],
        Summary(len(moments), tokens, whole.cost_usd, (max(times) - min(times)) // 1000),
        whole,
        focus,
        warnings=[*space.problems, *graph.warnings(), *texts.warnings],
    )


def _depth(catalog: Catalog, moment: Moment) -> int:
    return int(moment.meta.get("depth_level", catalog.depth_of[moment.node]))


def breadcrumb(catalog: Catalog, moment: Moment, diffs: bool = True) -> Breadcrumb:
    """Turn a redacted moment into a breadcrumb, with its edits drawn as diffs or left out."""
    meta, caller = moment.meta, catalog.callers.get(moment.node)
    crumb = Breadcrumb(
        clock.iso(moment.time) or EPOCH,
        meta.get("breadcrumb_id") or f"{moment.node}#{moment.anchor}",
        moment.prompt,
        moment.response,
        list(map(_tool, moment.tools)),
        [_change(change, diffs) for change in moment.changes],
        caller.start if caller else None,
        _depth(catalog, moment),
        meta.get("model_used") or "unknown",
        {"input": 0, "output": 0},
        error=moment.error or None,
        kind=meta.get("kind") or ("call" if moment.steps else "note"),
        tags=meta.get("tags") or [],
        payload=meta.get("payload"),
        session_id=moment.node,
        usage="none",
        prompt_timestamp=clock.iso(moment.asked) if moment.prompt else None,
    )
    if moment.steps:
        calls, whole = list(map(_call, moment.steps)), totals(sums.tally(moment.steps))
        vars(crumb).update(calls[0])
        if len(calls) > 1:
            crumb.calls, crumb.call_id, crumb.cost = calls, None, whole.cost_usd
            crumb.token_count = {
                name: getattr(whole, name) for name in Totals.__struct_fields__[1:5]
            }
    return crumb


def _call(step: Step) -> dict[str, Any]:
    names = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
    return {
        "timestamp": clock.iso(step.time) or EPOCH,
        "call_id": step.key,
        "model_used": step.model,
        "token_count": {name: getattr(step, name) for name in names},
        "cost": dollars(step.cost),
        "cost_basis": step.basis or None,
        "usage": "estimated" if step.estimated else "reported",
        "branch": step.branch or None,
    }


def error_of(tool: ToolCall) -> str | None:
    """Return what a failed tool call said."""
    said = tool.exchange
    return said.error or as_text(said.result) or "failed" if tool.status == FAILED else None


def _tool(tool: ToolCall) -> dict[str, Any]:
    said, error = tool.exchange, error_of(tool)
    entry = {
        "tool": tool.name,
        "args": said.args,
        "result": said.result,
        "error": error and error[:2000],
    }
    entry |= {
        "timestamp": clock.iso(tool.time),
        "id": said.id,
        "key": tool.key,
        "model": tool.model,
    }
    extras = {"exit_status": said.exit_status, "pending": tool.status == PENDING or None}
    return entry | {name: value for name, value in extras.items() if value is not None}


def _change(change: FileChange, diffs: bool) -> dict[str, Any]:
    after = change.edit.after if change.edit else None
    entry = {
        "path": change.path,
        "operation": change.operation,
        "diff": "\n".join(diff_lines(change.edit)) + "\n" if change.edit and diffs else None,
        "timestamp": clock.iso(change.time),
        "size": None if after is None else len(after.encode()),
        "tool_key": change.tool,
    }
    return entry | ({"moved_from": change.moved_from} if change.moved_from else {})


def diff_lines(edit: Edit) -> Iterator[str]:
    """Draw an edit as the hunks of a unified diff, from whichever form the log gave."""
    import difflib

    for hunk in edit.hunks:
        old, new = (sum(line[:1] != sign for line in hunk.lines) for sign in "+-")
        start = hunk.start and hunk.start - (not old)
        yield "@@" if start is None else f"@@ -{start},{old} +{start},{new} @@"
        yield from hunk.lines
    whole = edit.after is not None or not edit.replacements
    pairs = [(edit.before or "", edit.after or "", False)] if whole else edit.replacements
    for before, after, _ in () if edit.hunks else pairs:
        lines = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="")
        yield from ("@@" if not whole and line[:2] == "@@" else line for line in list(lines)[2:])
