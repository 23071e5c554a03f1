"""No wrong total without a warning, and no traceback. ``benchmarks/faults.py`` runs far more."""

import pytest

from tests.support.faults import Trial


@pytest.mark.parametrize("seed", range(4))
def test_random_mishaps(seed):
    assert Trial(seed).run(steps=30)["right"] >= 2
