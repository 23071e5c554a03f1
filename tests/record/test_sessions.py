import asyncio
import contextlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anyio
import pytest

import maestro
from maestro.work_session import list_sessions, load_session, resume_session, save_session
from tests.support.logs import Claude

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


POOLS = """
import multiprocessing, subprocess, sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.pool import ThreadPool
import maestro

def job(name):
    with maestro.session(purpose=name):
        pass
    subprocess.run([sys.executable, "-c", sys.argv[2], name + " process"], check=True)

if __name__ == "__main__":
    kind, _, method = sys.argv[1].partition(" ")
    context = multiprocessing.get_context(method or None)
    with maestro.session(purpose="starter"):
        if kind == "executor":
            pool = ProcessPoolExecutor(1, context)
        else:
            pool = context.Pool(1) if kind == "pool" else ThreadPool(1)
        list(pool.map(job, ["first"]))
    with pool:
        with maestro.session(purpose="ticket"):
            list(pool.map(job, ["second"]))
        list(pool.map(job, ["outside"]))
"""


@pytest.mark.parametrize("pool", ["executor fork", "executor spawn", "pool forkserver", "threads"])
def test_a_worker_bills_whoever_submitted_the_job(project, pool):
    (project / "pools.py").write_text(POOLS)
    subprocess.run([sys.executable, "pools.py", pool, CHILD], check=True)
    jobs = {"first": "starter", "second": "ticket", "outside": None}
    children = {f"{name} process": parent for name, parent in jobs.items()}
    assert parents() == {"starter": None, "ticket": None} | jobs | children


def test_as_a_decorator_each_call_is_a_session():
    @maestro.session("fix", "issue_id=7")
    def plain(name):
        leaf(name)
        raise ValueError(name)

    @maestro.session(purpose="waits")
    async def waits(name):
        await asyncio.sleep(0.01)
        leaf(name)
        return maestro.current_session().session_id

    @maestro.session()
    def yields():
        yield leaf("inside")

    async def main():
        return await asyncio.gather(waits("a"), waits("b"))

    with pytest.raises(ValueError, match="once"):
        plain("once")
    assert len(set(asyncio.run(main()))) == 2
    for _ in yields():
        leaf("between")
    below = {"once": "plain", "a": "waits", "b": "waits", "inside": "yields"}
    assert parents() == dict.fromkeys(("plain", "waits", "yields", "between")) | below
    failed = list_sessions(status="failed")
    assert [(one.purpose, one.related_entity) for one in failed] == [("plain", {"issue_id": "7"})]
    assert (list_sessions(status="running"), os.environ.get("MAESTRO_SESSION")) == ([], None)
    with pytest.raises(TypeError, match="parentheses"):
        maestro.session(leaf)


def test_the_session_of_a_dead_process_is_not_running(cli):
    def statuses():
        shown = [row["status"] for row in cli.json("wsession", "list")["sessions"]]
        return shown + [one.status for one in list_sessions()]

    script = "import maestro\nwith maestro.session(): input('up\\n')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        assert statuses() == ["running"] * 2
        process.kill()
    assert statuses() == ["interrupted"] * 2
    save_session(resume_session(list_sessions()[0]))
    assert statuses() == ["running"] * 2


@pytest.mark.parametrize(
    ("change", "status"), [({"started": "1"}, "interrupted"), ({"machine": "other"}, "running")]
)
def test_a_reused_process_id_is_seen_through_and_another_machine_is_trusted(change, status):
    with maestro.session() as opened:
        file = Path(opened.path).with_name("process.json")
        file.write_text(json.dumps(json.loads(file.read_text()) | {"started": "2"} | change))
        assert load_session(opened.path).status == status
    assert not file.exists()


def test_a_session_that_is_kept_by_hand_outlives_its_process():
    script = "from maestro.work_session import create_session; create_session('fix')"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert [one.status for one in list_sessions()] == ["running"]


def test_agents_started_in_concurrent_sessions_are_each_their_own_tickets(home, project, cli):
    logs = [Claude(home, project).prompt("Go").reply() for _ in range(4)]
    for log in logs:
        log.save()

    def command(log, *options):
        return ["sh", "-c", f"""echo '{{"type":"system","session_id":"{log.id}"}}'""", *options]

    async def as_the_agent_sdk_does(number):
        async with maestro.session("fix", f"issue_id={number}"):
            words = command(logs[number], "--output-format", "stream-json")
            async with await anyio.open_process(words) as process:
                assert logs[number].id.encode() in await process.stdout.receive()

    async def main():
        await asyncio.gather(as_the_agent_sdk_does(0), as_the_agent_sdk_does(1))

    asyncio.run(main())
    with maestro.session("fix", "issue_id=2"):
        subprocess.run(command(logs[2], "--output-format=json"), capture_output=True, text=True)
        subprocess.run(command(logs[3]), capture_output=True)  # it only shows a log
    rows = cli.json("usage", "--by", "entity")["rows"]
    tickets = ["issue_id=0", "issue_id=1", "issue_id=2", "(none)"]
    assert {row["key"]: row["calls"] for row in rows} == dict.fromkeys(tickets, 1)
