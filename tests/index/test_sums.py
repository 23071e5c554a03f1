from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from maestro.index.sums import QUARTER, Days


@pytest.mark.parametrize("name", ["America/Havana", "America/Santiago", "Asia/Kathmandu"])
@pytest.mark.parametrize("order", [1, -1])
def test_days_hold_where_clocks_change_at_midnight(name, order):
    def day(quarter):
        return datetime.fromtimestamp(quarter * QUARTER / 1000, zone).date()

    zone, start = (
        ZoneInfo(name),
        int(datetime(2025, 1, 1, tzinfo=UTC).timestamp() * 1000) // QUARTER,
    )
    days = Days(zone)
    for quarter in range(start, start + 365 * 96)[::order]:
        assert day(days[quarter] - 1) < day(days[quarter]) == day(quarter)
