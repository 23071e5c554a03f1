"""Running a command as if nothing stood between it and the terminal."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence

_FORWARDED = ("SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2")
_POLL = 0.2


def execute(
    command: Sequence[str],
    cwd: str,
    env: dict[str, str],
    listen: Callable[[bytes], None] | None,
    echo: bool,
    tick: Callable[[], None],
) -> int:
    """Run a command and return its status, negative if a signal ended it.

    Args:
        command: The program and its arguments.
        cwd: Its folder.
        env: Its environment.
        listen: Given its standard output piece by piece. With None, that is left untouched.
        echo: Whether what ``listen`` hears is passed on.
        tick: Called now and then while it runs.
    """
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()
    # If both outputs go to one place, one pipe keeps them in order.
    together = listen and echo and _same_file(1, 2)
    child = subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdout=subprocess.PIPE if listen else None,
        stderr=subprocess.STDOUT if together else None,
        close_fds=False,
    )
    with child, _forwarding(child):
        if listen and child.stdout:
            _relay(child, listen, echo, tick)
            child.stdout.close()  # so that a closed pipe downstream reaches the command too
        while True:
            try:
                return child.wait(5)
            except subprocess.TimeoutExpired:
                tick()


def _same_file(one: int, other: int) -> bool:
    try:
        return os.path.sameopenfile(one, other)
    except OSError:
        return False


def _relay(
    child: subprocess.Popen[bytes],
    listen: Callable[[bytes], None],
    echo: bool,
    tick: Callable[[], None],
) -> None:
    assert child.stdout is not None
    source, after_exit = child.stdout.fileno(), 0
    # A background process may keep the pipe open: stop once what the command left is read.
    while after_exit < 64:
        tick()
        exited = child.poll() is not None
        after_exit += exited
        if os.name != "nt" and not select.select([source], [], [], 0 if exited else _POLL)[0]:
            if exited:
                return
            continue
        if not (data := os.read(source, 1 << 16)):
            return
        listen(data)
        try:
            while data and echo:
                data = data[os.write(1, data) :]
        except OSError:
            return


def _in_foreground() -> bool:
    """Tell whether the terminal sends Ctrl-C to this process, and so to the command too."""
    for descriptor in (0, 1, 2):
        with contextlib.suppress(OSError, AttributeError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return os.name == "nt"


@contextlib.contextmanager
def _forwarding(child: subprocess.Popen[bytes]) -> Iterator[None]:
    def forward(number: int, frame: object) -> None:
        if signal.Signals(number).name not in ("SIGINT", "SIGQUIT") or not _in_foreground():
            child.send_signal(number)

    names = _FORWARDED if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {number: signal.signal(number, forward) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
