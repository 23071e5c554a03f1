"""Qwen Code."""

import os
from typing import TYPE_CHECKING, Any

from maestro.sources.api import Environment, Traits
from maestro.sources.formats import finding
from maestro.sources.formats.line_logs import LineLogSource

if TYPE_CHECKING:
    from maestro.sources.qwen.integration import QwenIntegration
    from maestro.sources.qwen.reader import QwenReader


class QwenSource(LineLogSource):
    """Finds and reads the logs of Qwen Code."""

    name = "qwen"
    version = 2
    traits = Traits(
        label="Qwen Code", variable="QWEN_HOME", resume="qwen --resume {id}", reads_spans=True
    )

    def roots(self, env: Environment) -> list[str]:
        """Return the folders of projects."""
        homes = finding.folders(env, self.traits.variable, "~/.qwen")
        homes += finding.folders(env, "QWEN_RUNTIME_DIR")
        return [os.path.join(home, "projects") for home in homes]

    def recognises(self, row: dict[str, Any]) -> bool:
        """Tell whether a record is a message made of parts."""
        message = row.get("message")
        return "sessionId" in row and isinstance(message, dict) and "parts" in message

    def reader(self) -> "type[QwenReader]":
        """Import and return the class that reads a log."""
        from maestro.sources.qwen.reader import QwenReader

        return QwenReader

    def integration(self) -> "QwenIntegration":
        """Import and return what Maestro needs to work inside the agent."""
        from maestro.sources.qwen.integration import QwenIntegration

        return QwenIntegration()


SOURCE = QwenSource()
