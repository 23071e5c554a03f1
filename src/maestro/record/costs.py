"""Tokens and cost where no usage or no cost was given."""

import functools
import logging
import time
from collections.abc import Mapping

from maestro import clock, pricing
from maestro.model import NANO, Step
from maestro.record.guard import guarded

COUNTS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


def estimate_tokens(text: str, model: str = "claude") -> int:
    """Estimate the tokens in a text.

    Args:
        text: The text.
        model: Accepted for compatibility; the estimate is the same for all.

    Returns:
        A quarter of its length, rounded down.
    """
    return len(text or "") // 4


def calculate_cost(input_tokens: int, output_tokens: int, model: str) -> float:
    """Price one call at today's list price.

    Args:
        input_tokens: Uncached input.
        output_tokens: Output.
        model: A model id, or ``sonnet``, ``opus`` or ``haiku``. An unknown model is priced as
            ``sonnet``, with a logged warning.

    Returns:
        US dollars.
    """
    counts = {"input": input_tokens, "output": output_tokens}
    cost = list_price(model, counts)
    if cost is None:
        logging.getLogger("maestro").warning("no price is known for %r, so sonnet's is used", model)
        cost = list_price("sonnet", counts)
    return cost or 0.0


@guarded
def list_price(model: str, counts: Mapping[str, int]) -> float | None:
    """Return what a call costs now, or None if the model has no price."""
    card = _book(_fingerprint(int(time.monotonic()))).card(model)
    if card is None:
        return None
    step = Step("", "", clock.now(), model, "", 0, *[counts.get(name) or 0 for name in COUNTS])  # type: ignore[arg-type]
    card.price([step])
    return (step.cost or 0) / NANO


@functools.lru_cache(maxsize=1)
def _fingerprint(second: int) -> str:
    """Look for changed prices once a second at most."""
    return pricing.fingerprint()


@functools.lru_cache(maxsize=1)
def _book(fingerprint: str) -> pricing.PriceBook:
    return pricing.PriceBook()
