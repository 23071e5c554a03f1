"""Codex CLI."""

import os
from typing import TYPE_CHECKING, Any

from maestro.sources.api import Environment, Traits
from maestro.sources.formats import finding
from maestro.sources.formats.line_logs import LineLogSource

if TYPE_CHECKING:
    from maestro.sources.codex.reader import CodexReader

_RECORD_TYPES = ("session_meta", "turn_context", "event_msg", "response_item", "token_usage_record")


class CodexSource(LineLogSource):
    """Finds and reads the logs of Codex CLI."""

    name = "codex"
    version = 1
    traits = Traits(
        label="Codex", variable="CODEX_HOME", resume="codex resume {id}", reads_spans=True
    )

    def roots(self, env: Environment) -> list[str]:
        """Return the folders of live and of archived rollouts."""
        homes = finding.folders(env, self.traits.variable, "~/.codex")
        return [
            os.path.join(home, name) for home in homes for name in ("sessions", "archived_sessions")
        ]

    def recognises(self, row: dict[str, Any]) -> bool:
        """Tell whether a record is one of a rollout."""
        return "payload" in row and row.get("type") in _RECORD_TYPES

    def reader(self) -> "type[CodexReader]":
        """Import and return the class that reads a log."""
        from maestro.sources.codex.reader import CodexReader

        return CodexReader


SOURCE = CodexSource()
