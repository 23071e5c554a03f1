"""``why`` and ``search`` on the indexed 1 GB corpus."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import MAESTRO, Bench, Env, Figure, output, ratio, timed, usage

_LEFT = """
import sys
from maestro.graph import workspace
from maestro.reports import why
for line in workspace.ask(lambda space: why.as_left(space, sys.argv[1])).lines:
    print(line.text)
"""


def _checkout(env: Env, recorded: str) -> Path:
    """Put a file as its edits left it into a checkout, which is in another folder than they say."""
    project, _, inner = recorded.partition("/src/")
    root = Path(env["HOME"], Path(project).name)
    (root / ".git").mkdir(parents=True, exist_ok=True)
    (path := root / "src" / inner).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(output(env, Path(MAESTRO).with_name("python"), "-c", _LEFT, recorded))
    assert json.loads(output(env, MAESTRO, "why", path, "--json"))["edits"]
    return path


def run(bench: Bench) -> Iterator[Figure]:
    env = bench.indexed()
    files = json.loads(output(env, MAESTRO, "files", "--json"))["files"]
    files.sort(key=lambda file: (file["edits"], file["path"]))
    typical, busiest = (_checkout(env, files[n]["path"]) for n in (len(files) // 2, -1))
    building = timed(env, MAESTRO, "search", "retry")
    commands = {
        "why, a typical file": ("why", typical),
        "why, the file with most edits": ("why", busiest),
        "search, a rare word": ("search", "日本語"),
        "search, two very common words": ("search", "retry", "queue"),
    }
    rivals = [lambda words=words: timed(env, MAESTRO, *words) for words in commands.values()]
    warm, *costs = bench.race(lambda: usage(env), *rivals)
    for name, cost in zip(commands, costs, strict=True):
        yield ratio(f"{name} / warm usage", cost.wall, warm.wall, 3)
    yield ratio("first search, which indexes the text / warm usage", building.wall, warm.wall, None)
