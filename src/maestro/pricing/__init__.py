"""Prices: the user's overrides first, then a downloaded list, then the bundled one."""

import contextlib
import functools
import importlib.util
import os
from fnmatch import fnmatchcase
from typing import Any

import msgspec

from maestro import __version__, paths
from maestro.errors import ConfigError
from maestro.pricing.cards import Card, Period, Rates

NOTE = "Costs are API list prices, not a subscription's bill."
# The bare names that the earlier Maestro priced.
_FAMILIES = {
    name: Rates(rate, 5 * rate, rate / 10, 1.25 * rate, 2 * rate)
    for name, rate in (("sonnet", 3.0), ("opus", 15.0), ("haiku", 0.25))
}


class _Cache(msgspec.Struct):
    """Cards already looked up, kept because importing the list is slow. Safe to delete."""

    version: str
    cards: dict[str, Card | None]


def fingerprint() -> str:
    """Return a value that changes whenever any price may have."""
    return f"{_list_version()} {paths.stamp(paths.home('prices.toml'))}"


def _list_version() -> str:
    return f"{__version__} {_installed()} {paths.stamp(paths.home('prices-updated.json'))}"


@functools.cache
def _installed() -> str:
    spec = importlib.util.find_spec("genai_prices")
    return paths.stamp(os.path.join(os.path.dirname((spec and spec.origin) or ""), "data.py"))


class PriceBook:
    """Finds the rate card of a model.

    Args:
        remember: Whether looked-up cards may be saved in Maestro's data folder.

    Raises:
        ConfigError: ``prices.toml`` cannot be used.
    """

    def __init__(self, remember: bool = True) -> None:
        self._remember = remember
        self._found: dict[str, Card | None] = {}
        self._overrides: dict[str, Card] = {}
        if os.path.exists(path := paths.home("prices.toml")):
            from maestro.pricing import overrides

            self._overrides = overrides.load(path)
        self._cache = _Cache(_list_version(), {})
        with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):  # noqa: SIM117
            with open(paths.home("price-cache.json"), "rb") as file:
                saved = msgspec.json.decode(file.read(), type=_Cache)
                if saved.version == self._cache.version:
                    self._cache = saved

    @property
    def overridden(self) -> list[str]:
        """Return the names that ``prices.toml`` prices."""
        return list(self._overrides)

    def card(self, model: str) -> Card | None:
        """Return a model's card, or None if no list has it."""
        if model not in self._found:
            self._found[model] = self._override(model.lower()) or self._listed(model)
        return self._found[model]

    def _override(self, model: str) -> Card | None:
        matches = (card for name, card in self._overrides.items() if fnmatchcase(model, name))
        return self._overrides.get(model) or next(matches, None)

    def _listed(self, model: str) -> Card | None:
        if model in ("", "unknown"):
            return None
        if rates := _FAMILIES.get(model.lower()):
            return Card(model, "bundled", (Period((rates,)),))
        if model not in self._cache.cards:
            from maestro.pricing import lists

            cards = (lists.find(snapshot, model, origin) for origin, snapshot in self._lists)
            self._cache.cards[model] = next(filter(None, cards), None)
            if self._remember:
                with contextlib.suppress(OSError):  # noqa: SIM117
                    with paths.replacing(paths.home("price-cache.json")) as file:
                        file.write(msgspec.json.encode(self._cache))
        return self._cache.cards[model]

    @functools.cached_property
    def _lists(self) -> list[tuple[str, Any]]:
        from maestro.pricing import lists

        found = [("bundled", lists.bundled())]
        if os.path.exists(path := paths.home("prices-updated.json")):
            try:
                with open(path, "rb") as file:
                    found.insert(0, ("updated", lists.parse(file.read())))
            except ValueError:
                raise ConfigError(f"{path} is damaged: run maestro prices update") from None
        return found


def update(url: str | None = None) -> str:
    """Download the newest list and return where it was saved. Nothing else fetches prices."""
    from maestro.pricing import lists

    data = lists.download(url)
    paths.make_private(paths.home())
    with paths.replacing(path := paths.home("prices-updated.json")) as file:
        file.write(data)
    return path
