"""The record of a work session, which ``maestro.work_session`` stores and makes public."""

import enum
from dataclasses import dataclass, field
from typing import Any

from maestro import clock

# A recorded command saves its session this often, which bounds when one that was killed ended.
HEARTBEAT_SECONDS = 30


class SessionStatus(enum.StrEnum):
    """Where a session stands."""

    RUNNING = "running"
    PAUSED = "paused"
    COMPLETED = "completed"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


class SessionType(enum.StrEnum):
    """The usual kinds of session. Any other word will do too."""

    WORK_TRACK = "work_track"
    WORK_PHASE = "work_phase"
    WORK_TASK = "work_task"
    WORK_ISSUE = "work_issue"
    DISCUSSION = "discussion"
    ANALYZE = "analyze"
    FIX = "fix"


@dataclass
class WorkSession:
    """A piece of work, perhaps part of a larger one.

    Attributes:
        session_id: A UUID, and the name of its folder.
        session_type: A ``SessionType`` or any word.
        parent_session_id: The session it is part of. ``parent_wsession_id`` repeats it.
        children_wsession_ids: Only as loaded from older files; see ``get_child_sessions``.
        status: A ``SessionStatus``.
        state: ``running``, ``paused`` or ``closed``, following the status.
        created: When it began, in ISO 8601. ``created_at`` repeats it.
        modified: When it was last changed.
        closed_at: When it ended.
        purpose: A label for people.
        context: Free data, by convention ``kind`` and ``ref``.
        related_entity: What it is about, such as ``{"issue_id": 42}``.
        breadcrumbs_dir: Where its breadcrumbs went when it was created.
        metadata: Free data.
        cwd: The working folder it was created in.
        path: The file it was last loaded from or saved to; not stored.
    """

    session_id: str
    session_type: str
    parent_session_id: str | None = None
    parent_wsession_id: str | None = None
    children_wsession_ids: list[str] = field(default_factory=list)
    status: str = "running"
    state: str = "running"
    created: str = field(default_factory=clock.timestamp)
    modified: str = field(default_factory=clock.timestamp)
    created_at: str | None = None
    closed_at: str | None = None
    purpose: str | None = None
    context: dict[str, Any] = field(default_factory=dict)
    related_entity: dict[str, Any] = field(default_factory=dict)
    breadcrumbs_dir: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    cwd: str | None = None
    path: str | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        self.session_type, self.status = str(self.session_type), str(self.status)
        self.parent_session_id = self.parent_session_id or self.parent_wsession_id
        self.parent_wsession_id = self.parent_session_id
        self.created_at = self.created_at or self.created
        self.state = state_of(self.status)


def state_of(status: str) -> str:
    """Return the state that goes with a status."""
    return "closed" if status in ("completed", "interrupted", "failed") else str(status)


def set_status(session: WorkSession, status: SessionStatus) -> WorkSession:
    """Change a session's status, with all that follows from it, without saving."""
    session.status = status.value
    session.state = state_of(status)
    session.modified = clock.timestamp()
    session.closed_at = session.modified if session.state == "closed" else None
    return session
