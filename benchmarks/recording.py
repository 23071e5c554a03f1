"""What recording costs the host program."""

import itertools
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import maestro
from benchmarks.harness import Bench, Cost, Figure, clocked, ratio, timed
from maestro import breadcrumb

PROSE = "Round the cart's total to cents, and add a test for an empty cart and for refunds.\n"
CODE = (
    'def total(items):\n    return round(sum(item["price"] * item["count"] for item in items), 2)\n'
)
PROMPT, RESPONSE = (PROSE * 20)[:1024], ((PROSE + CODE) * 20)[:3072]
MODEL, CALLS, STORED = "claude-sonnet-4-5", 2000, 100_000


def run(bench: Bench) -> Iterator[Figure]:
    env = bench.env()
    ours, bare = bench.race(
        lambda: timed(env, sys.executable, "-c", "import maestro"),
        lambda: timed(env, sys.executable, "-c", "pass"),
        rounds=5 * bench.rounds,
    )
    yield ratio("import maestro / interpreter start", ours.wall, bare.wall, 5)
    with mock.patch.dict(os.environ, env | {"MAESTRO_DOCS_ROOT": env["HOME"]}, clear=True):
        yield from _writing(bench, Path(env["HOME"]))
        yield _summary(bench)


def _record() -> str:
    crumb = breadcrumb.create_breadcrumb(
        PROMPT, RESPONSE, model_used=MODEL, token_count={"input": 256, "output": 768}
    )
    return breadcrumb.write_breadcrumb(crumb)


def _each(work: Callable[[], object]) -> Callable[[], Cost]:
    return lambda: Cost(clocked(lambda: [work() for _ in range(CALLS)]).wall / CALLS)


def _writing(bench: Bench, home: Path) -> Iterator[Figure]:
    @maestro.auto_breadcrumb_wrapper(model=MODEL)
    def ask(prompt: str) -> str:
        return RESPONSE

    def atomic() -> None:
        path = f"{folder}/{next(numbers)}.json"
        with open(path + ".tmp", "wb") as file:
            file.write(data)
        os.replace(path + ".tmp", path)

    (folder := home / "bare").mkdir()
    with maestro.session("benchmark"):
        data, numbers = Path(_record()).read_bytes(), itertools.count()
        bare, plain, wrapped = bench.race(*map(_each, (atomic, _record, lambda: ask(PROMPT))))
    yield ratio("create and write 4 KB / bare atomic write", plain.wall, bare.wall, 3)
    yield ratio("the same by decorator / bare atomic write", wrapped.wall, bare.wall, 3)


def _summary(bench: Bench) -> Figure:
    with maestro.session("benchmark") as session:
        (folder,) = {os.path.dirname(_record()) for _ in range(STORED)}

    def summary() -> None:
        assert breadcrumb.get_breadcrumb_summary(session.session_id)["total_breadcrumbs"] == STORED

    ours, bare = bench.race(
        lambda: clocked(summary),
        lambda: clocked(lambda: [entry.stat().st_size for entry in os.scandir(folder)]),
    )
    return ratio("summary of 100,000 / listing and stat-ing them", ours.wall, bare.wall, 2)
