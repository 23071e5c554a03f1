"""The way from an answer to the step that it is about."""

import shlex

from maestro.graph.catalog import short_id
from maestro.render.terminal import one_line, paint


def step_command(session: str, step: str | None, indent: str, file: str | None = None) -> str:
    """Give the command that shows a step, which may lie in a file that is not indexed."""
    name = file or (session if "/" in session else short_id(session))
    return indent + paint(f"maestro ws timeline {shlex.quote(one_line(name))} --step {step}", "dim")
