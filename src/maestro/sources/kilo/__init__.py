"""Kilo CLI, which is built on OpenCode and keeps the same tables."""

from maestro.sources.api import Traits
from maestro.sources.opencode import OpenCodeSource


class KiloSource(OpenCodeSource):
    """Finds and reads the sessions of Kilo CLI."""

    name = "kilo"
    traits = Traits(label="Kilo CLI", variable="KILO_DB", resume="kilo --session {id}")


SOURCE = KiloSource()
