"""The status line and the guard in a large home, against a warm ``usage`` in a small one."""

import json
import time
from collections.abc import Callable, Iterator

from benchmarks.harness import MAESTRO, Bench, Cost, Env, Figure, ratio, timed, usage
from tests.support.logs import Claude, jsonl

CALLS = 300  # in the running task, each with 8 kB of output
TARGET = 1.5


def running_task(env: Env) -> Claude:
    task = Claude(env["HOME"], time=time.time() - 10 * CALLS).prompt("Add a cart total")
    for number in range(CALLS):
        task.bash(f"cat part{number}.py", "total += price\n" * 500)
    return task.save()


def run(bench: Bench) -> Iterator[Figure]:
    small, large = bench.env(), bench.env()
    running_task(small)
    task = running_task(large)
    large["CLAUDE_CONFIG_DIR"] = f"{large['HOME']}/.claude,{bench.logs(1000)}"
    usage(large)
    payload = bench.scratch / "payload.json"
    told = {"transcript_path": str(task.path), "hook_event_name": "PreToolUse"}
    payload.write_text(json.dumps(told))

    def grow() -> None:
        written = len(task.rows)
        task.bash(f"echo {written}")
        with task.path.open("ab") as file:
            file.write(jsonl(task.rows[written:]))

    def inside_agent(words: str, grows: bool) -> Callable[[], Cost]:
        def measure() -> Cost:
            if grows:
                grow()
            return timed(
                large, "sh", "-c", f'exec "$0" {words} --no-refresh <"$1"', MAESTRO, payload
            )

        return measure

    rivals = {
        "statusline, after a new call": inside_agent("statusline", grows=True),
        "statusline, nothing new": inside_agent("statusline", grows=False),
        "guard, after a new call": inside_agent("guard --max-usd 99 --max-repeats 5", grows=True),
    }
    warm, *costs = bench.race(lambda: usage(small), *rivals.values())
    for name, cost in zip(rivals, costs, strict=True):
        target = TARGET if name.startswith("statusline") else None
        yield ratio(f"{name} / small usage", cost.cpu, warm.cpu, target)
