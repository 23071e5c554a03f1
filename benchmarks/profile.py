"""``profile``: its error on logs with a known cause for every dollar, and its speed."""

import json
import sys
from collections.abc import Iterator

from benchmarks.harness import MAESTRO, TOOLS, Bench, Figure, output, ratio, timed, usage

SEEDS = range(1, 21)
ALLOWED_PERCENT = {"parts": 2, "what_if": 2, "tools": 5}
WHAT_IFS = [f"--what-if={rule}" for rule in ("cache=5m", "cache=1h", "model=claude-haiku-4-5")]


def accuracy(bench: Bench) -> Iterator[Figure]:
    worst, wrong_misses = dict.fromkeys(ALLOWED_PERCENT, 0.0), 0
    for seed in SEEDS:
        folder = bench.scratch / f"context{seed}"
        env = bench.env(CLAUDE_CONFIG_DIR=folder)
        output(env, sys.executable, TOOLS / "gen_context.py", folder, "--seed", seed)
        truth = json.loads((folder / "truth.json").read_text())
        ours = json.loads(output(env, MAESTRO, "profile", "--json", *WHAT_IFS))
        for table in worst:
            errors = (abs(ours[table][name] / cost - 1) for name, cost in truth[table].items())
            worst[table] = max(worst[table], 100 * max(errors))
        wrong_misses += sum(abs(n - truth["misses"].get(k, 0)) for k, n in ours["misses"].items())
    for table, percent in worst.items():
        yield Figure(f"worst error in {table}, %", percent, ALLOWED_PERCENT[table])
    yield Figure("misses miscounted", wrong_misses, 0)


def run(bench: Bench) -> Iterator[Figure]:
    yield from accuracy(bench)
    env = bench.indexed()
    timed(env, MAESTRO, "search", "retry")  # builds the second tier
    first = timed(env, MAESTRO, "profile")
    commands = {"profile": (), "with three what-ifs": WHAT_IFS, "of one task": ("latest",)}
    rivals = [lambda more=more: timed(env, MAESTRO, "profile", *more) for more in commands.values()]
    warm, *costs = bench.race(lambda: usage(env), *rivals)
    for name, cost in zip(commands, costs, strict=True):
        yield ratio(f"{name} / warm usage", cost.wall, warm.wall, 3)
    yield ratio("its first run / warm usage", first.wall, warm.wall, None)
