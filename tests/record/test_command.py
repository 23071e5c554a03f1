import contextlib
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest

import maestro
from maestro.record import command, process
from maestro.record.agents import SessionIds
from maestro.work_session import list_sessions
from tests.support.logs import Claude
from tests.support.shop import TAX


def test_output_input_and_status_pass_through(cli):
    run = cli.start(
        "run",
        "--entity",
        "issue_id=42",
        "--",
        "sh",
        "-c",
        "cat; echo e >&2; exit 3",
        stdin=subprocess.PIPE,
    )
    out, err = run.communicate("hello")
    assert (out, err.splitlines()[0], run.returncode) == ("hello", "e", 3)
    (session,) = list_sessions()
    assert (session.status, session.related_entity) == ("failed", {"issue_id": "42"})


def test_a_terminal_stays_a_terminal(cli):
    ours, theirs = pty.openpty()
    assert cli.start("run", "--", "test", "-t", "1", stdout=theirs).wait() == 0
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_signals_reach_the_command(cli, number):
    run = cli.start(
        *("run", "--", "sh", "-c", "echo up; exec sleep 60"),
        stdin=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a background job ignores SIGINT
    )
    run.stdout.readline()
    run.send_signal(number)
    assert (run.wait(), list_sessions()[0].status) == (128 + number, "interrupted")


def test_a_signal_that_was_ignored_stays_ignored(cli):
    run = cli.start(
        *("run", "--", "sh", "-c", "kill -HUP $$; echo alive"),
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    )
    assert run.communicate()[0] == "alive\n"


def test_on_windows_a_launcher_is_found_by_its_bare_name(project, monkeypatch):
    launcher = project / "agent.cmd"
    launcher.write_text("#!/bin/sh\necho launched $1")
    launcher.chmod(0o755)
    monkeypatch.setattr(process, "_ON_WINDOWS", True)
    monkeypatch.setattr(shutil, "which", lambda name, path=None: {"agent": str(launcher)}.get(name))
    assert maestro.run(["agent", "now"], capture_output=True).stdout == "launched now\n"


@pytest.mark.parametrize(
    ("line", "session_type", "entity"),
    [
        ("work track cli", "work_track", {"track_id": "cli"}),
        ("work Phase 2 --entity track_id=cli", "work_phase", {"phase_id": "2", "track_id": "cli"}),
        ("work --purpose Totals issue 42", "work_issue", {"issue_id": "42"}),
        ("discuss", "discussion", {}),
        ("fix", "fix", {}),
        ("fix 7 --purpose Totals", "fix", {"issue_id": "7"}),
    ],
)
def test_shorthands(cli, line, session_type, entity):
    cli(*line.split(), "--", "sh", "-c", "exit $#", "--", "--json", "--", status=2)
    (session,) = list_sessions()
    assert (session.session_type, session.related_entity) == (session_type, entity)


@pytest.mark.parametrize("line", ["fix python agent.py", "fix 7", "work issue -- true", "discuss"])
def test_a_shorthand_that_lacks_a_part_runs_nothing(cli, line):
    cli(*line.split(), status=2)
    assert list_sessions() == []


def test_a_run_with_no_call_says_so(cli):
    cli("run", "--", "true")
    assert "no model call was recorded" in cli.err
    cli("run", "--json", "--", "true")
    assert "no model call" in json.loads(cli.err)["warnings"][0]["message"]


def test_the_function_says_so_once_for_each_program(project, caplog):
    (program := project / "idle").symlink_to(shutil.which("true"))
    for _ in range(2):
        maestro.run([program])
    assert caplog.text.count("idle: no model call was recorded") == 1


def test_a_companion_can_set_the_environment_and_stop_the_command(project):
    @contextlib.contextmanager
    def companion(launch):
        def stop_once_started():
            while not (launch.child and (project / "seen").exists()):
                time.sleep(0.01)
            launch.stop()

        launch.env["NAME"] = "seen"
        threading.Thread(target=stop_once_started, daemon=True).start()
        yield

    words = ["sh", "-c", "touch $NAME; exec sleep 60"]
    result = command.record_command(words, "run", {}, companions=[companion])
    assert (result.returncode, result.session.status) == (-signal.SIGTERM, "interrupted")


def test_a_missing_program(cli):
    cli("run", "--", "no-such-program", status=127)
    assert "no-such-program" in cli.err


@pytest.mark.parametrize("shown", [True, False])
def test_an_agents_log_becomes_a_child_counted_once(home, project, cli, shown):
    logs = [Claude(home, folder) for folder in (project, home / "elsewhere")]
    event = f'{{"type":"system","session_id":"{logs[0].id}"}}' * shown
    run = cli.start(
        "run",
        "--entity",
        "issue_id=7",
        "--",
        "sh",
        "-c",
        f"echo '{event}'; read x",
        stdin=subprocess.PIPE,
    )
    run.stdout.readline()
    for log in logs:
        log.time = time.time() - 3
        log.prompt("Go").reply().save()
    assert run.communicate("\n")[1] == ""
    report = cli.json("prov", list_sessions()[0].session_id)
    assert [(e["to"], e["inferred"]) for e in report["edges"]] == [(logs[0].id, not shown)]
    rows = cli.json("usage", "--by", "entity")["rows"]
    assert {row["key"]: row["calls"] for row in rows} == {"issue_id=7": 1, "(none)": 1}


