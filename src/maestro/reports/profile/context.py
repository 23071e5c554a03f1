"""What a context holds, and what each item in it has cost so far.

Every call pays the same price for each token that it carries over. So one running sum of those
prices is enough: an item owes its tokens times what that sum has grown by since it was last settled.
"""

from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

from maestro.derived.context import Addition

Part = Literal[
    "setup", "requests", "summaries", "replies", "tool_results", "cache_misses", "output", "other"
]
PARTS: tuple[Part, ...] = get_args(Part)


class Item(Struct, gc=False):
    """Some tokens that entered the context together.

    Attributes:
        part: The part of the bill that pays for them.
        tokens: How many are still there.
        origin: What they are, if the log shows that.
        is_reasoning: Some agents drop these at the next request.
        node: In whose work they entered.
        size: How many there were at first.
        cost: What they have cost, in nanodollars, as far as settled.
        calls: The counted calls that have carried them, likewise.
    """

    part: Part
    tokens: float
    origin: Addition | None = None
    is_reasoning: bool = False
    node: str = ""
    size: float = 0
    cost: float = 0
    calls: int = 0
    price_settled: float = 0
    calls_settled: int = 0


class Context:
    """The items that a conversation sends with each call.

    Attributes:
        items: Those that it holds, oldest first.
        sizes: Their tokens by part.
    """

    def __init__(self) -> None:
        self.items: list[Item] = []
        self.sizes: dict[Part, float] = dict.fromkeys(PARTS, 0.0)
        self._removed: list[Item] = []
        self._price = 0.0  # of one token that every call so far had carried
        self._calls = 0

    @property
    def size(self) -> float:
        """Return the tokens that it holds."""
        return sum(self.sizes.values())

    def carry(self, price: float) -> None:
        """Charge every token held for one more call."""
        self._price += price
        self._calls += 1

    def add(self, item: Item, price: float | None) -> None:
        """Add an item at a price for each token, which is None if this call is not counted."""
        item.size = item.tokens
        item.price_settled, item.calls_settled = self._price, self._calls
        if price is not None:
            item.cost, item.calls = item.tokens * price, 1
        self.items.append(item)
        self.sizes[item.part] += item.tokens

    def remove(self, tokens: float, among: Iterable[Item]) -> float:
        """Take tokens out of some items, in their order, and return how many were not there."""
        for item in among:
            if tokens <= 0:
                break
            self._settle(item)
            taken = min(tokens, item.tokens)
            item.tokens -= taken
            self.sizes[item.part] = max(self.sizes[item.part] - taken, 0)
            tokens -= taken
        self._removed += (item for item in self.items if item.tokens <= 0)
        self.items = [item for item in self.items if item.tokens > 0]
        return tokens

    def keep_first(self, tokens: float) -> None:
        """Take out the newest tokens, down to some size."""
        self.remove(self.size - tokens, reversed(self.items))

    def close(self) -> list[Item]:
        """Return every item that it ever held, with its whole cost."""
        for item in self.items:
            self._settle(item)
        return [*self._removed, *self.items]

    def _settle(self, item: Item) -> None:
        item.cost += item.tokens * (self._price - item.price_settled)
        item.calls += self._calls - item.calls_settled
        item.price_settled, item.calls_settled = self._price, self._calls
