"""What every command does around its question: update the index, then print."""

import contextlib
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any, TypeVar

from maestro import paths
from maestro.errors import MissingExtraError
from maestro.graph import workspace
from maestro.graph.filters import Filters
from maestro.graph.workspace import Workspace
from maestro.index.update import Progress
from maestro.model import Notice, Report
from maestro.render import terminal

T = TypeVar("T")
R = TypeVar("R", bound=Report)
_WARNINGS_SHOWN = 5
_SLOW = 0.3  # seconds after which a scan shows its progress


def filters(args: Namespace) -> Filters:
    """Return the filters given on the command line."""
    names = ("since", "until", "timezone", "project", "source")
    return Filters.parse(*(getattr(args, name, None) for name in names))


def ask(args: Namespace, question: Callable[[Workspace], T], target: str | None = None) -> T:
    """Answer a question of the up-to-date index, the file that the target names, or ``--db``."""
    if (url := getattr(args, "db", None)) is not None:
        with needing("--db", "team"):
            from maestro.team import reading
        return reading.ask(url, question)
    with progress_bar() as progress:
        parallel = getattr(args, "parallel", False)
        return workspace.ask(question, target, parallel=parallel, progress=progress)


def show(args: Namespace, report: R, draw: Callable[[R], Iterable[str]]) -> None:
    """Print a report, as JSON if that was asked for, and its warnings to standard error."""
    lines = [terminal.to_json(report)] if getattr(args, "json", False) else draw(report)
    with paths.naming("standard output"):
        sys.stdout.writelines(line + "\n" for line in lines)
        sys.stdout.flush()
    warn(report.warnings, None if getattr(args, "command", "") == "doctor" else _WARNINGS_SHOWN)


def drawing(module: str, name: str, *more: Any) -> Callable[[Any], Iterable[str]]:
    """Return a function of ``maestro.render`` that is loaded only if text is wanted."""
    return lambda report: getattr(import_module(f"maestro.render.{module}"), name)(report, *more)


def warn(notices: list[Notice], most: int | None = _WARNINGS_SHOWN) -> None:
    """Print warnings to standard error."""
    for notice in notices[:most]:
        where = f"{terminal.tilde(notice.path)}: " if notice.path else ""
        print(terminal.one_line(f"warning: {where}{notice.message}"), file=sys.stderr)
    if most and len(notices) > most:
        print(f"warning: and {len(notices) - most} more, which --json lists", file=sys.stderr)


def agrees(question: str) -> bool:
    """Ask on standard error, and tell whether the answer on standard input is yes."""
    if not sys.stdin:
        return False
    end = "" if sys.stdin.isatty() else "\n"
    print(f"{question} [y/N] ", end=end, file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def hint_if_empty(space: Workspace, report: R) -> R:
    """Add where logs were looked for to the report of a machine that has none."""
    if space.is_empty():
        report.warnings.append(Notice(workspace.nothing_found()))
    return report


@contextlib.contextmanager
def needing(feature: str, extra: str) -> Iterator[None]:
    """Turn a failed import into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError:
        raise MissingExtraError(feature, extra) from None


@contextlib.contextmanager
def progress_bar(title: str = "Reading logs") -> Iterator[Progress | None]:
    """Give a callback that draws a bar on a terminal, once the work has proved slow."""
    if not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()
    bar: Any = None

    def advance(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and done < total and time.monotonic() - started > _SLOW:
            import rich.console
            import rich.progress

            console = rich.console.Console(stderr=True)
            bar = rich.progress.Progress(
                console=console, transient=True, auto_refresh=False, redirect_stdout=False
            )
            bar.start()
            bar.add_task(title)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total, refresh=True)
            if done >= total:
                bar.stop()
                bar = None

    try:
        yield advance
    finally:
        if bar is not None:
            bar.stop()
