"""What only a status line is told, kept for other commands: plan limits and agents' own costs."""

import contextlib

import msgspec

from maestro import paths
from maestro.model import PlanLimit

_FILE = "heard.json"
_VERSION = 1
_COSTS_KEPT = 20


class Heard(msgspec.Struct):
    """The contents of the file.

    Attributes:
        limits: The latest for each window, by source.
        costs: The agent's own figure, for the latest sessions that used a model with no price.
    """

    version: int
    limits: dict[str, list[PlanLimit]] = {}
    costs: dict[str, int] = {}


def load() -> Heard:
    """Return what was heard. A file that is damaged or of another version counts as empty."""
    with contextlib.suppress(OSError, ValueError), open(paths.home(_FILE), "rb") as file:
        heard = msgspec.json.decode(file.read(), type=Heard)
        if heard.version == _VERSION:
            return heard
    return Heard(_VERSION)


def keep_limits(source: str, limits: list[PlanLimit]) -> None:
    """Remember the use of an agent's plan."""
    heard = load()
    by_window = {one.window_minutes: one for one in (*heard.limits.get(source, ()), *limits)}
    heard.limits[source] = list(by_window.values())
    _save(heard)


def keep_cost(session: str, cost: int) -> None:
    """Remember what an agent says that a session has cost."""
    heard = load()
    others = [entry for entry in heard.costs.items() if entry[0] != session]
    heard.costs = dict([*others, (session, cost)][-_COSTS_KEPT:])
    _save(heard)


def forget_costs(sessions: list[str]) -> None:
    """Drop what was heard of some sessions."""
    heard = load()
    kept = {session: cost for session, cost in heard.costs.items() if session not in sessions}
    if kept != heard.costs:
        heard.costs = kept
        _save(heard)


def _save(heard: Heard) -> None:
    with contextlib.suppress(OSError):  # the line matters more
        paths.make_private(paths.home())
        with paths.replacing(paths.home(_FILE)) as file:
            file.write(msgspec.json.encode(heard))
