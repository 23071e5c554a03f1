"""How often ``why`` is right, on simulated histories whose truth is known."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.harness import Bench, Figure
from tests.support import simulation

SEEDS = range(1000, 1500)  # the tests use others


def run(bench: Bench) -> Iterator[Figure]:
    score = Counter[str]()
    for seed in SEEDS:
        with mock.patch.dict(os.environ, env := bench.env(), clear=True):
            score += simulation.score(Path(env["HOME"]), seed)
    for name, right, of, target in (
        ("precision of exact", "exact right", "exact", 0.99),
        ("precision of likely", "likely right", "likely", None),
        ("recall of agents' lines", "right", "by agents", 0.95),
        ("people's lines given to no agent", "left alone", "by people", None),
    ):
        yield Figure(name, score[right] / score[of], target, f"of {score[of]:,} lines", True)
