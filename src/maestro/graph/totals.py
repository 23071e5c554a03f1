"""Totals as reports show them."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeVar

from msgspec import Struct, structs

from maestro.model import NANO, Notice, Tally
from maestro.model.tally import UNPRICED_WEIGHT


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
        reasoning: The part of ``output`` that the log says was reasoning.
        unlogged_delegations: Sub-agents that ran, and whose calls are not on record.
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
    reasoning: int
    unlogged_delegations: int


T = TypeVar("T", bound=Totals)


def extended(kind: type[T], tally: Tally, **more: Any) -> T:
    """Build a row that is totals followed by fields of its own."""
    figures = tally._asdict()
    cost = figures.pop("cost")
    has_no_cost = tally.calls and tally.calls == tally.unpriced_calls
    return kind(
        **figures,
        total=tally.input + tally.cache_read + tally.cache_write + tally.output,
        cost_usd=None if has_no_cost else cost / NANO,
        **more,
    )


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


def weight(work: Totals) -> float:
    """Return what to rank work by: its cost, and for calls with no price a usual one."""
    unpriced_tokens = work.total * work.unpriced_calls / (work.calls or 1)
    return (work.cost_usd or 0) + unpriced_tokens * UNPRICED_WEIGHT / NANO


def dollars(cost: int | None) -> float | None:
    """Present a cost."""
    return None if cost is None else cost / NANO


def unpriced(models: Iterable[str]) -> list[Notice]:
    """Name the models whose calls have no cost. Logs that name no model are marked only."""
    names = ", ".join(sorted(set(models) - {"unknown"}))
    remedy = "unless cost tracking was off, try maestro prices update or give rates in prices.toml"
    return [Notice(f"calls to {names} have no price: {remedy}")] if names else []


def incomplete(tally: Tally, example: str = "") -> list[Notice]:
    """Warn, once for them all, of the sub-agents that a total lacks, naming one if given."""
    if not (number := tally.unlogged_delegations):
        return []
    if number == 1:
        some = f"the delegation {example!r} has" if example else "1 delegation has"
    else:
        some = f"{number:,} delegations have"
    return [Notice(f"{some} no usage on record, so the totals are lower bounds")]
