"""Totals as reports show them."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeVar

from msgspec import Struct, structs

from maestro.model import NANO, Notice, Tally


class Totals(Struct):
    """Sums over distinct calls.

    Attributes:
        calls: Model calls.
        input: Uncached input tokens.
        cache_read: Input tokens read from the cache.
        cache_write: Input tokens written to the cache.
        output: Output tokens, reasoning included.
        total: The sum of those four.
        cost_usd: The cost of the calls that have one; None if there are calls and none has.
        unpriced_calls: Calls with no cost.
        estimated_calls: Calls whose tokens are estimated or a lower bound.
        logged_cost_calls: Calls whose cost is a share of what the agent itself logged.
        tool_calls: Tool calls.
        tool_failures: Those of them that failed.
    """

    calls: int
    input: int
    cache_read: int
    cache_write: int
    output: int
    total: int
    cost_usd: float | None
    unpriced_calls: int
    estimated_calls: int
    logged_cost_calls: int
    tool_calls: int
    tool_failures: int


T = TypeVar("T", bound=Totals)


def extended(kind: type[T], tally: Tally, *more: Any) -> T:
    """Build a row that is totals followed by fields of its own."""
    cost = None if tally.calls and tally.calls == tally.unpriced_calls else tally.cost / NANO
    return kind(*tally[:5], sum(tally[1:5]), cost, *tally[6:], *more)


def totals(tally: Tally) -> Totals:
    """Present a tally."""
    return extended(Totals, tally)


def combined(parts: Iterable[Totals]) -> Totals:
    """Add up totals that have no call in common."""
    added = Counter[str]()
    for part in parts:
        figures = structs.asdict(part)
        added.update(cost=round((figures.pop("cost_usd") or 0) * NANO), **figures)
    return totals(Tally(*(added[name] for name in Tally._fields)))


def dollars(cost: int | None) -> float | None:
    """Present a cost."""
    return None if cost is None else cost / NANO


def unpriced(models: Iterable[str]) -> list[Notice]:
    """Name the models whose calls have no cost. Logs that name no model are marked only."""
    names = ", ".join(sorted(set(models) - {"unknown"}))
    remedy = "unless cost tracking was off, try maestro prices update or give rates in prices.toml"
    return [Notice(f"calls to {names} have no price: {remedy}")] if names else []
