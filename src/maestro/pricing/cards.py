"""Rate cards: what a model charged, by date, time of day and size of prompt."""

import math

from msgspec import Struct

from maestro.clock import DAY
from maestro.model import Step


class Rates(Struct, frozen=True):
    """Dollars per million tokens, for requests whose whole prompt is larger than ``above``."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    above: int = 0


class Period(Struct, frozen=True):
    """Rates that hold from a time on, or between two times of the UTC day."""

    tiers: tuple[Rates, ...]
    since: int = 0
    hours: tuple[int, int] | None = None

    def covers(self, time: int) -> bool:
        """Tell whether the period applies at a time."""
        if self.hours is None:
            return time >= self.since
        start, end = self.hours
        return (time - start) % DAY < (end - start) % DAY


class Card(Struct, frozen=True):
    """The prices of one model. The last period that applies wins, else the first."""

    name: str
    origin: str  # bundled, updated or override
    periods: tuple[Period, ...]

    def tiers(self, time: int) -> tuple[Rates, ...]:
        """Return the rates in force at a time, smallest prompts first."""
        for period in self.periods[:0:-1]:
            if period.covers(time):
                return period.tiers
        return self.periods[0].tiers

    def price(self, steps: list[Step]) -> None:
        """Give each of some calls its own cost, in nanodollars."""
        # The rates change at most at midnight UTC, unless they go by the time of day.
        spell = 1 if any(period.hours for period in self.periods) else DAY
        current = -1
        for step in steps:
            if step.time // spell != current:
                current, tiers = step.time // spell, self.tiers(step.time)
                limit = tiers[1].above if len(tiers) > 1 else math.inf
            fresh, read, written = step.input, step.cache_read, step.cache_write
            rates, hour = tiers[0], step.cache_write_1h
            if (prompt := fresh + read + written) > limit:
                rates = [tier for tier in tiers if prompt > tier.above][-1]
            micro = fresh * rates.input + step.output * rates.output + read * rates.cache_read
            micro += (written - hour) * rates.cache_write + hour * rates.cache_write_1h
            step.cost, step.basis = int(1000 * micro + 0.5), "list"
