"""The easy ways to record what a program did: a decorator for tools, a block for file changes."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any, overload

from maestro import clock
from maestro.breadcrumbs.breadcrumb import Breadcrumb
from maestro.breadcrumbs.json_data import plain
from maestro.breadcrumbs.work_sessions import StrPath
from maestro.record import entries, factory, memory, scope, sessions, watching, wrapper, writer
from maestro.record.guard import guarded
from maestro.record.watching import F

MAX_DIFFED = 1 << 20  # larger files are recorded as changed, with no diff
_Version = tuple[int, int, bytes | None]


@overload
def breadcrumb_tool(func: F, /) -> F: ...
@overload
def breadcrumb_tool(*, name: str | None = None) -> Callable[[F], F]: ...
def breadcrumb_tool(func: Any = None, /, *, name: str | None = None) -> Any:
    """Record each call of a function as a tool call, with its result or exception.

    It joins the breadcrumb of the recorded function it runs in, or else leaves one of its own.

    Args:
        func: The function, when used as a bare decorator.
        name: The tool's name. By default the function's.

    Returns:
        The wrapped function, or a decorator.
    """

    def decorate(function: F) -> F:
        inner = getattr(function, "__func__", function)
        tool, named = name or getattr(inner, "__name__", "tool"), watching.arguments_of(inner)

        @guarded
        def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> _ToolUse | None:
            return _ToolUse(str(tool), plain(named(args, kwargs))) if wrapper.automatic() else None

        return watching.weave(function, begin)

    return decorate if func is None else decorate(func)


class _ToolUse:
    def __init__(self, name: str, args: dict[str, Any]) -> None:
        self.name, self.args, self.items = name, args, list[Any]()
        self.scope = scope.current.get()

    @guarded
    def yielded(self, item: Any) -> None:
        self.items.append(plain(item))

    @guarded
    def ended(self, result: Any, error: BaseException | None) -> None:
        failure = None if isinstance(error, GeneratorExit) else error
        entry = entries.capture_tool_call(self.name, self.args, self.items or result, failure)
        if id_ := memory.claim(sessions.place_for(self.scope), self.name, self.args):
            entry |= {"id": id_, "late": True}  # a captured response asked for this very call
        _attach(self.scope, [entry], [])


def _attach(here: scope.Scope, tools: list[dict[str, Any]], files: list[dict[str, Any]]) -> None:
    if here.frame and here.frame.open:
        here.frame.tools += tools
        here.frame.files += files
    elif (tools or files) and (options := wrapper.automatic()):
        crumb = Breadcrumb(clock.timestamp(), factory.new_id(), "", "", tools, files, kind="action")
        factory.account(crumb, None, False, None)
        writer.write(crumb, sessions.place_for(here), options)


@contextlib.contextmanager
def track_file_changes(*paths: StrPath) -> Iterator[list[dict[str, Any]]]:
    """Record how some files change inside a ``with`` block, diffs included.

    The changes join the breadcrumb of the recorded function that the block is in, or else leave
    one of their own.

    Args:
        *paths: Files, which need not exist yet, or folders. Hidden folders in those are skipped.

    Yields:
        A list that, after the block, has an entry for each file that changed.
    """
    changes: list[dict[str, Any]] = []
    roots = [os.path.abspath(path) for path in paths]
    before = _snapshot(roots)
    try:
        yield changes
    finally:
        after = _snapshot(roots)
        if before is not None and after is not None:
            _compare(before, after, changes)


@guarded
def _snapshot(roots: list[str]) -> dict[str, _Version]:
    files = list(roots)
    for root in roots:
        for folder, folders, names in os.walk(root):
            ignored = ("__pycache__", "node_modules")
            folders[:] = [name for name in folders if name[0] != "." and name not in ignored]
            if os.path.basename(folder) == "sessions" and ".gitignore" in names:  # our own store
                folders[:] = names[:] = []
            files += [os.path.join(folder, name) for name in names]
    found: dict[str, _Version] = {}
    for path in filter(os.path.isfile, files):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            status = os.fstat(file.fileno())
            small = status.st_size <= MAX_DIFFED
            found[path] = (
                (status.st_size, 0, file.read()) if small else (0, status.st_mtime_ns, None)
            )
    return found


@guarded
def _compare(
    before: dict[str, _Version], after: dict[str, _Version], changes: list[dict[str, Any]]
) -> None:
    for path in sorted(before.keys() | after.keys()):
        if before.get(path) != after.get(path):
            old, new = (side.get(path, (0, 0, b""))[2] for side in (before, after))
            diff = None
            if old is not None and new is not None and b"\0" not in old + new:
                diff = entries.unified_diff(path, *(d.decode(errors="replace") for d in (old, new)))
            operation = "create" if path not in before else "modify" if path in after else "delete"
            changes.append(entries.track_file_modification(path, operation, diff))
    _attach(scope.current.get(), [], list(changes))
