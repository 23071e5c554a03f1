"""What Gemini CLI and its fork Qwen Code write alike: parts, tool results and edits."""

import re
from collections.abc import Iterator
from typing import Any

from maestro.model import Edit, FileChange, ToolKind, as_text
from maestro.sources.formats import patches
from maestro.sources.formats.facts_builder import text_of

EDIT_TOOLS = ("write_file", "replace", "edit")
SHELL = "run_shell_command"
KINDS: dict[str, ToolKind] = {
    **dict.fromkeys(("read_file", "read_many_files"), "read"),
    **dict.fromkeys(("glob", "grep_search", "search_file_content", "list_directory"), "search"),
    **dict.fromkeys(EDIT_TOOLS, "edit"),
    **dict.fromkeys(("invoke_agent", "delegate_to_agent", "agent", "task"), "delegate"),
    **dict.fromkeys(("web_fetch", "web_search", "google_web_search"), "web"),
    "read_background_output": "wait",
    SHELL: "shell",
}
# What follows this in a prompt is the text of the files that it names with @.
_REFERENCED_FILES = "--- Content from referenced files ---"
_INJECTED = ("<session_context>", "<system-reminder>", "<task-notification", "<hook_context>")
_CREATED = re.compile(r".{0,52}new file")  # said before the path, which may hold anything
_EXIT = re.compile(r"^Exit Code: (-?\d{1,9})\s*$", re.MULTILINE)


def parts(content: Any) -> list[dict[str, Any]]:
    """Return content, which may be a string or one part, as a list of parts."""
    items = content if isinstance(content, list) else [content]
    return [{"text": p} if isinstance(p, str) else p for p in items if isinstance(p, str | dict)]


def said(content: Any, thought: bool = False) -> str:
    """Return the plain text of content, or its thoughts."""
    return text_of([part for part in parts(content) if bool(part.get("thought")) == thought])


def split_prompt(content: Any) -> tuple[str, str]:
    """Return what a person typed in a user message, and the text that the CLI added to it."""
    typed, injected = [], []
    in_files = False
    for part in parts(content):
        text = text_of(part)
        if in_files or text.lstrip().startswith(_INJECTED):
            injected.append(text)
            continue
        words, mark, files = text.partition(_REFERENCED_FILES)
        typed.append(words.rstrip() if mark else words)
        injected.append(mark + files)
        in_files = bool(mark)
    return "\n".join(filter(None, typed)), "\n".join(filter(None, injected))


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
    """Yield the change that a successful edit tool made, from its arguments and its display."""
    display = display if isinstance(display, dict) else {}
    args = args if isinstance(args, dict) else {}
    if path := patches.string(display.get("filePath")) or path:
        new = display.get("isNewFile") or _CREATED.match(text)
        edit = Edit(
            hunks=patches.unified(display.get("fileDiff")),
            before="" if new else patches.string(display.get("originalContent")),
            after=patches.string(display.get("newContent", args.get("content"))),
            replacements=patches.replacements(args),
        )
        yield patches.change(path, folder, "create" if new else "modify", edit)


def target(name: str, args: Any) -> str:
    """Return the file that an edit tool is asked to change."""
    if name not in EDIT_TOOLS or not isinstance(args, dict):
        return ""
    return patches.string(args.get("file_path")) or ""
