"""Saying in a few words what a tool call was about."""

import re
from typing import Any

from maestro.model import as_text

# Lines of a command's result that the agent's harness wrote, or that say nothing.
WRAPPING = re.compile(
    r"(?i)(?:Error: )?Exit code|Process exited|Wall time|Output:$|Chunk ID|Original token"
    r"|Command:|Directory:|Signal:|Process Group|Background PIDs|\w+: \((?:none|empty)\)|\W*$"
)
_TELLING = "command cmd file_path path pattern query url description prompt message".split()  # noqa: SIM905


def gist(args: Any) -> str:
    """Return the argument that says most about a call: its command, path or query."""
    if isinstance(args, str):
        return " ".join(re.findall(r"\*\*\* \w+ File: ([^\n\\]+)", args)) or args
    if not isinstance(args, dict):
        return as_text(args)
    names = ("pattern", *_TELLING)
    value = next((args[name] for name in names if args.get(name)), args or None)
    return " ".join(map(str, value)) if isinstance(value, list) else as_text(value)
