"""Which session and which recorded function the running code is in, carried to threads and children."""

import functools
import os
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

VARIABLE = "MAESTRO_SESSION"  # the current session's folder, for child processes


class Place(NamedTuple):
    """A session, as much of it as writing a breadcrumb needs."""

    store: str
    id: str

    @property
    def folder(self) -> str:
        """Return the session's folder."""
        return os.path.join(self.store, self.id)


class Frame:
    """A running call of a recorded function, collecting what happens inside it."""

    def __init__(self, outer: "Frame | None") -> None:
        self.outer, self.open = outer, True
        self.has_calls = False  # model calls inside it are recorded by themselves
        self.tools: list[dict[str, Any]] = []
        self.files: list[dict[str, Any]] = []


class Scope(NamedTuple):
    """The innermost session and recorded function."""

    place: Place | None = None
    frame: Frame | None = None
    session: Any = None  # the WorkSession, if this process has it


current: ContextVar[Scope] = ContextVar("maestro_scope", default=Scope())  # noqa: B039
_announced: list[str] = []
_from_parent = ""


def note_call() -> None:
    """Tell the enclosing recorded functions that they are not themselves the model call."""
    frame = current.get().frame
    while frame and not frame.has_calls:
        frame.has_calls, frame = True, frame.outer


def inherited() -> Place | None:
    """Return the session that this process was started in."""
    folder = _from_parent if _announced else os.environ.get(VARIABLE)
    return Place(*os.path.split(folder)) if folder else None


def announce(place: Place, opened: bool) -> None:
    """Keep the latest open session in the environment, for children not started by Popen."""
    global _from_parent
    if not _announced:
        _from_parent = os.environ.get(VARIABLE, "")
    (_announced.append if opened else _announced.remove)(os.path.join(*place))
    if folder := (_announced[-1:] or [_from_parent])[0]:
        os.environ[VARIABLE] = folder
    else:
        os.environ.pop(VARIABLE, None)


def within(scope: Scope, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a function in a scope."""
    token = current.set(scope)
    try:
        return function(*args, **kwargs)
    finally:
        current.reset(token)


@functools.cache
def propagate() -> None:
    """Make new threads, pooled tasks and subprocesses start in the scope that started them.

    Python carries context variables only into asyncio tasks. These patches pass on Maestro's one
    variable and change nothing else.
    """
    import subprocess
    from concurrent.futures import ThreadPoolExecutor

    submit: Callable[..., Any]
    start, submit, popen = (
        threading.Thread.start,
        ThreadPoolExecutor.submit,
        subprocess.Popen.__init__,
    )

    @functools.wraps(start)
    def start_in_scope(self: Any) -> None:
        if any(scope := current.get()):
            self.run = functools.partial(_run_thread, self, scope, self.run)
        start(self)

    def submit_in_scope(self: Any, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        return submit(self, within, current.get(), fn, *args, **kwargs)

    functools.update_wrapper(submit_in_scope, submit)  # type: ignore[arg-type]

    @functools.wraps(popen)
    def popen_in_scope(self: Any, *args: Any, **kwargs: Any) -> None:
        env = os.environ if kwargs.get("env") is None else kwargs["env"]
        if _announced and len(args) < 11 and VARIABLE in env:  # never add to a chosen environment
            place = current.get().place or inherited()
            kwargs["env"] = {**env, VARIABLE: os.path.join(*place) if place else ""}
        popen(self, *args, **kwargs)

    for owner, name, patched in (
        (threading.Thread, "start", start_in_scope),
        (ThreadPoolExecutor, "submit", submit_in_scope),
        (subprocess.Popen, "__init__", popen_in_scope),
    ):
        setattr(owner, name, patched)


def _run_thread(thread: Any, scope: Scope, run: Callable[[], None]) -> None:
    del thread.run  # or the thread would keep itself alive
    within(scope, run)
