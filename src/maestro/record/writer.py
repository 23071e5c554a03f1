"""Writing a breadcrumb: place it, redact it, cut it, and store it whole."""

import functools
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import msgspec

from maestro import redact
from maestro.breadcrumbs import settings, storage, work_sessions
from maestro.breadcrumbs.breadcrumb import VERSION, Breadcrumb, moment
from maestro.breadcrumbs.json_data import plain
from maestro.breadcrumbs.work_sessions import StrPath
from maestro.errors import ConfigError
from maestro.record import scope, sessions
from maestro.record.scope import Place

_TICK = timedelta(microseconds=1)
_SEPARATORS = str.maketrans("T.", "__", "-:")


def write_breadcrumb(
    breadcrumb: Breadcrumb, session_id: str | None = None, sessions_dir: StrPath | None = None
) -> str:
    """Store a breadcrumb, redacted, in a file of its own. Once this returns, a kill cannot lose it.

    Args:
        breadcrumb: Its session, parent and depth are filled in where it has none.
        session_id: The session. By default the current one, else one for the process.
        sessions_dir: The store.

    Returns:
        The file's path. It is empty if recording is disabled, or if the store cannot be written,
        which logs one warning.

    Raises:
        ValueError: The id could reach outside the store, or the depth is not a whole number.
    """
    options, here = settings.current(), scope.current.get()
    if not options["breadcrumb_enabled"]:
        return ""
    place = here.place or scope.inherited()
    if session_id is None:
        place = sessions.place_for(here)
    elif sessions_dir or not place or place.id != session_id:
        place = Place(storage.root(sessions_dir), session_id)
    if breadcrumb.usage != "none":
        scope.note_call()
    return write(breadcrumb, place, options)


def write(crumb: Breadcrumb, place: Place, options: dict[str, Any]) -> str:
    """Store a breadcrumb in a session."""
    folder, parent, depth = _standing(place)
    crumb.session_id, crumb.depth_level = place.id, int(crumb.depth_level or depth)
    crumb.parent_session_id = crumb.parent_session_id or parent
    inner = f"{folder}/breadcrumbs/{crumb.depth_level}"
    try:
        data = msgspec.json.format(msgspec.json.encode(_stored(crumb, options)), indent=2)
        return storage.write_new(place.store, inner, _names(crumb.timestamp), data)
    except (OSError, ConfigError) as error:  # with a broken pattern, writing could leak
        storage.warn_once(place.store, error)
        return ""


@functools.lru_cache(maxsize=4096)
def _standing(place: Place) -> tuple[str, str | None, int]:
    """Return a session's folder, its parent and its depth."""
    line: list[str] = []
    id_: str | None = place.id
    while id_ and id_ not in line:
        line.append(id_)
        found = work_sessions.find_session_by_id(id_, place.store)
        id_ = found[0].parent_session_id if found else None
    return storage.folder(*place), line[1] if len(line) > 1 else None, len(line) - 1


def depth_below(parent_id: str) -> int:
    """Return the depth of a child of some session in the default store."""
    return (
        _standing(Place(storage.root(), parent_id))[2] + 1 if storage.is_valid_id(parent_id) else 1
    )


def _names(timestamp: str) -> Iterator[str]:
    """Yield the file name for a time, then those of each later microsecond."""
    when = moment(timestamp)
    while True:
        yield when.isoformat(timespec="microseconds")[:26].translate(_SEPARATORS) + ".json"
        when += _TICK


def _stored(crumb: Breadcrumb, options: dict[str, Any]) -> dict[str, Any]:
    redactor = redact.current()
    fields = vars(crumb) | {"version": VERSION}
    for name in ("prompt", "response", "error", "payload", "tags"):
        if fields[name]:
            fields[name] = redactor.value(plain(fields[name]))
    if redactor.suspects(f"{crumb.model_used}\n{crumb.kind}\n{crumb.cwd}\n{crumb.call_id}"):
        for name in ("model_used", "kind", "cwd", "call_id"):
            fields[name] = redactor.value(fields[name])
    if crumb.tools_called:
        results = options["breadcrumb_include_tool_results"]
        fields["tools_called"] = [_tool(plain(t), redactor, results) for t in crumb.tools_called]
    if crumb.files_modified:
        fields["files_modified"] = [_file(plain(f), redactor) for f in crumb.files_modified]
    if not options["breadcrumb_cost_tracking"]:
        fields["cost"], fields["cost_basis"] = None, "off"
        fields["calls"] = [call | {"cost": None, "cost_basis": "off"} for call in crumb.calls]
    response, most = fields["response"], options["breadcrumb_max_response_length"]
    if isinstance(response, str) and len(response) > most:
        fields["response"] = f"{response[:most]}\n[truncated from {len(response)} characters]"
        fields["truncated"] = True
    return fields


def _tool(entry: Any, redactor: redact.Redactor, results: bool) -> Any:
    if not isinstance(entry, dict):
        entry = {"tool": entry}
    args, result = redactor.tool_call(entry.pop("args", None), entry.pop("result", None))
    rest = redactor.value(entry)
    return {"tool": rest.get("tool"), "args": args, "result": result if results else None} | rest


def _file(entry: Any, redactor: redact.Redactor) -> Any:
    if not isinstance(entry, dict):
        entry = {"path": entry}
    if redact.names_secret_file(str(entry.get("path"))):
        entry |= {
            name: redact.mask_file(entry[name]) for name in ("diff", "content") if name in entry
        }
    return redactor.value(entry)