def test_changes_by_any_means_are_recorded_and_git_is_left_alone(project, cli):
    shutil.rmtree(".git")
    script = "git init -q; echo a > a; echo b > b; echo c > c; echo junk > .gitignore; git add a b"
    subprocess.run(["sh", "-c", script], check=True)
    before = {path: path.read_bytes() for path in project.glob(".git/**/*") if path.is_file()}
    maestro.run(["sh", "-c", "echo more >> a; rm b; echo d > 'd e'; echo x > junk"])
    changes = {
        f["path"][len(str(project)) + 1 :]: f["operation"] for f in cli.json("files")["files"]
    }
    assert changes == {"a": "modify", "b": "delete", "d e": "create"}
    assert before == {
        path: path.read_bytes() for path in project.glob(".git/**/*") if path.is_file()
    }


def test_the_programs_own_sitecustomize_still_runs(project):
    (project / "sitecustomize.py").write_text("print('mine')")
    os.environ["PYTHONPATH"] = str(project)
    assert maestro.run([sys.executable, "-c", ""], capture_output=True).stdout == "mine\n"


def test_renaming_a_file_does_not_claim_its_lines(project, cli):
    subprocess.run(["git", "init", "-q"], check=True)
    (project / "old.py").write_text(TAX)
    maestro.run(["sh", "-c", "mv old.py new.py; echo 'ZERO = 0' >> new.py"])
    assert [line["confidence"] for line in cli.json("why", "new.py")["lines"]] == ["none"] * 4 + [
        "likely"
    ]
    assert [file["operation"] for file in cli.json("files")["files"]] == ["modify", "delete"]


def test_an_agent_under_a_command_keeps_its_own_requests_and_edits(home, project, cli):
    subprocess.run(["git", "init", "-q"], check=True)
    log = Claude(home, project, time=time.time() - 60).prompt("Add tax").write("tax.py", TAX)
    log.prompt("Thanks").reply().save()
    script = f"printf '{TAX}' > tax.py; echo made > other.txt; echo '\"session_id\":\"{log.id}\"'"
    maestro.run(["sh", "-c", script], capture_output=True)
    (line,) = cli.json("why", "tax.py:1")["lines"]
    assert (line["prompts"], line["request_totals"]["calls"]) == (["Add tax"], 1)
    assert cli.json("why", "other.txt")["lines"][0]["request_totals"]["calls"] == 2
    assert [file["edits"] for file in cli.json("files")["files"]] == [1, 1]


def test_a_list_finds_a_session_inside_another(cli):
    with (
        maestro.session("fix", "issue_id=7"),
        maestro.session("work_issue", "issue_id=42") as inner,
    ):
        maestro.auto_breadcrumb_wrapper(lambda prompt: "Done")("Go")
    for flags in (("--entity", "issue_id=42"), ("--type", "work_issue")):
        (row,) = cli.json("ws", "list", *flags)["sessions"]
        assert (row["id"], row["totals"]["calls"]) == (inner.session_id, 1)


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        ('{"type":"step_start","sessionID":"ses_%s"}', ["ses_%s"]),
        ('{"sessionId": "ses_%s"}', ["ses_%s"]),
        ('{"output":"{\\"session_id\\":\\"ses_%s\\"}"}', []),
    ],
)
def test_any_agents_session_id_is_heard_once_however_the_output_is_cut(project, event, expected):
    digits = "3f1c" * 6
    ids, output = SessionIds(str(project)), (event % digits).encode() * 2
    heard = [id_ for byte in output for id_ in ids.new_in(bytes([byte]))]
    assert heard == [id_ % digits for id_ in expected]


@pytest.mark.parametrize("prefix", ["", "T-", "session_"])
def test_a_uuid_is_heard_with_its_prefix(project, prefix):
    id_ = prefix + "01234567-89ab-7cde-8f01-23456789abcd"
    assert SessionIds(str(project)).new_in(f'{{"session_id":"{id_}"}}'.encode()) == [id_]


def test_a_killed_run_is_interrupted_and_keeps_the_agent_that_it_started(home, project, cli):
    run = cli.start("run", "--", "sh", "-c", "echo up; read x", stdin=subprocess.PIPE)
    run.stdout.readline()
    run.kill()
    run.communicate("\n")
    Claude(home, project, time=time.time() + 10).prompt("Go").reply().save()
    (session,) = list_sessions()
    report = cli.json("prov", session.session_id)
    assert (report["nodes"][0]["status"], report["totals"]["calls"]) == ("interrupted", 1)
