"""What the readers of line logs share: the loop, the cursor, and the bookkeeping of records."""

import os
import zlib
from collections.abc import Iterable
from typing import IO, Annotated, Any, ClassVar, Generic, TypeVar

import msgspec

from maestro.model import (
    FAILED,
    SUCCEEDED,
    Exchange,
    Facts,
    FileChange,
    Message,
    Node,
    Prompt,
    Step,
    ToolCall,
    as_text,
)
from maestro.sources.formats import lines
from maestro.sources.formats.line_logs import PACKED, sidecar

Row = TypeVar("Row")
State = TypeVar("State", bound=msgspec.Struct)
Count = Annotated[int, msgspec.Meta(ge=0, le=10**11)]

_MAX_NOTICES = 5
_EDGE = 4096  # bytes at each end of what was read that must be unchanged to read on
# What a record of the wrong shape raises on its way through a reader.
MISSHAPEN = (msgspec.DecodeError, ValueError, TypeError, AttributeError, KeyError, RecursionError)


def note(facts: Facts, message: str) -> None:
    """Add a warning about a file, up to a handful."""
    if len(facts.notices) < _MAX_NOTICES and message not in facts.notices:
        facts.notices.append(message)
    elif len(facts.notices) == _MAX_NOTICES and message not in facts.notices:
        facts.notices.append("there are more faults of these kinds")


def touch(node: Node, time: int) -> None:
    """Widen a node's span to take in a time."""
    if time > node.ended:
        node.ended = time
    if time and not node.started:
        node.started = time


