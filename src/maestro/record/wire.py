"""Requests and responses of the OpenAI and Anthropic APIs, as plain data."""

import json
from dataclasses import dataclass, field
from typing import Any

from maestro.model import as_text

_CALL_TYPES = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call", "custom_tool_call")


@dataclass
class Said:
    """What one message or response holds. Tool entries have ``id``, and results ``result``."""

    role: str = "assistant"
    text: str = ""
    tools: list[dict[str, Any]] = field(default_factory=list)
    results: list[dict[str, Any]] = field(default_factory=list)
    counts: dict[str, int] | None = None
    model: str | None = None
    id: str | None = None
    time: Any = None


def is_response(value: Any) -> bool:
    """Tell whether plain data is shaped like a model's response."""
    if isinstance(value, list):
        return bool(value) and all(isinstance(b, dict) and "type" in b for b in value)
    if not isinstance(value, dict):
        return False
    lists = (
        isinstance(value.get(key), list)
        for key in ("choices", "content", "tool_calls", "tools_called")
    )
    return any(lists) or value.get("role") == "assistant" or isinstance(value.get("usage"), dict)


def read(message: Any) -> Said:
    """Read a message, a response, a list of blocks or one item of the Responses API."""
    if not isinstance(message, dict):
        message = {"role": "user" if isinstance(message, str) else "assistant", "content": message}
    said = Said(str(message.get("role") or "assistant"), counts=counts(message.get("usage")))
    said.model, said.time = (
        message.get("model"),
        message.get("timestamp", message.get("created_at")),
    )
    said.id = message.get("id") if said.counts or said.model else None
    if message.get("role") in ("tool", "function"):
        id_ = message.get("tool_call_id") or message.get("name")
        said.results.append({"id": id_, "result": _text(message.get("content")), "error": None})
    elif "role" not in message and str(message.get("type")).endswith(("_call", "_output")):
        _block(said, message)
    else:
        _body(said, message)
    if said.results and not said.text and not said.tools:
        said.role = "tool"
    return said


def _body(said: Said, message: dict[str, Any]) -> None:
    for choice in message.get("choices") or ():
        _body(said, choice.get("message") or choice.get("delta") or choice)
    names = ("content", "output", "text", "response", "refusal")
    content = next((message[name] for name in names if message.get(name)), None)
    for block in content if isinstance(content, list) else [content]:
        _block(said, block)
    calls = message.get("tool_calls") or message.get("tools_called") or ()
    for call in [*calls, *filter(None, [message.get("function_call")])]:
        said.tools.append(_call(call))


def _block(said: Said, block: Any) -> None:
    kind = str(block.get("type")) if isinstance(block, dict) else "text"
    if kind in _CALL_TYPES or kind.endswith("_call"):
        said.tools.append(_call(block))
    elif kind.endswith(("tool_result", "_call_output")):
        result = _text(block.get("content", block.get("output")))
        id_ = block.get("tool_use_id") or block.get("call_id")
        error = (result or "failed") if block.get("is_error") else None
        said.results.append({"id": id_, "result": result, "error": error})
    elif kind == "message":
        _body(said, block)
    elif kind not in ("thinking", "redacted_thinking", "reasoning") and (text := _text(block)):
        said.text += "\n" * bool(said.text) + text


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, dict) and "type" in content:
        return as_text(content.get("text", content.get("refusal", f"[{content['type']}]")))
    return as_text(content)


def _call(call: dict[str, Any]) -> dict[str, Any]:
    inner = call.get("function") or call.get("custom") or call
    names = ("arguments", "input", "args", "action")
    args: Any = next((inner[name] for name in names if inner.get(name) is not None), {})
    if isinstance(args, str) and args.lstrip().startswith("{"):
        try:  # noqa: SIM105
            args = json.loads(args)
        except (ValueError, RecursionError):
            pass
    name = inner.get("name") or call.get("tool") or str(call.get("type")).removesuffix("_call")
    entry = {"tool": name, "args": args, "result": call.get("result"), "error": call.get("error")}
    return entry | {"id": call.get("call_id") or call.get("id")}


def counts(usage: Any) -> dict[str, int] | None:
    """Turn a provider's usage into disjoint counts. OpenAI's input includes the cache."""
    if not isinstance(usage, dict):
        return None

    def number(source: Any, *names: str) -> int:
        values = (source.get(name) for name in names) if isinstance(source, dict) else ()
        return next((value for value in values if isinstance(value, int) and value > 0), 0)

    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
    read_, written = number(details, "cached_tokens"), number(details, "cache_write_tokens")
    found = {
        "input": max(number(usage, "input_tokens", "prompt_tokens", "input") - read_ - written, 0),
        "output": number(usage, "output_tokens", "completion_tokens", "output"),
        "cache_read": read_ or number(usage, "cache_read_input_tokens"),
        "cache_write": written or number(usage, "cache_creation_input_tokens"),
    }
    if hour := number(usage.get("cache_creation"), "ephemeral_1h_input_tokens"):
        found["cache_write_1h"] = hour
    return found if any(found.values()) else None
