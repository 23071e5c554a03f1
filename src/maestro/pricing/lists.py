"""List prices from genai-prices, turned into rate cards. Slow to import."""

import re
from datetime import UTC, datetime, time
from typing import Any

import genai_prices
from genai_prices import types
from genai_prices.data_snapshot import DataSnapshot, get_snapshot

from maestro.errors import MaestroError
from maestro.pricing.cards import Card, Period, Rates


def bundled() -> DataSnapshot:
    """Return the price list that is installed with genai-prices."""
    return get_snapshot()


def download(url: str | None) -> bytes:
    """Fetch the newest price list, and check that it can be read."""
    import urllib.request

    url = url or genai_prices.update_prices.DEFAULT_UPDATE_URL
    try:
        request = urllib.request.Request(url, headers={"User-Agent": "maestro"})
        with urllib.request.urlopen(request, timeout=30) as response:
            data: bytes = response.read(64 << 20)
        parse(data)
    except (OSError, ValueError) as error:
        cause = str(error).split("\n")[0]
        raise MaestroError(
            f"could not get prices from {url} ({cause}); the present ones stay in use"
        ) from None
    return data


def parse(data: bytes) -> DataSnapshot:
    """Read a downloaded price list."""
    import json

    from genai_prices.units import UnitRegistry

    raw: Any = json.loads(data)
    registry = None
    if isinstance(raw, dict) and "units" in raw:
        registry = UnitRegistry(raw["units"])
        raw = raw.get("providers")
    if not raw or not isinstance(raw, list):
        raise ValueError("it is not a list of providers")
    # genai-prices has no public way to read a saved list; the dependency is capped for this.
    return DataSnapshot(types._providers_from_raw(raw, registry), from_auto_update=True)


def find(snapshot: DataSnapshot, model: str, origin: str) -> Card | None:
    """Look a model up under the name it was logged with, then without its cloud's decorations."""
    name = re.sub(r"\[\w+\]$", "", model.strip().lower())
    last = name.rsplit("/", 1)[-1]
    plain = re.sub(r"^(?:[a-z-]+\.)?anthropic\.|-v\d+(?::\d+)?$", "", last)
    cloud = "aws" if "anthropic." in last or "amazon." in last else None
    for ref, provider in ((last, cloud), (plain, None), (name, "openrouter" * ("/" in name))):
        try:
            seller, info = snapshot.find_provider_model(ref, None, provider or None, None)
        except LookupError:
            continue
        prices = info.prices
        dated = prices if isinstance(prices, list) else [types.ConditionalPrice(prices=prices)]
        if dated:
            return Card(f"{seller.id}/{info.id}", origin, tuple(map(_period, dated)))
    return None


def _period(price: types.ConditionalPrice) -> Period:
    tiers, when = _tiers(price.prices), price.constraint
    if isinstance(when, types.StartDateConstraint):
        start = datetime.combine(when.start_date, time(), UTC)
        return Period(tiers, since=int(start.timestamp()) * 1000)
    if isinstance(when, types.TimeOfDateConstraint):
        return Period(tiers, hours=(_of_day(when.start_time), _of_day(when.end_time)))
    return Period(tiers)


def _of_day(moment: time) -> int:
    on_a_day = datetime.combine(datetime(2000, 1, 2), moment, moment.tzinfo or UTC)
    return int(on_a_day.timestamp()) % 86_400 * 1000


def _tiers(price: types.ModelPrice) -> tuple[Rates, ...]:
    def first(*candidates: Any) -> Any:
        return next((c for c in candidates if c is not None), 0)

    columns = (
        first(price.input_mtok),
        first(price.output_mtok),
        first(price.cache_read_mtok, price.input_mtok),
        first(price.cache_write_mtok, price.input_mtok),
        first(price.cache_write_1h_mtok, price.cache_write_mtok, price.input_mtok),
    )
    starts = {0} | {tier.start for column in columns for tier in getattr(column, "tiers", ())}
    return tuple(Rates(*(_at(c, start) for c in columns), start) for start in sorted(starts))  # type: ignore[call-arg,arg-type]


def _at(column: Any, start: int) -> float:
    if not isinstance(column, types.TieredPrices):
        return float(column)
    return float([column.base, *(t.price for t in column.tiers if t.start <= start)][-1])
