"""What this process remembers between captured calls: history already stored, and open tool calls."""

import contextlib
from typing import Any

from maestro.record.scope import Place

_MOST = 50_000
_seen: dict[int, None] = {}
_asked: dict[tuple[Place, str], dict[str, Any]] = {}


def _trim(table: dict[Any, Any], most: int) -> None:
    with contextlib.suppress(KeyError, RuntimeError):  # another thread is doing the same
        while len(table) > most:
            del table[next(iter(table))]


def is_new(place: Place, *content: str) -> bool:
    """Tell whether a piece of history comes up in a session for the first time."""
    key = hash((place, content))
    if key in _seen:
        return False
    _seen[key] = None
    _trim(_seen, _MOST)
    return True


def expect(place: Place, tools: list[dict[str, Any]]) -> None:
    """Remember the tool calls that a response asked for."""
    _asked.update({(place, str(tool["id"])): dict(tool) for tool in tools if tool.get("pending")})
    _trim(_asked, 1000)


def claim(place: Place, name: str, args: Any) -> str | None:
    """Return the id of an open call to a tool, preferring one with these arguments."""
    open_ = [t for (where, _), t in list(_asked.items()) if where == place and t["tool"] == name]
    open_ = [tool for tool in open_ if not tool.get("claimed")]
    tool = next((t for t in open_ if t["args"] == args), open_[0] if open_ else None)
    if tool is None:
        return None
    tool["claimed"] = True
    return str(tool["id"])


def answered(place: Place, id_: str) -> dict[str, Any] | None:
    """Close an open tool call, and return it."""
    return _asked.pop((place, id_), None)
