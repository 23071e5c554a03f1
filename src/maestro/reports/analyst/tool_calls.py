"""The tool calls behind a target, each paired with its output."""

from collections import Counter

from msgspec import Struct

from maestro.graph.messages import Corpus, Sheet
from maestro.graph.tool_gist import error_of, gist
from maestro.model import FAILED, PENDING, Report, ToolCall

_LONGEST_GIST = 300
_LONGEST_EXCEPTION = 1200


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


class Outcomes(Struct):
    """How all the tool calls ended. An ``unanswered`` one has no output."""

    calls: int
    successes: int
    failures: int
    unanswered: int


class ChatToolCalls(Report):
    """Every distinct tool call behind a target."""

    calls: list[PairedCall]
    by_tool: dict[str, ToolCount]
    summary: Outcomes


def paired_calls(corpus: Corpus) -> dict[str, PairedCall]:
    """Return each distinct tool call by its key."""
    return {
        tool.key: _paired(sheet, tool, position, output_position)
        for sheet, tool, position, output_position in corpus.tool_calls()
    }


def _paired(sheet: Sheet, tool: ToolCall, position: int, output_position: int | None) -> PairedCall:
    exchange = tool.exchange
    only_exited = exchange.exit_status and not exchange.error
    exception = None if only_exited else error_of(tool)
    return PairedCall(
        id=exchange.id or tool.key,
        tool=tool.name,
        file=sheet.file,
        node=tool.node,
        position=position,
        output_position=output_position,
        success=None if tool.status == PENDING else tool.status != FAILED,
        exception=exception and exception[:_LONGEST_EXCEPTION],
        exit_status=exchange.exit_status,
        about=gist(exchange.args)[:_LONGEST_GIST],
    )


def chat_tool_calls(corpus: Corpus) -> ChatToolCalls:
    """Pair each tool call with its output."""
    calls = list(paired_calls(corpus).values())
    uses = Counter(call.tool for call in calls)
    failures = Counter(call.tool for call in calls if call.success is False)
    outcomes = Counter(call.success for call in calls)
    return ChatToolCalls(
        calls=calls,
        by_tool={tool: ToolCount(count, failures[tool]) for tool, count in uses.most_common()},
        summary=Outcomes(
            calls=len(calls),
            successes=outcomes[True],
            failures=outcomes[False],
            unanswered=outcomes[None],
        ),
        warnings=corpus.warnings(),
    )
