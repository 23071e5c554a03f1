"""A log's messages, grouped into the steps that people see."""

from collections import defaultdict
from typing import Any

from msgspec import Struct, structs

from maestro import redact
from maestro.graph.catalog import handle
from maestro.model import Facts, FileChange, Message, Step, ToolCall
from maestro.sources import masking

_FROM_THE_MODEL = ("assistant", "thinking", "function_call", "mcp_call")


class Moment(Struct):
    """One step of a transcript: what was asked, what came back, and what that did."""

    node: str
    key: str = ""
    time: int = 0
    prompt: str = ""
    asked: int = 0  # when the prompt was made
    response: str = ""
    thinking: str = ""
    notes: list[str] = []  # what the agent's harness put in, summaries included
    error: str = ""
    steps: list[Step] = []  # the model calls behind it: nearly always one or none
    tools: list[ToolCall] = []
    changes: list[FileChange] = []
    meta: dict[str, Any] = {}  # a breadcrumb's own fields
    recap: str = ""  # what the agent wrote afterwards for a person who was away
    messages: list[Message] = []  # what it was made of; a redacted moment has none

    def answers_to(self, step: str) -> bool:
        """Tell whether this is the step with some short name."""
        keys = [self.anchor, *(call.key for call in self.steps), *(tool.key for tool in self.tools)]
        if self.prompt:
            keys.append(f"at-{self.asked}")  # its anchor until the request was answered
        return step in keys or step in map(handle, keys)

    @property
    def anchor(self) -> str:
        """Return a name for it that does not change as its session grows."""
        if self.key:
            return self.key
        if self.tools:
            return self.tools[0].key
        return f"at-{self.asked or self.time}"


def group(facts: Facts) -> dict[str, list[Moment]]:
    """Group a file's messages into the moments of each node that it holds."""
    grouping = _Grouping(facts)
    for message in facts.messages:
        if moment := grouping.place(message):
            moment.messages.append(message)
    return grouping.moments


class _Grouping:
    def __init__(self, facts: Facts) -> None:
        self.moments: dict[str, list[Moment]] = defaultdict(list)
        self._tools = facts.tools
        self._by_step: dict[tuple[str, str], Moment] = {}
        self._unanswered: dict[str, Moment] = {}  # a prompt or notes that no response has followed
        self._changes: dict[str, list[FileChange]] = defaultdict(list)
        for change in facts.changes:
            self._changes[change.tool].append(change)

    def place(self, message: Message) -> Moment | None:
        """Add a message to its moment and return that, or None if no moment shows it."""
        role = message.role
        if role in _FROM_THE_MODEL or (role == "meta" and message.step):
            return self._response(message)
        if role == "user" and message.length:
            return self._prompt(message)
        if role in ("system", "summary"):
            moment = self._unanswered.get(message.node) or self._start(message)
            self._unanswered[message.node] = moment
            moment.notes.append(message.text)
            return moment
        if role == "error":
            moment = self._answer(message)
            moment.error = message.text
            return moment
        if role == "recap" and (earlier := self.moments.get(message.node)):
            earlier[-1].recap = message.text
            return earlier[-1]
        return None

    def _start(self, message: Message) -> Moment:
        moment = Moment(message.node, time=message.time)
        self.moments[message.node].append(moment)
        return moment

    def _answer(self, message: Message) -> Moment:
        return self._unanswered.pop(message.node, None) or self._start(message)

    def _prompt(self, message: Message) -> Moment:
        moment = self._unanswered.get(message.node)
        if moment is None or moment.prompt:
            moment = self._unanswered[message.node] = self._start(message)
        moment.prompt, moment.asked = message.text, message.time
        self._by_step.pop((message.node, ""), None)  # a response with no key ends at a request
        return moment

    def _response(self, message: Message) -> Moment:
        moment = self._by_step.get((message.node, message.step))
        if moment is None:
            moment = self._by_step[message.node, message.step] = self._answer(message)
            moment.key, moment.time = message.step, message.time
            for observed in (False, True):
                key = FileChange.key_for_step(moment.key, observed)
                moment.changes += self._changes.get(key, ())
        if message.tool and message.tool in self._tools:
            moment.tools.append(self._tools[message.tool])
            moment.changes += self._changes.get(message.tool, ())
        elif message.role == "thinking":
            moment.thinking = _paragraphs(moment.thinking, message.text)
        elif message.role == "assistant":
            moment.response = _paragraphs(moment.response, message.text)
            moment.meta = message.meta or moment.meta
            moment.error = moment.meta.get("error") or moment.error
        return moment


def _paragraphs(first: str, second: str) -> str:
    return f"{first}\n\n{second}" if first else second


def masked(moment: Moment, redactor: redact.Redactor) -> Moment:
    """Return a moment fit to be shown."""
    mask = redactor.text
    return structs.replace(
        moment,
        prompt=mask(moment.prompt),
        response=mask(moment.response),
        thinking=mask(moment.thinking),
        notes=list(map(mask, moment.notes)),
        error=mask(moment.error),
        tools=[masked_tool(tool, redactor) for tool in moment.tools],
        changes=[_masked_change(change, redactor) for change in moment.changes],
        meta=redactor.value(moment.meta),
        recap=mask(moment.recap),
        messages=[],
    )


def masked_tool(tool: ToolCall, redactor: redact.Redactor) -> ToolCall:
    """Return a tool call fit to be shown."""
    return structs.replace(tool, text=masking.exchange(tool.exchange, redactor))


def _masked_change(change: FileChange, redactor: redact.Redactor) -> FileChange:
    return structs.replace(
        change,
        path=redactor.text(change.path),
        moved_from=change.moved_from and redactor.text(change.moved_from),
        edit=change.edit and masking.edit(change.edit, change.path, redactor),
    )
