"""Cutting a report into pages that fit a model's context."""

from typing import Any

import msgspec

BUDGET = 20_000  # characters a page, about 6,000 tokens
LONGEST_TEXT = 4_000
_LONGEST_LIST = 40  # inside one item


def page(report: object, offset: int = 0) -> dict[str, Any]:
    """Return a report with only the list items that fit, counting through its lists in order.

    ``next_offset`` is where the next page starts, or None on the last.
    """
    data: dict[str, Any] = msgspec.to_builtins(report)
    lists = {name: value for name, value in data.items() if isinstance(value, list)}
    result: dict[str, Any] = {
        name: [] if name in lists else _shorten(value) for name, value in data.items()
    }
    items = [(name, item) for name, value in lists.items() for item in value]
    room, end = BUDGET - len(msgspec.json.encode(result)), max(offset, 0)
    for name, whole in items[end:]:
        item = _shorten(whole)
        room -= len(msgspec.json.encode(item)) + 1
        if room < 0 and end > offset:
            break
        result[name].append(item)
        end += 1
    counts = {name: len(value) for name, value in lists.items()}
    return result | {"counts": counts, "next_offset": end if end < len(items) else None}


def _shorten(value: Any) -> Any:
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        return f"{value[:LONGEST_TEXT]}… [{len(value) - LONGEST_TEXT} more characters]"
    if isinstance(value, list):
        more = [f"[{len(value) - _LONGEST_LIST} more]"] * (len(value) > _LONGEST_LIST)
        return [*map(_shorten, value[:_LONGEST_LIST]), *more]
    if isinstance(value, dict):
        return {key: _shorten(item) for key, item in list(value.items())[: 5 * _LONGEST_LIST]}
    return value
