"""Sums of calls and tool calls."""

from typing import NamedTuple

# What a token with no price counts as, in nanodollars, where work is ranked by cost: about the mean
# of real agents' work. It is never shown, and never part of a total.
UNPRICED_WEIGHT = 1000


class Tally(NamedTuple):
    """Sums over distinct calls and tool calls."""

    calls: int = 0
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    cost: int = 0
    unpriced_calls: int = 0
    estimated_calls: int = 0
    logged_cost_calls: int = 0
    tool_calls: int = 0
    tool_failures: int = 0
    reasoning: int = 0
    unlogged_delegations: int = 0


class Bucket(NamedTuple):
    """The sums of one node, model and branch in one quarter of an hour."""

    node: str
    quarter: int
    model: str
    branch: str
    tally: Tally
    user: str = ""  # in a team's database
