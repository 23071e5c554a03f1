"""Failures as the second tier stores them."""

from typing import Literal

from msgspec import Raw

from maestro.model import Step, ToolCall
from maestro.model.records import Record

Kind = Literal["loop", "tool", "api", "masked", "declined"]


class Incident(Record):
    """One failure, or one loop. Its text is redacted."""

    kind: Kind
    likeness: str  # equal for all incidents of a kind that have one cause
    cause: str
    tool: str | None
    example: str
    step: str  # the short name of its moment
    time: int
    ended: int
    steps: list[Step]  # the calls that were spent on it
    tools: list[ToolCall]  # without their text
    goals: list[int]  # a later success at any of these shows that the task got past it
    repeats: int = 1
    harmless: bool = False  # the status was the answer, as when grep finds nothing


class Troubles(Record):
    """What failed in one stretch, and what succeeded."""

    incidents: list[Incident]
    successes: Raw  # the time of the last for each goal, decoded only where a task had a failure
