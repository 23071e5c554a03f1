"""The ways to group usage. The parser needs them before anything heavier is loaded."""

from typing import Literal, get_args

Grouping = Literal[
    "day", "week", "month", "model", "project", "branch", "agent", "source", "session", "entity"
]
GROUPINGS: tuple[str, ...] = get_args(Grouping)
Order = Literal["time", "cost"]  # of a list: the latest first, or the dearest
