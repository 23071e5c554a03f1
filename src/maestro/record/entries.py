"""The entries of ``tools_called`` and ``files_modified``."""

import os
from typing import Any

from maestro import clock
from maestro.breadcrumbs.json_data import describe, plain
from maestro.breadcrumbs.work_sessions import StrPath

OPERATIONS = ("create", "modify", "delete")
_VERBS = {
    "create": ("write", "create"),
    "modify": ("edit", "replace", "insert", "append", "modify", "update"),
    "delete": ("delete", "remove"),
}


def capture_tool_call(
    tool_name: str, tool_args: Any, tool_result: Any, error: BaseException | str | None = None
) -> dict[str, Any]:
    """Describe a tool call, for a breadcrumb's ``tools_called``.

    Args:
        tool_name: The tool.
        tool_args: What it was given.
        tool_result: What it gave back: any object.
        error: Why it failed, if it did.

    Returns:
        ``tool``, ``args``, ``result``, ``error`` and ``timestamp``, fit for JSON.
    """
    entry = {"tool": tool_name, "args": plain(tool_args), "result": plain(tool_result)}
    return entry | {"error": describe(error), "timestamp": clock.timestamp()}


def track_file_modification(
    file_path: StrPath, operation: str, diff: str | None = None
) -> dict[str, Any]:
    """Describe a change to a file, for a breadcrumb's ``files_modified``.

    Args:
        file_path: The file.
        operation: ``create``, ``modify`` or ``delete``.
        diff: A unified diff, which lets ``maestro why`` trace the lines.

    Returns:
        ``path``, ``operation``, ``diff``, ``timestamp`` and ``size``. The size is in bytes, and
        None for a deletion or a file that is not there.

    Raises:
        ValueError: The operation is none of the three.
    """
    if operation not in OPERATIONS:
        raise ValueError(f"operation must be create, modify or delete, not {operation!r}")
    path = os.fspath(file_path)
    size = os.path.getsize(path) if operation != "delete" and os.path.isfile(path) else None
    return {
        "path": path,
        "operation": operation,
        "diff": diff,
        "timestamp": clock.timestamp(),
        "size": size,
    }


def unified_diff(path: str, before: str, after: str) -> str:
    """Return the diff between two versions of a file."""
    import difflib

    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    return "\n".join(difflib.unified_diff(old, new, path, path, lineterm="")) + "\n"


def changes_of(tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Work out the file changes that some tool calls stand for, from their names and arguments."""
    found = []
    for tool in tools:
        args = tool.get("args")
        if tool.get("error") or not isinstance(args, dict):
            continue
        path = _first(args, "file_path", "path", "filename", "file")
        # Anthropic's text editor tool has its verb in an argument.
        verb = str(args.get("command") or tool.get("tool")).lower()
        operation = next(
            (op for op, words in _VERBS.items() if any(w in verb for w in words)), None
        )
        if path and operation:
            old = _first(args, "old_string", "old_str")
            new = _first(args, "new_string", "new_str", "content", "file_text", "text")
            diff = unified_diff(path, old, new) if old or new else None
            change = track_file_modification(path, operation, diff)
            found.append(change | {"tool_id": tool.get("id"), "fragment": operation == "modify"})
    return found


def _first(args: dict[str, Any], *names: str) -> str:
    return next((args[name] for name in names if isinstance(args.get(name), str)), "")
