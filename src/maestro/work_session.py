"""Work sessions: the tree of tasks that breadcrumbs belong to."""

from maestro.breadcrumbs.session import SessionStatus, SessionType, WorkSession
from maestro.breadcrumbs.settings import is_breadcrumb_enabled, load_breadcrumb_settings
from maestro.breadcrumbs.work_sessions import (
    complete_session,
    create_session,
    find_session_by_id,
    get_child_sessions,
    get_open_child_sessions,
    get_session_cookie,
    get_session_hierarchy,
    get_sessions_base_path,
    interrupt_session,
    is_session_closed,
    list_sessions,
    load_session,
    pause_session,
    pause_session_for_user_input,
    resume_session,
    save_session,
)

__all__ = [
    "SessionStatus",
    "SessionType",
    "WorkSession",
    "complete_session",
    "create_session",
    "find_session_by_id",
    "get_child_sessions",
    "get_open_child_sessions",
    "get_session_cookie",
    "get_session_hierarchy",
    "get_sessions_base_path",
    "interrupt_session",
    "is_breadcrumb_enabled",
    "is_session_closed",
    "list_sessions",
    "load_breadcrumb_settings",
    "load_session",
    "pause_session",
    "pause_session_for_user_input",
    "resume_session",
    "save_session",
]
