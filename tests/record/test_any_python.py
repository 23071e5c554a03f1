"""``maestro run`` on a Python of another version, in which nothing is installed.

A client is laid beside the program: urllib3, which is pure Python.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import urllib3

import maestro
from maestro.breadcrumb import list_breadcrumbs
from maestro.breadcrumbs import bridge
from maestro.record import hook
from maestro.record.boot import sitecustomize
from maestro.work_session import list_sessions
from tests.support.providers import Provider
from tests.support.server import serving

NAMED = os.environ.get("MAESTRO_TEST_PYTHON")  # read before the tests' empty environment is set
KEY = "ghp_" + "a1B2" * 9
PRELUDE = f"""
import os, sys, urllib3

def ask(prompt="Hello"):
    body = {{"model": "gpt-5.4", "messages": [{{"role": "user", "content": prompt}}]}}
    return urllib3.request("POST", os.environ["URL"] + "/v1/chat/completions", json=body).status

KEY = {KEY!r}
"""


def other_version():
    names = [f"python3.{minor}" for minor in range(11, 20) if minor != sys.version_info.minor]
    for python in filter(None, [NAMED, *map(shutil.which, names)]):
        if subprocess.run([python, "-c", ""], capture_output=True).returncode == 0:
            return python
    return pytest.skip("no other version of Python: name one in MAESTRO_TEST_PYTHON")


@pytest.fixture(scope="module", params=["other version", "same version"])
def python(request, tmp_path_factory):
    base = other_version() if request.param == "other version" else sys.executable
    folder = tmp_path_factory.mktemp("bare")
    subprocess.run([base, "-m", "venv", "--without-pip", folder], check=True)
    return folder / "bin/python"


@pytest.fixture
def run(python, project, cli):
    def run_program(source):
        (project / "app/program.py").write_text(PRELUDE + source)
        process = cli.start("run", "--", python, "app/program.py")
        out, err = process.communicate()
        assert process.returncode == 0, err
        return out, err

    (project / "app").mkdir()
    (project / "app/urllib3").symlink_to(Path(urllib3.__file__).parent)
    with serving(Provider()) as os.environ["URL"]:
        yield run_program


def everything_stored(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in files).decode(errors="replace")


def test_calls_are_priced_and_masked_with_the_users_own_patterns_too(run, cli, project, data):
    data.mkdir()
    (data / "redact.txt").write_text(r"ACME-\pL+")  # only RE2 knows this class
    assert run("print(ask(f'Use {KEY} and ACME-zebra'))") == ("200\n", "")
    (session,) = list_sessions()
    call, _ = list_breadcrumbs(session.session_id)
    assert call.prompt == "Use [REDACTED:token] and [REDACTED:custom]"
    assert call.cost == cli.totals()["cost_usd"] > 0
    assert KEY not in everything_stored(project / "docs", data)


def test_the_programs_own_packages_are_neither_shadowed_nor_used(run, cli, project):
    for name in ("maestro", "msgspec", "re2", "wrapt"):
        (project / f"app/{name}.py").write_text("MINE = True")
    out, err = run(
        """
import importlib.util, multiprocessing
import maestro, msgspec, re2, wrapt
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(ask, [KEY]) == [ask(KEY)]
    print(maestro.MINE, msgspec.MINE, re2.MINE, wrapt.MINE, importlib.util.find_spec("rich"))
"""
    )
    assert (out, err, cli.totals()["calls"]) == ("True True True True None\n", "", 2)
    assert KEY not in everything_stored(project / "docs")


def test_the_api_works_across_threads_and_forks_and_leaves_no_child(run, cli):
    out, err = run(
        """
from concurrent.futures import ThreadPoolExecutor
import maestro
from maestro.breadcrumb import get_breadcrumb_summary, list_breadcrumbs

with maestro.session("fix", "issue_id=7") as opened:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(ask, "abcdefgh"))
    if not os.fork():
        ask()
        os._exit(0)
    os.wait()
    maestro.auto_breadcrumb_wrapper(lambda password, text: "Done")("hunter2", "Go")
print(len(list_breadcrumbs(opened.session_id)), get_breadcrumb_summary(opened.session_id)["total_breadcrumbs"])
try:
    os.wait()
except ChildProcessError:
    print("alone")
"""
    )
    assert (out, err) == ("10 10\nalone\n", "")
    rows = cli.json("usage", "--by", "entity")["rows"]
    assert [(row["key"], row["calls"]) for row in rows] == [("issue_id=7", 10)]


def test_a_stream_left_open_is_recorded_at_exit(run, cli):
    source = """
url = os.environ["URL"] + "/v1/chat/completions"
left = urllib3.request("POST", url, json={"messages": []}, preload_content=False)
"""
    assert run(source) == ("", "")
    assert cli.totals()["estimated_calls"] == 1


def test_without_maestros_python_nothing_is_written_and_the_program_goes_on(run, project):
    out, err = run(
        f"""
import json, subprocess
if len(sys.argv) > 1:
    print(ask(KEY))
else:
    lender = json.loads(os.environ[{bridge.VARIABLE!r}]) | {{"executable": "/no/such/python"}}
    env = os.environ | {{{bridge.VARIABLE!r}: json.dumps(lender)}}
    subprocess.run([sys.executable, __file__, "again"], env=env)
"""
    )
    assert out == "200\n"
    assert "could not record" in err
    assert "no model call was recorded" in err
    assert KEY not in everything_stored(project / "docs")


def test_a_program_with_no_http_client_loads_nothing_of_ours():
    script = "import json, sys; print(json.dumps([m for m in sys.modules if 'maestro' in m]))"
    assert json.loads(maestro.run([sys.executable, "-c", script], capture_output=True).stdout) == []


def test_the_boot_file_watches_every_client():
    assert set(sitecustomize.CLIENTS) == set(hook.CLIENTS)
