"""Opening and closing sessions around code."""

import atexit
import os
import sys
import threading
import uuid
from types import TracebackType
from typing import Any

from maestro.breadcrumbs import settings, storage, work_sessions
from maestro.breadcrumbs.json_data import describe
from maestro.breadcrumbs.session import SessionStatus, WorkSession, set_status
from maestro.breadcrumbs.work_sessions import StrPath
from maestro.record import scope
from maestro.record.guard import guarded, off_loop
from maestro.record.scope import Place

_for_process: dict[str, Place] = {}
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # a child must not start with the lock held
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def place_of(opened: WorkSession) -> Place:
    """Return where a session's breadcrumbs go."""
    return Place(work_sessions.store_of(opened), opened.session_id)


def current_session() -> WorkSession | None:
    """Return the innermost open session, which may be a parent process's; None if there is none."""
    here = scope.current.get()
    if here.session or not (place := here.place or scope.inherited()):
        return here.session  # type: ignore[no-any-return]
    found = work_sessions.find_session_by_id(place.id, place.store)
    return found[0] if found else None


def place_for(here: scope.Scope) -> Place:
    """Return the session to record in: the current one, else one for the whole process."""
    if place := here.place or scope.inherited():
        return place
    root = storage.root()
    with _lock:
        if root not in _for_process:
            name = os.path.basename(sys.argv[0] if sys.argv else "") or "python"
            opened = work_sessions.create_session("process", base_path=root, purpose=name)
            _for_process[root] = place_of(opened)
            atexit.register(_close_at_exit, opened, os.getpid())
        return _for_process[root]


def _close_at_exit(opened: WorkSession, pid: int) -> None:
    if pid == os.getpid() and os.path.exists(opened.path or ""):
        close(opened, getattr(sys, "last_value", None))


@guarded
def close(opened: WorkSession, error: BaseException | None) -> None:
    """Give a session the status that fits how its code ended, and save it."""
    if isinstance(error, SystemExit) and not error.code:
        error = None
    if isinstance(error, Exception | SystemExit):
        set_status(opened, SessionStatus.FAILED).metadata["error"] = describe(error)
    elif error is not None:  # Ctrl-C, or a cancelled task
        work_sessions.interrupt_session(opened, describe(error))
    elif opened.status == SessionStatus.RUNNING:
        work_sessions.complete_session(opened)
    if opened.path:
        work_sessions.save_session(opened)


def entity_from(entity: dict[str, Any] | str | None) -> dict[str, Any]:
    """Read an entity given as a dictionary, as ``key=value`` or as a bare name."""
    if entity is None or isinstance(entity, dict):
        return dict(entity or {})
    key, equals, value = str(entity).partition("=")
    return {key.strip(): value.strip()} if equals else {"id": key.strip()}


class session:
    """Record what happens inside a ``with`` or ``async with`` block as one session.

    The session is a child of the current one, also in other threads, tasks and child processes. It
    ends as completed, as failed on an exception, or as interrupted on Ctrl-C or cancellation.

    Args:
        session_type: A ``SessionType`` or any word.
        related_entity: What it is about: ``{"issue_id": 42}`` or ``"issue_id=42"``.
        entity: A shorter name for ``related_entity``.
        purpose: A label for people.
        metadata: Free data.
        parent: A session or id to be the parent instead of the current session.
        base_path: The store. By default the parent's, else the project's.
    """

    def __init__(
        self,
        session_type: str = "work_task",
        related_entity: dict[str, Any] | str | None = None,
        *,
        entity: dict[str, Any] | str | None = None,
        purpose: str | None = None,
        metadata: dict[str, Any] | None = None,
        parent: WorkSession | str | None = None,
        base_path: StrPath | None = None,
    ) -> None:
        self._type, self._parent, self._base_path = session_type, parent, base_path
        about = entity_from(related_entity) | entity_from(entity)
        self._fields: dict[str, Any] = {
            "related_entity": about,
            "purpose": purpose,
            "metadata": dict(metadata or {}),
        }

    @guarded
    def _create(self, above: Place | None) -> WorkSession | None:
        if not settings.is_breadcrumb_enabled():
            return None
        if isinstance(self._parent, WorkSession):
            above = place_of(self._parent)
        elif self._parent:
            above = Place(above.store if above else storage.root(), self._parent)
        root = self._base_path or (above.store if above else None)
        parent = above.id if above else None
        return work_sessions.create_session(self._type, parent, base_path=root, **self._fields)

    def _enter(self, created: WorkSession | None) -> WorkSession:
        self._opened = created or WorkSession(str(uuid.uuid4()), self._type, **self._fields)
        self._outer, self._pid = scope.current.get(), os.getpid()
        self._place = place_of(created) if created else None
        if self._place:
            scope.propagate()
            scope.announce(self._place, opened=True)
        scope.current.set(scope.Scope(self._place, self._outer.frame, self._opened))
        return self._opened

    def _leave(self) -> bool:
        """Leave the scope, and tell whether this process is the one to close the session."""
        scope.current.set(self._outer)
        if self._place:
            scope.announce(self._place, opened=False)
        return self._pid == os.getpid()

    def __enter__(self) -> WorkSession:
        return self._enter(self._create(scope.current.get().place or scope.inherited()))

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._leave():
            close(self._opened, error)

    async def __aenter__(self) -> WorkSession:
        above = scope.current.get().place or scope.inherited()
        return self._enter(await off_loop(self._create, above))

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if self._leave():
            await off_loop(close, self._opened, error)
