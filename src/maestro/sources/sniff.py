"""Telling a log's format from its first records."""

import re
from typing import Any

from maestro.sources import lines


def agent_of(path: str) -> str | None:
    """Return the coding agent that wrote a file, if one did."""
    try:
        with lines.opened(path) as file:
            head = file.read(4 * lines.CHUNK)
    except (OSError, lines.Unreadable):
        return None
    return _agent(head)


def is_zip(path: str) -> bool:
    """Tell whether a file is named like a zip, or begins like one."""
    with open(path, "rb") as file:
        return path.lower().endswith(".zip") or file.read(4) == b"PK\x03\x04"


def is_chat(path: str) -> bool:
    """Tell whether a file is named like a Scout-AI chat, or has one of its headers."""
    with open(path, "rb") as file:
        head = file.read(lines.CHUNK)
    return path.endswith(".chat") or bool(
        re.search(rb"(?m)^(?:user|system|assistant|meta|import):", head)
    )


def is_log(text: str) -> str:
    """Return a file suffix for text that is an agent's log or a Scout-AI chat, else nothing."""
    head = text[: 4 * lines.CHUNK]
    if _agent(head.encode(errors="replace")):
        return ".json" if '"messages"' in head and isinstance(lines.loads(text), dict) else ".jsonl"
    return ".chat" if re.search(r"^(?:meta: \w+=|function_call: \{)", head, re.MULTILINE) else ""


def _agent(head: bytes) -> str | None:
    if not head.lstrip(b"\xef\xbb\xbf\0 \r\n").startswith(b"{"):
        return None
    for line in head.split(b"\n", 200)[:200]:
        if source := _writer(lines.loads(line)):
            return source
    return "gemini" if b'"sessionId"' in head[:500] and b'"messages"' in head else None


def _writer(row: Any) -> str | None:
    if not isinstance(row, dict):
        return None
    if "payload" in row and "type" in row:
        return "codex"
    if "projectHash" in row or ("startTime" in row and "type" not in row):
        return "gemini"
    if "sessionId" in row and isinstance(message := row.get("message"), dict):
        return "qwen" if "parts" in message else "claude"
    return "claude" if row.get("isSidechain") and "attachment" in row else None
