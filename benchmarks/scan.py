"""Reading 1 GB of Claude Code logs, beside ccusage."""

import json
import os
import sys
from collections.abc import Iterator

from benchmarks.harness import MAESTRO, Bench, Cost, Figure, output, ratio, timed, usage
from tests.support.logs import Claude, jsonl


def run(bench: Bench) -> Iterator[Figure]:
    if not bench.ccusage:
        sys.exit("scan needs ccusage: npm install ccusage@20.0.24, and name it with --ccusage")
    large, small, env = bench.logs(1000), bench.logs(100), bench.indexed()
    totals = json.loads(output(env, MAESTRO, "usage", "--json"))["totals"]
    expected = json.loads((large / "expected.json").read_text())
    assert all(totals[key] == expected[key] for key in totals.keys() & expected.keys()), totals
    log = max(large.glob("projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    size, session = log.stat().st_size, Claude(env["HOME"], session=log.stem)

    def appended() -> Cost:  # the dearest case: 27 MB, with 56 sub-agents to settle again
        with log.open("ab") as file:
            file.write(jsonl(session.reply().rows[-1:]))
        return usage(env)

    try:
        theirs, first, tenth, warm, grown = bench.race(
            lambda: timed(env, bench.ccusage, "daily", "--json", "--offline"),
            lambda: usage(bench.env(CLAUDE_CONFIG_DIR=large)),
            lambda: usage(bench.env(CLAUDE_CONFIG_DIR=small)),
            lambda: usage(env),
            appended,
            rounds=2 * bench.rounds,
        )
    finally:
        os.truncate(log, size)
    yield ratio("first scan / ccusage, CPU", first.cpu, theirs.cpu, 1)
    yield ratio("first scan / ccusage, wall", first.wall, theirs.wall, 1)
    yield Figure("largest process, MB", first.megabytes, 250, f"ccusage {theirs.megabytes:.0f}")
    yield ratio("nothing changed / ccusage", warm.wall, theirs.wall, 0.1)
    yield ratio("one line appended to the largest log / ccusage", grown.wall, theirs.wall, 0.1)
    yield ratio("1 GB / 100 MB", first.wall, tenth.wall, 10)
