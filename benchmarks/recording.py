"""What recording costs the host program."""

import itertools
import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import maestro
from benchmarks.harness import MAESTRO, Bench, Cost, Figure, clocked, output, ratio, timed
from maestro import breadcrumb

PROSE = "Round the cart's total to cents, and add a test for an empty cart and for refunds.\n"
CODE = (
    'def total(items):\n    return round(sum(item["price"] * item["count"] for item in items), 2)\n'
)
PROMPT, RESPONSE = (PROSE * 20)[:1024], ((PROSE + CODE) * 20)[:3072]
MODEL = "claude-sonnet-4-5"
CALLS = 500  # in each round
STORED = 100_000
HUGE = 3_000_000
CHECKOUT = Path(__file__).resolve().parents[1]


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
        yield _capturing(bench, Path(env["HOME"]))
        yield _huge_argument(bench)
        yield _summary(bench)
    yield _as_a_guest(bench)


def _record() -> str:
    crumb = breadcrumb.create_breadcrumb(
        PROMPT, RESPONSE, model_used=MODEL, token_count={"input": 256, "output": 768}
    )
    return breadcrumb.write_breadcrumb(crumb)


def _each(work: Callable[[], object]) -> Callable[[], Cost]:
    return lambda: Cost(clocked(lambda: [work() for _ in range(CALLS)]).wall / CALLS)


def _bare_write(folder: Path) -> Callable[[], None]:
    """Return a function that writes as many bytes as a breadcrumb has, and renames the file."""
    data, numbers = Path(_record()).read_bytes(), itertools.count()
    folder.mkdir()

    def write() -> None:
        path = f"{folder}/{next(numbers)}.json"
        with open(path + ".tmp", "wb") as file:
            file.write(data)
        os.replace(path + ".tmp", path)

    return write


def _writing(bench: Bench, home: Path) -> Iterator[Figure]:
    @maestro.auto_breadcrumb_wrapper(model=MODEL)
    def ask(prompt: str) -> str:
        return RESPONSE

    with maestro.session("benchmark"):
        rivals = (_bare_write(home / "bare"), _record, lambda: ask(PROMPT))
        bare, direct, wrapped = bench.race(*map(_each, rivals))
    yield ratio("create and write 4 KB / bare atomic write", direct.wall, bare.wall, 3)
    yield ratio("the same by decorator / bare atomic write", wrapped.wall, bare.wall, 3)


def _capturing(bench: Bench, home: Path) -> Figure:
    """Time what capture adds to a request, over a transport that answers from memory."""
    import httpx

    usage = {"input_tokens": 256, "output_tokens": 768}
    answer = json.dumps({"content": [{"type": "text", "text": RESPONSE}], "usage": usage})
    transport = httpx.MockTransport(lambda request: httpx.Response(200, content=answer))
    client = httpx.Client(transport=transport)
    body = {"model": MODEL, "messages": [{"role": "user", "content": PROMPT}]}
    post = _each(lambda: client.post("http://localhost/v1/messages", json=body))

    def captured() -> Cost:
        maestro.instrument()
        cost = post()
        maestro.uninstrument()
        return cost

    with maestro.session("benchmark"):
        bare, without, ours = bench.race(_each(_bare_write(home / "bare-http")), post, captured)
    return ratio(
        "added to an HTTP call / bare atomic write", ours.wall - without.wall, bare.wall, 3
    )


def _huge_argument(bench: Bench) -> Figure:
    numbers = [0.5] * HUGE
    recorded = maestro.auto_breadcrumb_wrapper(len)
    with maestro.session("benchmark"):
        ours, encoding = bench.race(
            lambda: clocked(lambda: recorded(numbers)),
            lambda: clocked(lambda: json.dumps(numbers)),
        )
    return ratio("decorator on 3 million numbers / json.dumps", ours.wall, encoding.wall, 1)


def _as_a_guest(bench: Bench) -> Figure:
    """Time the same write under ``maestro run``, in an environment with nothing installed."""
    env = bench.env(PYTHONPATH=CHECKOUT)
    output(env, sys.executable, "-m", "venv", "--without-pip", "guest")
    script = f"import benchmarks.recording as b; b.print_times({bench.rounds})"
    printed = output(env, MAESTRO, "run", "--", "guest/bin/python", "-c", script)
    bare, ours = map(float, printed.split())
    return ratio("create and write in another Python / bare write", ours, bare, 3)


def print_times(rounds: int) -> None:
    bench = Bench(Path.cwd(), Path.cwd(), rounds, None)
    costs = bench.race(_each(_bare_write(Path.cwd() / "bare")), _each(_record))
    print(*(cost.wall for cost in costs))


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
