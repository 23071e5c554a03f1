"""Pi, and the programs that are built on it: Oh My Pi and OpenClaw."""

import os
from typing import TYPE_CHECKING, Any

from maestro.sources.api import Environment, Traits
from maestro.sources.formats import finding, layouts

if TYPE_CHECKING:
    from maestro.sources.pi.reader import PiReader

_BUILT_ON_PI = ("~/.omp/agent/sessions", "~/.openclaw/agents")


class PiSource(layouts.PlacedLogSource):
    """Finds and reads the logs of Pi."""

    name = "pi"
    version = 1
    traits = Traits(label="Pi", variable="PI_CODING_AGENT_DIR", resume="pi --session {id}")
    depth = 2

    def roots(self, env: Environment) -> list[str]:
        """Return the folders of sessions."""
        homes = finding.folders(env, self.traits.variable, "~/.pi/agent")
        own = [os.path.join(home, "sessions") for home in homes]
        return own + [finding.absolute(folder) for folder in _BUILT_ON_PI]

    def recognises(self, row: dict[str, Any]) -> bool:
        """Tell whether a record starts a session."""
        return row.get("type") == "session" and "id" in row and "cwd" in row

    def reader(self) -> "type[PiReader]":
        """Import and return the class that reads a log."""
        from maestro.sources.pi.reader import PiReader

        return PiReader


SOURCE = PiSource()
