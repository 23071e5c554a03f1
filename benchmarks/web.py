"""Serving the home page and a long task, on the 1 GB corpus."""

import subprocess
import urllib.request
from collections.abc import Iterator

from benchmarks.harness import MAESTRO, Bench, Cost, Figure, clocked, ratio, usage
from tests.support.logs import Claude, jsonl

STEPS = 5000


def run(bench: Bench) -> Iterator[Figure]:
    env = bench.env()
    task, other = Claude(env["HOME"]).prompt("Check every shelf"), Claude(env["HOME"]).save()
    for number in range(STEPS):
        task.bash(f"check shelf {number}", "in order\n" * 200, text="Now the **next** one.")
    task.save()
    env["CLAUDE_CONFIG_DIR"] = f"{bench.logs(1000)},{env['HOME']}/.claude"
    usage(env)
    command = [MAESTRO, "serve", "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, env=env, cwd=env["HOME"], **pipes) as server:
        base, _, token = server.stdout.readline().strip().partition("/?")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def get(path: str, query: str = "") -> Cost:
            return clocked(lambda: opener.open(f"{base}/{path}?{token}&{query}").read())

        def after_growing(log: Claude, *address: str) -> Cost:
            with log.path.open("ab") as file:
                file.write(jsonl(log.reply().rows[-1:]))
            return get(*address)

        try:
            warm, fresh, home, first, last = bench.race(
                lambda: usage(env),
                lambda: after_growing(other, ""),
                lambda: get(""),
                lambda: get("task", f"id={task.id}"),
                lambda: get("task", f"id={task.id}&page=-1"),
            )
            (reread,) = bench.race(lambda: after_growing(task, "task", f"id={task.id}&page=-1"))
        finally:
            server.terminate()
    yield ratio("home / warm usage", home.wall, warm.wall, 1)
    yield ratio("home, just after a log grew / warm usage", fresh.wall, warm.wall, None)
    yield ratio("a 5,000-step task / warm usage", first.wall, warm.wall, 1)
    yield ratio("its last page / warm usage", last.wall, warm.wall, None)
    yield ratio("its last page, just after it grew / warm usage", reread.wall, warm.wall, None)