def text_of(content: Any) -> str:
    """Return the text in a string, a part or a list of parts."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        image = "image" in str(content.get("type")) or "inlineData" in content
        return "[image]" if image else text_of(content.get("text"))
    return content if isinstance(content, str) else ""


class LineReader(Generic[Row, State]):
    """Reads a log of JSON lines into facts, and can go on later from where it stopped.

    Args:
        path: The log.
        facts: What was read from it before, or empty facts.
        text: Whether to read messages, arguments, results and diffs too.
    """

    source: ClassVar[str]
    decoder: ClassVar[msgspec.json.Decoder[Any]]
    state_type: type[State]
    known: ClassVar[frozenset[str]] = frozenset()  # types whose damage is worth a warning

    def __init__(self, path: str, facts: Facts, text: bool = False) -> None:
        self.path, self.facts, self.text = path, facts, text
        self.state: State = (
            msgspec.msgpack.decode(facts.state, type=self.state_type)
            if facts.state
            else self.state_type()
        )

    def feed(self, row: Row, position: int) -> None:
        """Take in one record."""
        raise NotImplementedError

    @staticmethod
    def is_record(value: dict[str, Any]) -> bool:
        """Tell a whole record from an object inside a torn one."""
        raise NotImplementedError

    def finish(self) -> None:
        """Tidy up after the last record that there is for now."""

    def read(self, stop: int | None = None) -> Facts:
        """Read from the facts' offset to the end, or at least through record ``stop``."""
        try:
            with lines.opened(self.path) as file:
                if self.path.endswith(PACKED):
                    self.facts.offset = self.facts.records = 0
                    self.read_from(file, None)
                else:
                    file.seek(self.facts.offset)
                    self.read_from(file, stop)
                    self.facts.checksum = checksum(file, self.facts.offset)
        except lines.Unreadable as error:
            note(self.facts, str(error))
        self.finish()
        self.facts.state = msgspec.msgpack.encode(self.state)
        return self.facts

    def read_from(self, file: IO[bytes], stop: int | None) -> None:
        """Feed each record of an open file. An unfinished last line is left for next time."""
        facts = self.facts
        for block, start, end in lines.runs(file, not self.path.endswith(PACKED)):
            facts.marks.append((facts.records, facts.offset))
            if block is None:
                self.skip(f"is longer than {lines.MAX_LINE >> 20} MB")
            elif lines.may_be_too_deep(block, start, end) or not self._feed_all(
                memoryview(block)[start:end]
            ):
                if not all(map(self._read_line, lines.split(block, start, end))):
                    return
                end = start
            facts.offset += end - start
            if stop is not None and facts.records >= stop:
                return

    def _feed_all(self, data: bytes | memoryview) -> bool:
        """Feed the records in some lines, if all of them decode as they stand."""
        try:
            rows = self.decoder.decode_lines(data)
        except MISSHAPEN:
            return False
        feed = self.feed
        for position, row in enumerate(rows, self.facts.records + 1):
            try:
                feed(row, position)
            except MISSHAPEN as error:
                note(self.facts, f"record {position} was skipped: {_shape(error)}")
        self.facts.records += len(rows)
        return True

    def _read_line(self, line: bytes) -> bool:
        if lines.too_deep(line):
            self.skip(f"nests more than {lines.MAX_DEPTH} deep")
        elif not self._feed_all(line) and not self._recover(line):
            return False
        self.facts.offset += len(line)
        return True

    def skip(self, why: str) -> None:
        """Warn that the line at the offset was left out."""
        note(self.facts, f"the line at byte {self.facts.offset} {why} and was skipped")

    def _recover(self, line: bytes) -> bool:
        """Feed the whole records of a damaged line. False if it may still be being written."""
        records, lost = lines.salvage(line, self.is_record)
        if lost and not line.endswith(b"\n"):
            return False
        for record in records:
            if not self._feed_all(record):
                self.facts.records += 1
                if (kind := str((lines.loads(record) or {}).get("type"))) in self.known:
                    self.skip("has a field of the wrong type")
                else:
                    self.unknown(kind)
        if lost and records:
            where = f"the line at byte {self.facts.offset}"
            note(self.facts, f"{where} is damaged; its whole records were read")
        elif lost:
            self.skip("is damaged")
        return True

    def unknown(self, kind: str) -> None:
        """Count a record whose type this reader does not know."""
        if kind[:60] in self.facts.unknown or len(self.facts.unknown) < 50:
            self.facts.unknown[kind[:60]] = self.facts.unknown.get(kind[:60], 0) + 1

    def node(self, id_: str, **fields: Any) -> Node:
        """Return the node with this id, adding it if it is new."""
        node = self.facts.nodes.get(id_)
        if node is None:
            node = self.facts.nodes[id_] = Node(id_, self.source, **fields)
        elif node.absent and not fields.get("absent"):
            node.absent = False
        return node

    def apply_sidecar(self, node: Node) -> dict[str, Any]:
        """Describe a sub-agent from its ``.meta.json``, which Claude and Qwen write alike."""
        meta = lines.load_file(sidecar(self.path))
        node.label = as_text(meta.get("description")) or node.label
        node.agent = as_text(meta.get("agentType")) or node.agent
        node.via = as_text(meta.get("toolUseId")) or node.via
        if meta.get("parentAgentId"):
            node.parent = f"{node.id.partition(':')[0]}:{meta['parentAgentId']}"
        return meta

    def add_step(self, step: Step) -> None:
        """Add a call. Of two sightings in one file, the larger usage is the final one."""
        known = self.facts.steps.setdefault(step.key, step)
        if known is not step:
            known.complete(step)

    def say(
        self, node: str, role: str, text: str, time: int, step: str = "", tool: str = ""
    ) -> None:
        """Add to the transcript, if one is being read."""
        if self.text and (text or tool):
            self.facts.messages.append(Message(node, role, text, time, step, tool))

    def prompt(self, node: str, text: str, time: int, position: int) -> None:
        """Add a request."""
        self.facts.prompts.append(Prompt(node, time, position, text))
        self.say(node, "user", text, time)

    def describe(self, tool: ToolCall, id_: str, args: Any, step: str) -> None:
        """Add what only a reading with text keeps of a tool call."""
        if self.text:
            tool.text = Exchange(id_, step, args)
            self.say(tool.node, "function_call", "", tool.time, step, tool.key)

    def answer(
        self, tool: ToolCall, outcome: tuple[bool, int | None, Any], time: int, position: int
    ) -> None:
        """Pair a call with its outcome: whether it failed, its exit status and its result."""
        tool.status, tool.result_position = FAILED if outcome[0] else SUCCEEDED, position
        if self.text:
            _, tool.text.exit_status, tool.text.result = outcome
            self.say(tool.node, "function_call_output", "", time, tool.text.step, tool.key)

    def changed(self, tool: ToolCall, changes: Iterable[FileChange], time: int, at: int) -> None:
        """Add the edits of a tool call that succeeded."""
        for change in changes:
            change.tool, change.node, change.time = tool.key, tool.node, time
            change.start, change.position = tool.position, at
            change.edit = change.edit if self.text else None
            self.facts.changes.append(change)


def _shape(error: Exception) -> str:
    told = str(error)[:100] if isinstance(error, msgspec.DecodeError) else ""
    return f"it has an unexpected shape ({told})" if told else "it has an unexpected shape"


def checksum(file: IO[bytes], offset: int) -> int:
    """Sum the two ends of what has been read."""
    file.seek(0)
    head = file.read(min(offset, _EDGE))
    file.seek(max(offset - _EDGE, 0))
    return zlib.crc32(file.read(min(offset, _EDGE)), zlib.crc32(head))


def only_grew(path: str, facts: Facts) -> bool:
    """Tell whether a log has only been added to since these facts were read."""
    if path.endswith((*PACKED, ".json")) or os.path.getsize(path) <= facts.offset:
        return False
    with open(path, "rb") as file:
        return checksum(file, facts.offset) == facts.checksum
