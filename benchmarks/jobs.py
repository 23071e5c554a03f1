"""Tracing large graphs of Scout-AI jobs."""

import functools
import json
from collections.abc import Callable, Iterator

from benchmarks.harness import MAESTRO, Bench, Cost, Figure, output, ratio, timed


def run(bench: Bench) -> Iterator[Figure]:
    def prov(count: int, shape: str) -> Callable[[], Cost]:
        folder = bench.generated(f"{shape}{count}", "gen_jobs.py", count, "--shape", shape)
        command = bench.env(), MAESTRO, "prov", folder / "home/chats/root.chat"
        expected = json.loads((folder / "expected.json").read_text())["tokens"]["tt"]
        assert json.loads(output(*command, "--json"))["totals"]["total"] == expected
        return functools.partial(timed, *command)

    tree, shared, large = bench.race(
        prov(2000, "tree"), prov(2000, "layered"), prov(20_000, "tree")
    )
    yield Figure("2,000 jobs as a tree, CPU seconds", tree.cpu, None)
    yield ratio("2,000 with shared dependencies / as a tree", shared.wall, tree.wall, 3)
    yield ratio("20,000 / 2,000", large.wall, tree.wall, 12)
