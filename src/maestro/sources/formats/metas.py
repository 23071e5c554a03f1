"""The text of a ``meta`` message, wherever it is kept: ``key=value`` pairs, read in linear time."""

import re
from typing import Any

_KEY = re.compile(r"(?<![^\s=])([^\s=]++)=", re.ASCII)
_BOUNDARY = re.compile(r"(?<!\s)(?:\s++[^\s=]++=|\s*+\Z)", re.ASCII)
_QUOTE_OR_ESCAPE = re.compile(r'\\.|"', re.DOTALL)
_NUMBER = re.compile(r"-?\d{1,300}(\.\d+)?", re.ASCII)


def parse_meta(content: str) -> dict[str, Any]:
    """Read the ``key=value`` pairs of a meta."""
    found: dict[str, Any] = {}
    at, may_close = 0, True
    while key := _KEY.search(content, at):
        start, end = key.end(), None
        if may_close and content.startswith('"', start):
            end = _end_of_quoted(content, start)
            may_close = end is not None  # if no quote closes this value, none closes a later one
        if end is None:
            boundary = _BOUNDARY.search(content, start)
            end = boundary.start() if boundary else len(content)
        found[key[1]] = _value(content[start:end])
        at = end
    return found


def _end_of_quoted(content: str, start: int) -> int | None:
    for mark in _QUOTE_OR_ESCAPE.finditer(content, start + 1):
        if mark[0] == '"' and _BOUNDARY.match(content, mark.end()):
            return mark.end()
    return None


def _value(text: str) -> str | int | float:
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = re.sub(r"\\(.)", r"\1", text[1:-1], flags=re.DOTALL)
    if not _NUMBER.fullmatch(text):
        return text
    return float(text) if "." in text else int(text)
