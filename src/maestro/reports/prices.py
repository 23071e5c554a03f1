"""The rates in use."""

from msgspec import Struct

from maestro import clock, paths, pricing
from maestro.graph.filters import Filters
from maestro.graph.totals import unpriced
from maestro.graph.workspace import Workspace
from maestro.model import Report
from maestro.pricing.cards import Rates
from maestro.reports.usage import select


class PriceRow(Struct):
    """A model's rates today, in dollars per million tokens; none if no list has it."""

    model: str
    listed_as: str | None
    origin: str | None
    rates: list[Rates]


class PricesReport(Report):
    """The rates of some models, and the file that overrides them."""

    models: list[PriceRow]
    overrides: str
    note: str = pricing.NOTE


def prices(space: Workspace, models: list[str]) -> PricesReport:
    """Give the rates of some models, by default those that were used or overridden."""
    book, rows = pricing.PriceBook(), []
    used = {b.model: b.tally.unpriced_calls for b in select(space, Filters(), "model")}
    for model in models or sorted({*used, *book.overridden} - {"unknown"}):
        card = book.card(model)
        tiers = list(card.tiers(clock.now())) if card else []
        rows.append(
            PriceRow(model, card.name if card else None, card.origin if card else None, tiers)
        )
    missing = unpriced(row.model for row in rows if not row.rates and used.get(row.model, 1))
    return PricesReport(rows, paths.home("prices.toml"), warnings=missing)
