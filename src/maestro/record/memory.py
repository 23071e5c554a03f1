"""What this process remembers between captured calls: history already stored, and open tool calls."""

import contextlib
from typing import Any

from maestro.record.scope import Place

_MOST_SEEN = 50_000
_MOST_OPEN = 1000
_seen: dict[int, None] = {}
_open_calls: dict[tuple[Place, str], dict[str, Any]] = {}
_refusals: dict[int, int] = {}


def is_new(place: Place | None, *content: str) -> bool:
    """Tell whether something comes up for the first time in a session, or with None at all."""
    key = hash((place, content))
    if key in _seen:
        return False
    _seen[key] = None
    _drop_oldest(_seen, _MOST_SEEN)
    return True


def expect(place: Place, tools: list[dict[str, Any]]) -> None:
    """Remember the tool calls that a response asked for."""
    for tool in tools:
        if tool.get("pending"):
            _open_calls[place, str(tool["id"])] = dict(tool)
    _drop_oldest(_open_calls, _MOST_OPEN)


def claim(place: Place, name: str, args: Any) -> str | None:
    """Return the id of an open call to a tool, preferring one with these arguments."""
    candidates = [
        call
        for (where, _), call in list(_open_calls.items())
        if where == place and call["tool"] == name and not call.get("claimed")
    ]
    if not candidates:
        return None
    chosen = next((call for call in candidates if call["args"] == args), candidates[0])
    chosen["claimed"] = True
    return str(chosen["id"])


def answered(place: Place, id_: str) -> dict[str, Any] | None:
    """Close an open tool call, and return it."""
    return _open_calls.pop((place, id_), None)


def note_refusal(place: Place, request: bytes) -> None:
    """Remember that a request failed, in case it is tried again."""
    key = hash((place, request))
    _refusals[key] = _refusals.get(key, 0) + 1
    _drop_oldest(_refusals, _MOST_OPEN)


def forget_refusals(place: Place, request: bytes) -> int:
    """Return how often a request failed before it got through."""
    return _refusals.pop(hash((place, request)), 0) if _refusals else 0


def _drop_oldest(table: dict[Any, Any], most: int) -> None:
    with contextlib.suppress(KeyError, RuntimeError):  # another thread is doing the same
        while len(table) > most:
            del table[next(iter(table))]
