"""Putting a streamed response back together from its events, however far the stream got."""

import json
from collections.abc import Iterable, Iterator
from typing import Any


def events(data: bytes) -> Iterator[dict[str, Any]]:
    """Yield the JSON of each whole server-sent event."""
    for line in data.splitlines():
        if line.startswith(b"data:"):
            try:
                event = json.loads(line[5:])
            except ValueError:
                continue
            if isinstance(event, dict):
                yield event


def is_event(value: Any) -> bool:
    """Tell whether plain data is an event of one of the three APIs."""
    kinds = ("message_", "content_block_", "response.")
    return isinstance(value, dict) and (
        "choices" in value or str(value.get("type")).startswith(kinds)
    )


def assemble(stream: Iterable[dict[str, Any]]) -> tuple[dict[str, Any], bool]:
    """Return the response so far, and whether its usage is the final one."""
    response: dict[str, Any] = {}
    blocks: dict[Any, dict[str, Any]] = {}
    final = False
    for event in stream:
        kind = str(event.get("type"))
        if event.get("error") or kind == "error":
            response["error"] = event.get("error") or event
        elif "choices" in event:
            response |= {k: event[k] for k in ("id", "model", "usage") if event.get(k)}
            final = final or bool(event.get("usage"))
            _chat(event["choices"] or (), blocks)
        elif kind.startswith("response."):
            response |= event.get("response") or {}
            final = final or bool(response.get("usage"))
            _responses(kind, event, blocks)
        else:
            final = _messages(kind, event, response, blocks) or final
    if not response.get("output"):
        response["content"] = list(map(_joined, blocks.values()))
    return response, final


def _add(block: dict[str, Any], name: str, piece: Any) -> None:
    if piece:
        block.setdefault("pieces", {}).setdefault(name, []).append(str(piece))


def _joined(block: dict[str, Any]) -> dict[str, Any]:
    return block | {name: "".join(parts) for name, parts in block.get("pieces", {}).items()}


def _chat(choices: Iterable[dict[str, Any]], blocks: dict[Any, dict[str, Any]]) -> None:
    for choice in choices:
        delta, index = choice.get("delta") or {}, choice.get("index")
        if text := delta.get("content") or delta.get("refusal"):
            _add(blocks.setdefault(index, {"type": "text"}), "text", text)
        for call in delta.get("tool_calls") or ():
            block = blocks.setdefault((index, call.get("index")), {"type": "function_call"})
            block["id"] = call.get("id") or block.get("id")
            for name in ("name", "arguments"):
                _add(block, name, (call.get("function") or {}).get(name))


def _responses(kind: str, event: dict[str, Any], blocks: dict[Any, dict[str, Any]]) -> None:
    if kind == "response.output_item.done":
        blocks[event.get("output_index")] = event.get("item") or {}
    elif kind == "response.output_text.delta":
        _add(
            blocks.setdefault(event.get("output_index"), {"type": "text"}),
            "text",
            event.get("delta"),
        )


def _messages(
    kind: str, event: dict[str, Any], response: dict[str, Any], blocks: dict[Any, dict[str, Any]]
) -> bool:
    if kind == "message_start":
        response |= event.get("message") or {}
    elif kind == "content_block_start":
        block = blocks[event.get("index")] = dict(event.get("content_block") or {})
        _add(block, "text", block.get("text"))
    elif kind == "content_block_delta":
        block, delta = (
            blocks.setdefault(event.get("index"), {"type": "text"}),
            event.get("delta") or {},
        )
        _add(block, "text", delta.get("text"))
        _add(block, "input", delta.get("partial_json"))
    elif kind == "message_delta" and event.get("usage"):
        later = {name: value for name, value in event["usage"].items() if value is not None}
        response["usage"] = (response.get("usage") or {}) | later
        return True
    return False
