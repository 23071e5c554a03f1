"""What a Codex tool's output says about its outcome. Outputs have no error flag."""

import re
from collections.abc import Iterator
from typing import Any

from maestro.model import Edit, FileChange
from maestro.sources.formats import patches
from maestro.sources.formats.lines import loads

_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})\s*$", re.MULTILINE)
_REFUSAL = re.compile(
    r"(?:\w+ (?:verification )?failed|(?:exec command|patch) rejected|rejected\b|aborted\b|"
    r"failed (?:to|in)\b|unsupported (?:custom tool )?call|execution error|invalid patch|"
    r"(?:collab \w+|tool call) (?:failed|error)|command timed out|[\w/ ]{1,30} failed:)",
    re.IGNORECASE,
)
_OPERATIONS = {"add": "create", "delete": "delete"}


def outcome(output: str) -> tuple[bool, int | None, str]:
    """Return whether a call failed, its exit status if it has one, and its text."""
    if output.startswith("{") and '"exit_code"' in output:
        wrapper = loads(output)
        meta = wrapper.get("metadata") if isinstance(wrapper, dict) else None
        if isinstance(meta, dict) and isinstance(code := meta.get("exit_code"), int):
            return code != 0, code, str(wrapper.get("output", ""))
    header, marked, _ = output.partition("\nOutput:")
    if (marked or len(header) < 200) and (codes := _EXIT.findall(header)):
        return int(codes[-1]) != 0, int(codes[-1]), output
    aborted = header.rstrip().endswith("aborted by user") and len(header) < 200
    return aborted or bool(_REFUSAL.match(header)), None, output


def reported(changes: Any, folder: str) -> Iterator[FileChange]:
    """Read the ``changes`` of a ``patch_apply_end`` event or a FileChange item."""
    for path, detail in changes.items() if isinstance(changes, dict) else ():
        operation = _OPERATIONS.get(detail.get("type"), "modify")
        content = patches.string(detail.get("content"))
        sides = (content, None) if operation == "delete" else (None, content)
        edit = Edit(patches.unified(detail.get("unified_diff")), *sides)
        change = patches.change(path, folder, operation, edit)
        if moved := patches.string(detail.get("move_path")):
            change.moved_from, change.path = change.path, patches.absolute(moved, folder)
        yield change


def patch_in(name: str, args: Any) -> str:
    """Return the patch that a call applies, directly or through the shell."""
    if isinstance(args, dict):
        args = args.get("input") or args.get("patch") or args.get("command") or args.get("cmd")
    text = "\n".join(map(str, args)) if isinstance(args, list) else patches.string(args) or ""
    lead, found, _ = text.partition("*** Begin Patch")
    direct = name == "apply_patch" or (name != "exec" and "apply_patch" in lead)
    return text if found and direct else ""
