"""What Gemini CLI and its fork Qwen Code write alike: parts, tool results and edits."""

import re
from collections.abc import Iterator
from typing import Any

from maestro.model import Edit, FileChange, as_text
from maestro.sources.formats import patches
from maestro.sources.formats.line_reader import text_of

EDIT_TOOLS = ("write_file", "replace", "edit")
SHELL = "run_shell_command"
_EXIT = re.compile(r"^Exit Code: (-?\d{1,9})\s*$", re.MULTILINE)


def parts(content: Any) -> list[dict[str, Any]]:
    """Return content, which may be a string or one part, as a list of parts."""
    items = content if isinstance(content, list) else [content]
    return [{"text": p} if isinstance(p, str) else p for p in items if isinstance(p, str | dict)]


def said(content: Any, thought: bool = False) -> str:
    """Return the plain text of content, or its thoughts."""
    return text_of([part for part in parts(content) if bool(part.get("thought")) == thought])


def outcome(name: str, status: Any, response: Any) -> tuple[bool, int | None, str]:
    """Return whether a call failed, its exit status and its text.

    A command that exits non-zero is still recorded as a success, so the text is checked too.
    """
    fields = response if isinstance(response, dict) else {"output": response}
    text = as_text(fields.get("error") or fields.get("output", response))
    codes = _EXIT.findall(text) if name == SHELL else []
    code = int(codes[-1]) if codes else None
    return status in ("error", "cancelled") or bool(fields.get("error") or code), code, text


def changes(path: str, folder: str, args: Any, display: Any, text: str) -> Iterator[FileChange]:
    """Yield the change that a successful edit tool made."""
    display = display if isinstance(display, dict) else {}
    args = args if isinstance(args, dict) else {}
    if path := patches.string(display.get("filePath")) or path:
        new = display.get("isNewFile") or "new file" in text[:60]
        edit = Edit(
            patches.unified(display.get("fileDiff")),
            "" if new else patches.string(display.get("originalContent")),
            patches.string(display.get("newContent", args.get("content"))),
            patches.replacements(args),
        )
        yield patches.change(path, folder, "create" if new else "modify", edit)


def target(name: str, args: Any) -> str:
    """Return the file that an edit tool is asked to change."""
    editing = name in EDIT_TOOLS and isinstance(args, dict)
    return patches.string(args.get("file_path")) or "" if editing else ""
