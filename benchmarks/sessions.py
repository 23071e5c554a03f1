"""Lists and one-task reports in a home with 30,000 sessions, against a warm ``usage``."""

import functools
import json
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.harness import MAESTRO, Bench, Figure, output, ratio, timed, usage
from tests.support.logs import START, Claude

SESSIONS = 30_000
_PROJECTS = 200
_SECONDS_APART = 500
_REPORTS = {
    "wsession list": (("wsession", "list"), 1.3),
    "prov": (("prov",), 1.3),
    "wsession show": (("wsession", "show"), 1.3),
    "wsession list --project": (("wsession", "list", "--project", "shop7"), None),
    "wsession list --json, all rows": (("wsession", "list", "--json"), None),
}
_MEGABYTES = 120


def write_sessions(home: Path) -> None:
    for number in range(SESSIONS):
        log = Claude(home, f"/work/shop{number % _PROJECTS}", time=START + number * _SECONDS_APART)
        log.prompt(f"Mend fault {number} in the cart").bash("pytest").reply().save()
    (home / "complete").touch()


def written(bench: Bench) -> Path:
    """Return the home that has the sessions."""
    home = bench.inputs.resolve() / "sessions"
    if not (home / "complete").exists():
        with ProcessPoolExecutor(1) as process:  # a child's peak memory starts from its parent's
            process.submit(write_sessions, home).result()
    return home


def run(bench: Bench) -> Iterator[Figure]:
    env = bench.env(CLAUDE_CONFIG_DIR=written(bench) / ".claude")
    first = usage(env)
    listed = json.loads(output(env, MAESTRO, "wsession", "list", "--json", "--limit", "1"))
    assert (listed["count"], listed["totals"]["calls"]) == (SESSIONS, 2 * SESSIONS), listed
    rivals = [functools.partial(timed, env, MAESTRO, *words) for words, _ in _REPORTS.values()]
    warm, *costs = bench.race(lambda: usage(env), *rivals)
    yield Figure("first usage, CPU seconds", first.cpu, None, f"{first.megabytes:.0f} MB")
    for (name, (_, target)), cost in zip(_REPORTS.items(), costs, strict=True):
        yield ratio(f"{name} / warm usage, CPU", cost.cpu, warm.cpu, target)
        yield Figure(f"{name}, MB", cost.megabytes, _MEGABYTES if target else None)
