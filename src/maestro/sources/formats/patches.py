"""File changes out of what edit tools are given and give back."""

import ntpath
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from maestro.model import Edit, FileChange, Hunk

_HUNK_HEAD = re.compile(r"@@ -(\d+)(?:,(\d+))? ")
_PATCH_HEAD = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
_OPERATIONS = {"Add File": "create", "Update File": "modify", "Delete File": "delete"}


def absolute(path: str, folder: str) -> str:
    """Resolve a recorded path against the recorded folder, whichever system wrote them."""
    if not folder or path.startswith("/") or path[1:3] in (":\\", ":/"):
        return path
    flavour = posixpath if folder.startswith("/") else ntpath
    return str(flavour.normpath(flavour.join(folder, path)))


def change(path: str, folder: str, operation: str, edit: Edit) -> FileChange:
    """Start a change; the reader fills in who made it and when."""
    return FileChange("", "", 0, absolute(path, folder), operation, edit=edit)


def string(value: Any) -> str | None:
    """Return a value only if it is a string."""
    return value if isinstance(value, str) else None


def replacements(args: dict[str, Any]) -> list[tuple[str, str, bool]]:
    """Return the old and new strings of an edit tool's arguments."""
    edits = args.get("edits") if isinstance(args.get("edits"), list) else [args]
    return [
        (
            string(edit.get("old_string")) or "",
            edit["new_string"],
            bool(edit.get("replace_all") or edit.get("allow_multiple"))
            or edit.get("expected_replacements") not in (None, 1),
        )
        for edit in edits or ()
        if isinstance(edit, dict) and isinstance(edit.get("new_string"), str)
    ]


def unified(diff: Any) -> list[Hunk]:
    """Read the hunks of a unified diff."""
    hunks: list[Hunk] = []
    for line in (string(diff) or "").removesuffix("\n").split("\n"):
        if line.startswith("@@"):
            head = _HUNK_HEAD.match(line)
            # A hunk that removes nothing names the line before it.
            hunks.append(Hunk([], int(head[1]) + (head[2] == "0") if head else None))
        elif hunks and line[:1] in " +-":
            hunks[-1].lines.append(line or " ")
    return hunks


def patch(text: str, folder: str) -> Iterator[FileChange]:
    """Read the changes in Codex's ``apply_patch`` notation, whose hunks have no line numbers."""
    found: list[tuple[FileChange, Edit]] = []
    body = text.partition("*** Begin Patch")[2].partition("\n*** End Patch")[0]
    for line in body.split("\n"):
        head = _PATCH_HEAD.match(line)
        if head and head[1] in _OPERATIONS:
            edit = Edit([Hunk([])])
            found.append((one := change(head[2].strip(), folder, _OPERATIONS[head[1]], edit), edit))
        elif head and found:
            one.moved_from, one.path = one.path, absolute(head[2].strip(), folder)
        elif line.startswith("@@") and found:
            edit.hunks.append(Hunk([]))
        elif line[:1] in " +-" and found:
            edit.hunks[-1].lines.append(line or " ")
    for one, edit in found:
        edit.hunks = [hunk for hunk in edit.hunks if hunk.lines]
        if one.operation == "create":
            edit.after = "".join(line[1:] + "\n" for hunk in edit.hunks for line in hunk.lines)
            edit.hunks = []
        yield one
