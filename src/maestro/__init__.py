"""Maestro: a flight recorder and provenance tool for AI agents.

Importing this loads nothing else, since it happens inside other people's programs.
"""

__version__ = "1.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestro.record.actions import breadcrumb_tool as breadcrumb_tool
    from maestro.record.actions import track_file_changes as track_file_changes
    from maestro.record.hook import instrument as instrument
    from maestro.record.hook import uninstrument as uninstrument
    from maestro.record.sessions import current_session as current_session
    from maestro.record.sessions import session as session
    from maestro.record.wrapper import auto_breadcrumb_wrapper as auto_breadcrumb_wrapper
    from maestro.running import run as run

_HOMES = {
    "auto_breadcrumb_wrapper": "record.wrapper",
    "breadcrumb_tool": "record.actions",
    "current_session": "record.sessions",
    "instrument": "record.hook",
    "run": "running",
    "session": "record.sessions",
    "track_file_changes": "record.actions",
    "uninstrument": "record.hook",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in ("analysis", "breadcrumb", "errors", "work_session"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module 'maestro' has no attribute {name!r}")
