import asyncio
import contextlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import maestro
from maestro.work_session import list_sessions, load_session

CHILD = "import maestro, sys\nwith maestro.session(purpose=sys.argv[1]): pass"


def parents():
    purposes = {one.session_id: one.purpose for one in list_sessions()}
    return {one.purpose: purposes.get(one.parent_session_id) for one in list_sessions()}


def leaf(name):
    with maestro.session(purpose=name):
        pass


def test_sessions_nest_across_tasks_threads_and_processes(tmp_path):
    async def branch(name, pool):
        async with maestro.session(purpose=name):
            await asyncio.sleep(0.05)
            await asyncio.wrap_future(pool.submit(leaf, f"{name} thread"))
            words = (sys.executable, "-c", CHILD, f"{name} process")
            await (await asyncio.create_subprocess_exec(*words, cwd=tmp_path)).wait()

    async def main():
        with ThreadPoolExecutor(1) as pool, maestro.session(purpose="top"):
            await asyncio.gather(branch("a", pool), branch("b", pool))

    asyncio.run(main())
    below = {f"{name} {kind}": name for name in "ab" for kind in ("thread", "process")}
    assert parents() == {"top": None, "a": "top", "b": "top"} | below
    assert (maestro.current_session(), os.environ.get("MAESTRO_SESSION")) == (None, None)


@pytest.mark.parametrize(
    ("error", "status"),
    [(ValueError(), "failed"), (KeyboardInterrupt(), "interrupted"), (SystemExit(0), "completed")],
)
def test_a_session_closes_with_the_right_status(error, status):
    with contextlib.suppress(type(error)), maestro.session() as opened:
        raise error
    assert load_session(opened.path).status == status


def test_the_example_is_one_tree_that_any_project_can_report_on(home, cli, monkeypatch):
    example = Path(__file__).parents[2] / "examples/orchestrator.py"
    subprocess.run([sys.executable, example], check=True, capture_output=True)
    monkeypatch.chdir(home)
    labels = sorted(node["label"] for node in cli.nodes().values())
    assert labels == ["Write the release note", "Write the summary", "Write the upgrade steps"]
    rows = cli.json("usage", "--by", "entity")["rows"]
    assert [(r["key"], r["calls"], r["tool_calls"]) for r in rows] == [("issue_id=42", 3, 2)]
    assert "child of" in cli("wsession", "timeline", "--include-children")
