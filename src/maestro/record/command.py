"""Recording a command: its session, the agents it starts and the files it changes."""

import os
import re
import shlex
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from maestro import clock
from maestro.breadcrumbs import settings, work_sessions
from maestro.breadcrumbs.breadcrumb import Breadcrumb
from maestro.breadcrumbs.session import SessionStatus, WorkSession, set_status
from maestro.breadcrumbs.work_sessions import StrPath
from maestro.record import factory, process, scope, sessions, worktree, writer
from maestro.record.guard import guarded

HEARTBEAT = 30  # seconds; bounds which sessions a run that was killed can be taken to have started
_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_SESSION_ID = re.compile(
    rb'(?<!\\)"(?:session|thread)_id": ?"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"'
)
_MACHINE_OUTPUT = re.compile(r"(?:--output-format=|--|stream-)*json")


@dataclass
class RunResult:
    """How a recorded command ended.

    Attributes:
        returncode: Its exit status, negative if a signal ended it.
        session: The session around it.
        stdout: What it printed, if that was captured.
    """

    returncode: int
    session: WorkSession
    stdout: str | None = None


def run(
    command: Sequence[StrPath],
    session_type: str = "run",
    related_entity: dict[str, Any] | str | None = None,
    *,
    entity: dict[str, Any] | str | None = None,
    purpose: str | None = None,
    cwd: StrPath | None = None,
    capture_output: bool = False,
) -> RunResult:
    """Run a command inside a session of its own, as ``maestro run`` does.

    A Python program is instrumented, a coding agent's log becomes a child of the session, and in a
    git work tree the files that changed are recorded.

    Args:
        command: The program and its arguments. No shell is involved.
        session_type: A ``SessionType`` or any word.
        related_entity: What it is about: ``{"issue_id": 42}`` or ``"issue_id=42"``.
        entity: A shorter name for ``related_entity``.
        purpose: A label for people. By default the command line.
        cwd: The folder to run it in.
        capture_output: Return its standard output, and do not pass it on.

    Returns:
        Its status and its session.

    Raises:
        OSError: The program cannot be started.
    """
    words = (
        shlex.split(command) if isinstance(command, str) else [os.fspath(word) for word in command]
    )
    folder, line = os.path.abspath(cwd or "."), shlex.join(words)
    label = purpose or shlex.join([os.path.basename(words[0]), *words[1:]])
    metadata = {"command": line, "agent_sessions": []}
    scope.note_call()
    with sessions.session(
        session_type, related_entity, entity=entity, purpose=label, metadata=metadata
    ) as opened:
        opened.cwd = folder
        watch = _Watch(opened, capture_output)
        # A terminal stays the command's own, unless its output is meant for machines anyway.
        piped = capture_output or not os.isatty(1) or any(map(_MACHINE_OUTPUT.fullmatch, words))
        listen = watch.hear if capture_output or (piped and opened.path) else None
        if opened.path:
            watch.save()
            with worktree.watching(folder) as changes:
                env = _environment(opened)
                status = process.execute(words, folder, env, listen, not capture_output, watch.tick)
            _conclude(opened, line, status, changes)
        else:  # recording is disabled
            status = process.execute(words, folder, {**os.environ}, listen, False, lambda: None)
    output = b"".join(watch.kept).decode(errors="replace") if capture_output else None
    return RunResult(status, opened, output)


def _environment(opened: WorkSession) -> dict[str, str]:
    boot = os.path.join(_PACKAGE, "record", "boot")
    return {
        **os.environ,
        scope.VARIABLE: os.path.join(*sessions.place_of(opened)),
        "PYTHONPATH": os.pathsep.join(filter(None, (boot, os.environ.get("PYTHONPATH")))),
        "MAESTRO_PACKAGES": os.pathsep.join(
            [os.path.dirname(_PACKAGE), *filter(None, sys.path[1:])]
        ),
    }


class _Watch:
    """Notes the agents' session ids as they appear in a command's output."""

    def __init__(self, opened: WorkSession, keep: bool) -> None:
        self.opened, self.keep, self.kept = opened, keep, list[bytes]()
        self.tail, self.saved = b"", time.monotonic()

    def hear(self, data: bytes) -> None:
        if self.keep:
            self.kept.append(data)
        text, known = self.tail + data, self.opened.metadata["agent_sessions"]
        self.tail = text[-80:]
        for id_ in dict.fromkeys(found.decode() for found in _SESSION_ID.findall(text)):
            ours = os.path.isdir(os.path.join(work_sessions.store_of(self.opened), id_))
            if id_ not in known and not ours and len(known) < 1000:
                known.append(id_)
                self.save()

    def tick(self) -> None:
        if time.monotonic() - self.saved > HEARTBEAT:
            self.save()

    def save(self) -> None:
        self.saved = time.monotonic()
        if self.opened.path:
            work_sessions.save_session(self.opened)


@guarded
def _conclude(opened: WorkSession, line: str, status: int, changes: list[dict[str, Any]]) -> None:
    opened.metadata["exit_status"] = status
    if status < 0 or status in (130, 143):
        work_sessions.interrupt_session(opened, f"signal {-status if status < 0 else status - 128}")
    elif status:
        set_status(opened, SessionStatus.FAILED)
    crumb = Breadcrumb(
        clock.timestamp(), factory.new_id(), line, f"Exit status {status}", kind="command"
    )
    crumb.files_modified, crumb.cwd = changes, opened.cwd
    factory.account(crumb, None, False, None)
    writer.write(crumb, sessions.place_of(opened), settings.current())
