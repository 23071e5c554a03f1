"""The grammar of Scout-AI's chat files, as version 1.2.6 reads them. All of it takes linear time."""

import re
from typing import Any

BLANK = " \t\n\v\f\r\0"  # what Ruby's strip removes
USAGE_KEYS = ("pt", "ct", "tt", "cct", "cwt", "rt")

_HEADER = re.compile(r"([a-z0-9_]++):")
_OPENING = re.compile(r"<(\w++)(?:\s[^>]*+)?>", re.ASCII)
_CLOSING = re.compile(r"</(\w++)>", re.ASCII)
_COMMAND = re.compile(r"\S*?:-- ", re.ASCII)
_KEY = re.compile(r"(?<![^\s=])([^\s=]++)=", re.ASCII)
_BOUNDARY = re.compile(r"(?<!\s)(?:\s++[^\s=]++=|\s*+\Z)", re.ASCII)
_QUOTE_OR_ESCAPE = re.compile(r'\\.|"', re.DOTALL)
_NUMBER = re.compile(r"-?\d{1,300}(\.\d+)?", re.ASCII)


def decode(data: bytes) -> str:
    """Decode a chat. One bad byte makes Scout-AI drop every byte that is not ASCII."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("ascii", "ignore")


class Parser:
    """Splits a chat into roles and contents.

    Scout-AI's writer does not close a fence, bracket or tag that a reply leaves open, so its reader
    swallows the metas that follow. With ``repair``, such a meta ends the block.

    Attributes:
        messages: The result.
        swallowed: How many lines inside blocks look like metas.
        repaired: How many of them were taken as metas.
    """

    def __init__(self, text: str, repair: bool = False) -> None:
        self.messages: list[tuple[str, str]] = []
        self.swallowed = self.repaired = 0
        self._role, self._mode, self._buffer, self._tags = "user", "", list[str](), list[str]()
        self._text, self._closed = text, set(_CLOSING.findall(text)) if "</" in text else set()
        self._last: dict[str, int] = {}
        self._running, offset = 0, 0
        for line in text.rstrip("\n").split("\n") if text.strip("\n") else ():
            offset += len(line) + 1
            if line.startswith("meta: "):
                self._weigh(line, offset, repair)
            self._line(line)
        if self._buffer:
            self.messages.append((self._role, "\n".join(self._buffer).strip(BLANK)))

    def _weigh(self, line: str, offset: int, repair: bool) -> None:
        """Take a meta in a block as real if the block never ends or the running total needs it."""
        self.swallowed += bool(self._mode)
        if not repair:
            return
        meta = parse_meta(line[6:])
        if self._mode and meta.keys() & {"job", *USAGE_KEYS}:
            closer = {"fence": "```", "bracket": "]]"}.get(self._mode) or f"</{self._tags[0]}>"
            if closer not in self._last:
                self._last[closer] = self._text.rfind(closer)
            continues = self._running and meta.get("tt_c") == self._running + integer(
                meta.get("tt")
            )
            if continues or self._last[closer] < offset:
                self._mode, self._tags, self.repaired = "", [], self.repaired + 1
        if not self._mode:
            self._running = integer(meta.get("tt_c")) or self._running

    def _line(self, line: str) -> None:
        trimmed, mode = line.strip(BLANK), self._mode
        if trimmed.startswith("```"):
            if mode in ("", "fence"):
                self._mode = "" if mode else "fence"
                self._buffer.append(line)
        elif (mode or "[[" in trimmed or " {{{" in trimmed) and self._bracket(line, trimmed):
            pass
        elif mode:
            self._buffer.append(line)
            if mode == "tag" and (tag := _CLOSING.search(line)) and tag[1] == self._tags[-1]:
                self._tags.pop()
                self._mode = "tag" if self._tags else ""
        elif header := _HEADER.match(line):
            self._header(header[1], line[header.end() :].strip(BLANK))
        else:
            if self._closed and (tag := _OPENING.match(trimmed)) and tag[1] in self._closed:
                self._tags.append(tag[1])
                self._mode = "tag"
            self._buffer.append(line[1:] if line[:1] == "\\" and _HEADER.match(line, 1) else line)

    def _bracket(self, line: str, trimmed: str) -> bool:
        inside = self._mode == "bracket"
        command = _COMMAND.match(trimmed) if " {{{" in trimmed else None
        if inside and trimmed.endswith("]]"):
            line, self._mode = line.replace("]]", "", 1), ""
        elif trimmed.startswith("[["):
            line, self._mode = line.replace("[[", "", 1), "bracket"
        elif command and (end := trimmed.rfind(" {{{")) >= command.end():
            if line[0] not in BLANK:
                line = f'<cmd_output cmd="{trimmed[command.end() : end]}">'
            self._mode = "bracket"
        elif inside and " }}}" in trimmed.partition(":--")[2]:
            line, self._mode = "</cmd_output>" if " }}}" in line.partition(":-- ")[2] else line, ""
        else:
            return False
        if line.strip(BLANK):
            self._buffer.append(line)
        return True

    def _header(self, name: str, rest: str) -> None:
        content = "\n".join(self._buffer).strip(BLANK)
        if content or not self.messages:
            self.messages.append((self._role, content))
        self._buffer = []
        if not rest:
            self._role = name
            return
        self.messages.append((name, rest))
        if name in ("agent", "previous_response_id"):
            self._role = "user"


def parse_meta(content: str) -> dict[str, Any]:
    """Read the ``key=value`` pairs of a meta."""
    found: dict[str, Any] = {}
    at, may_close = 0, True
    while key := _KEY.search(content, at):
        start, end = key.end(), -1
        if may_close and content.startswith('"', start):
            marks = _QUOTE_OR_ESCAPE.finditer(content, start + 1)
            closing = (m.end() for m in marks if m[0] == '"' and _BOUNDARY.match(content, m.end()))
            may_close = (
                end := next(closing, -1)
            ) >= 0  # if none closes this value, none closes a later one
        if end < 0:
            end = (
                boundary.start() if (boundary := _BOUNDARY.search(content, start)) else len(content)
            )
        value, at = content[start:end], end
        if len(value) > 1 and value[0] == value[-1] == '"':
            value = re.sub(r"\\(.)", r"\1", value[1:-1], flags=re.DOTALL)
        number = _NUMBER.fullmatch(value)
        found[key[1]] = (float if number[1] else int)(value) if number else value
    return found


def integer(value: Any) -> int:
    """Convert as Ruby's ``to_i`` does: truncate a number, and take a string's leading digits."""
    if isinstance(value, int | float):
        return int(value)
    digits = re.match(r"\s*([-+]?\d{1,18})", value) if isinstance(value, str) else None
    return int(digits[1]) if digits else 0
