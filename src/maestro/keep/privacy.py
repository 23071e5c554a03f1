"""What is taken out of a bundle that leaves the machine, beyond the secrets."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from maestro import redact
from maestro.keep.bundling import Record

HOMES, TEXT = "home-folder", "step-text"
_HOME = re.compile(
    r"(?:(?<![\w.~-])(?:/var|/usr|/mnt/[a-z])?/(?:home|Users)/|[A-Za-z]:[\\/]{1,4}Users[\\/]{1,4})"
    r"(?P<name>\w[\w.@-]{0,63}(?<!\.))"
)
_FIGURES = "timestamp call_id model_used token_count cost cost_basis usage"
# With --no-text only these are written, so a field that is added later stays out.
_STRUCTURE = {
    kind: frozenset(names.split())
    for kind, names in {
        "node": "id source kind agent started ended parent via status hidden absent secondhand receipt records",
        "edge": "start end kind time via agent until borrowed inferred refused",
        "breadcrumb": f"{_FIGURES} breadcrumb_id step tools_called parent_session_id depth_level "
        "error kind session_id calls inferred version",
        "call": _FIGURES,
        "tool": "tool error timestamp id key model exit_status pending",
    }.items()
}
_IDS = ("id", "parent", "start", "end", "session_id", "parent_session_id")


class Privacy:
    """A filter for the records of a bundle.

    Args:
        folders: The folders that the work was done in, from which users' names are learnt.
        text: Whether to keep any text.

    Attributes:
        removed: How many of each kind of thing were taken out.
    """

    def __init__(self, folders: Iterable[str], text: bool) -> None:
        self.text, self.removed = text, Counter[str]()
        self._users: dict[str, str] = {}
        self._ids: dict[str, str] = {}
        home = os.path.expanduser("~").rstrip("/\\")
        names = [m["name"] for path in (home, *folders) if (m := _HOME.match(path))]
        # Once a name is known it is caught anywhere, as in Claude Code's -home-name-project.
        known = "|".join(map(re.escape, sorted(set(names), key=len, reverse=True))) or "(?!)"
        self._known = re.compile(rf"(?:home|Users)(?:[\\/-]|%2F){{1,4}}(?P<name>{known})(?![^\W_])")
        unusual = home if len(home) > 1 and not _HOME.fullmatch(home) else "\0"
        dashed = re.sub(r"[\W_]", "-", unusual) if unusual.count("/") > 1 else "\0"
        self._own = re.compile(
            rf"(?:(?<![\w.~])|(?<=\\[nt]))(?:{re.escape(unusual)}|{re.escape(dashed)})(?![^\W_])"
        )
        self._user(names[0] if unusual == "\0" and names else "")

    def __call__(self, kind: str, record: Record) -> Record | None:
        """Return a record as it may be handed over, or None to leave it out."""
        if kind == "breadcrumb":
            for call in record.get("calls") or [record]:
                if call.get("cost") is None and call.get("usage") != "none":
                    call["cost_basis"] = "off"  # so that the recipient's prices change nothing
        if not self.text and kind == "message":
            return None
        record = record if self.text else self._structure(kind, record)
        if kind == "session":
            record["node"].pop("adopts", None)
        cleaned: Record = self._clean(record)
        return cleaned

    def _user(self, name: str) -> str:
        return self._users.setdefault(
            name, f"user{len(self._users) + 1}" if self._users else "user"
        )

    def _rename(self, match: re.Match[str]) -> str:
        if re.fullmatch(r"user\d*|Shared|Public", match["name"]):
            return match[0]
        self.removed[HOMES] += 1
        return match[0][: match.start("name") - match.start()] + self._user(match["name"])

    def _clean(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._clean(key): self._clean(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self._clean, value))
        if not isinstance(value, str):
            return value
        value, count = self._own.subn(lambda m: m[0][0].join(("", "home", "user")), value)
        self.removed[HOMES] += count
        if "home" in value or "Users" in value:
            value = _HOME.sub(self._rename, self._known.sub(self._rename, value))
        if "[REDACTED:" in value:
            self.removed.update(redact.MARK.findall(value))
        return value

    def _structure(self, kind: str, record: Record) -> Record:
        if kind == "session":
            doubts = ["some of its records were damaged or in doubt"] * bool(record.get("notices"))
            return record | {"node": self._structure("node", record["node"]), "notices": doubts}
        kept = {name: value for name, value in record.items() if name in _STRUCTURE[kind]}
        for name in kept.keys() & _IDS if kind != "tool" else ():
            kept[name] = self._opaque(kept[name])
        if kept.get("error"):
            kept["error"] = "failed"
        if kind == "breadcrumb":
            self.removed[TEXT] += 1
            kept["breadcrumb_id"] = f"{kept['session_id']}#{kept['step']}"
            kept["calls"] = [self._structure("call", call) for call in kept.get("calls", ())]
            kept["tools_called"] = [
                self._structure("tool", t) for t in kept.get("tools_called", ())
            ]
        return kept

    def _opaque(self, id_: str) -> str:
        """Replace an id that is a path, since names of files are text too."""
        is_path = re.search(r"[/\\]|\.chat", id_)
        return self._ids.setdefault(id_, f"node-{len(self._ids) + 1}") if is_path else id_
