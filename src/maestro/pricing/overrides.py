"""The user's own prices, from ``prices.toml``."""

import math
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from maestro import paths
from maestro.errors import ConfigError
from maestro.pricing.cards import Card, Period, Rates

_RATES = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


def load(path: str) -> dict[str, Card]:
    """Return a card for each model name or wildcard in the file, keyed in lower case."""
    try:
        document = tomllib.loads(paths.read_typed(path).replace("\u00a0", " "))  # as pasted
        return {
            name.strip().lower(): Card(name, "override", (Period(_tiers(name, table)),))
            for name, table in _models(document, "")
        }
    except (OSError, ValueError) as error:
        raise ConfigError(f"{path}: {error}; correct or remove it") from None


def _models(table: dict[str, Any], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Walk to the tables of rates. TOML splits an unquoted ``gpt-5.4`` at its dot."""
    nested = {k: v for k, v in table.items() if isinstance(v, dict) and _key(k) != "long_context"}
    if own := {_key(k): v for k, v in table.items() if k not in nested}:
        if not name:
            raise ValueError('rates belong under a heading such as [models."my-model"]')
        yield name, own
    for key, inner in nested.items():
        wrapper = not name and _key(key) == "models"
        yield from _models(inner, "" if wrapper else f"{name}.{key}".lstrip("."))


def _key(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def _tiers(name: str, table: dict[str, Any]) -> tuple[Rates, ...]:
    long = table.pop("long_context", None)
    if long is None:
        return (_rates(name, table, 0),)
    long = {_key(k): v for k, v in long.items()} if isinstance(long, dict) else {}
    above = _number(name, "long_context.above", long.pop("above", None))
    return _rates(name, table, 0), _rates(name, long, int(above))


def _rates(name: str, table: dict[str, Any], above: int) -> Rates:
    for key in table.keys() - set(_RATES):
        raise ValueError(f"{name} has the unknown rate {key!r} (known: {', '.join(_RATES)})")

    def rate(key: str, default: float | None = None) -> float:
        return _number(name, key, table.get(key, default))

    base = rate("input")
    write = rate("cache_write", base)
    read, hour = rate("cache_read", base), rate("cache_write_1h", write)
    return Rates(base, rate("output"), read, write, hour, above)


def _number(name: str, key: str, value: Any) -> float:
    try:
        number = float(str(value).strip().removeprefix("$"))
    except ValueError:
        number = math.nan
    if not 0 <= number < 1e9:
        raise ValueError(f"{name} needs a number of zero or more for {key}")
    return number
