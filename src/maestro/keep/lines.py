"""A moment of a transcript as a line of a bundle, redacted."""

from typing import Any

from maestro import clock
from maestro.graph.catalog import Catalog
from maestro.graph.moments import Moment, masked_tool
from maestro.graph.totals import dollars
from maestro.model import FAILED, PENDING, FileChange, Message, Step, ToolCall, as_text
from maestro.redact import Redactor
from maestro.reports.timeline import EPOCH
from maestro.sources import masking
from maestro.sources.bundle import records
from maestro.sources.bundle.records import Call, Change, Line, Part, Tokens, Tool

_FIELD_OF_ROLE = {"user": "prompt", "assistant": "response", "error": "error"}


class LineMaker:
    """Makes the lines of one graph.

    Args:
        catalog: All nodes.
        redactor: Masks every text, whatever an earlier release has stored of it.
    """

    def __init__(self, catalog: Catalog, redactor: Redactor) -> None:
        self._catalog, self._redactor = catalog, redactor
        self._mask = redactor.text

    def line(self, moment: Moment) -> Line:
        """Return the line of a moment that has not been redacted."""
        meta, caller = self._redactor.value(moment.meta), self._catalog.callers.get(moment.node)
        call = self._call(moment.steps[0]) if moment.steps else _no_call(moment, meta)
        line = Line(
            **{name: getattr(call, name) for name in Call.__struct_fields__},
            breadcrumb_id=meta.get("breadcrumb_id") or f"{moment.node}#{moment.anchor}",
            session_id=moment.node,
            step=moment.anchor,
            kind=meta.get("kind") or ("call" if moment.steps else "note"),
            depth_level=int(meta.get("depth_level", self._catalog.depth_of[moment.node])),
            parent_session_id=caller.start if caller else None,
            prompt=self._mask(moment.prompt),
            prompt_timestamp=clock.iso(moment.asked),
            response=self._mask(moment.response),
            error=self._mask(moment.error) or None,
            tags=meta.get("tags") or [],
            payload=meta.get("payload"),
            tools_called=[self._tool(tool, call.branch or "") for tool in moment.tools],
            files_modified=list(map(self._change, moment.changes)),
            inferred=[step.key for step in moment.steps if step.inferred],
            parts=self._parts(moment),
        )
        if len(moment.steps) > 1:
            line.calls = list(map(self._call, moment.steps))
            line.call_id, line.details, line.token_count = None, {}, _tokens(moment.steps)
            costs = [step.cost for step in moment.steps if step.cost is not None]
            line.cost = dollars(sum(costs)) if costs else None
        return line

    def _call(self, step: Step) -> Call:
        return Call(
            timestamp=clock.iso(step.time) or EPOCH,
            call_id=step.key,
            model_used=step.model,
            token_count=_tokens([step]),
            cost=dollars(step.cost),
            cost_basis=step.basis or None,
            usage="estimated" if step.estimated else "reported",
            branch=self._mask(step.branch) or None,
            details=records.details_of(step),
        )

    def _tool(self, tool: ToolCall, branch_of_line: str) -> Tool:
        said, branch = masked_tool(tool, self._redactor).exchange, self._mask(tool.branch)
        error = None
        if tool.status == FAILED:
            error = said.error or as_text(said.result)[: records.LONGEST_ERROR]
            error = error or records.UNEXPLAINED
        return Tool(
            tool=tool.name,
            key=tool.key,
            id=said.id,
            timestamp=clock.iso(tool.time),
            model=tool.model,
            branch=None if branch == branch_of_line else branch,
            args=said.args,
            result=said.result,
            error=error,
            exit_status=said.exit_status,
            pending=tool.status == PENDING,
            unlogged=tool.unlogged,
            subject=said.subject,
            images=said.images,
            details=records.details_of(tool),
        )

    def _change(self, change: FileChange) -> Change:
        return Change(
            path=self._mask(change.path),
            operation=change.operation,
            tool_key=change.tool,
            timestamp=clock.iso(change.time),
            moved_from=self._mask(change.moved_from),
            edit=change.edit and masking.edit(change.edit, change.path, self._redactor),
        )

    def _parts(self, moment: Moment) -> list[Part]:
        tools = {tool.key: tool for tool in moment.tools}
        parts = []
        for message in moment.messages or _stand_in_messages(moment):
            part = Part(
                role=message.role,
                time=message.time,
                size=message.length,
                images=message.images,
                recorded=bool(message.meta),
            )
            field = _FIELD_OF_ROLE.get(message.role)
            if message.tool:
                if message.tool not in tools:  # a copy of another node's
                    continue
                part.tool = message.tool
                part.size = message.size or len(as_text(tools[message.tool].exchange.args))
            elif field and message.text == getattr(moment, field):
                part.field = field
            else:
                part.text = self._mask(message.text)
            parts.append(part)
        return parts


def _stand_in_messages(moment: Moment) -> list[Message]:
    """Return the messages of a moment that is known only from the index."""
    node, time = moment.node, moment.time
    request = [Message(node, "user", moment.prompt, moment.asked)] if moment.prompt else []
    return request + [Message(node, "function_call", "", time, tool=t.key) for t in moment.tools]


def _no_call(moment: Moment, meta: dict[str, Any]) -> Call:
    return Call(
        timestamp=clock.iso(moment.time) or EPOCH,
        model_used=meta.get("model_used") or "unknown",
        token_count=Tokens(0, 0),
        usage="none",
    )


def _tokens(steps: list[Step]) -> Tokens:
    return Tokens(
        *(sum(getattr(step, name) for step in steps) for name in Tokens.__struct_fields__)
    )
