"""Telling whether some text, which has no file name to go by, is a log."""

import re

from maestro.sources import registry
from maestro.sources.formats import lines
from maestro.sources.formats.line_logs import LineLogSource

_CHAT_RECORD = re.compile(r"^(?:meta: \w+=|function_call: \{)", re.MULTILINE)


def log_suffix(text: str) -> str:
    """Return a file suffix for text that is an agent's log or a chat, else nothing."""
    head = text[: lines.HEAD]
    start = head.encode(errors="replace")
    agents = (one for one in registry.installed().values() if isinstance(one, LineLogSource))
    if any(agent.wrote(start) for agent in agents):
        is_document = '"messages"' in head and isinstance(lines.loads(text), dict)
        return ".json" if is_document else ".jsonl"
    return ".chat" if _CHAT_RECORD.search(head) else ""
