"""``maestro run``, and its shorthands ``work``, ``discuss`` and ``fix``."""

import sys
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from maestro.breadcrumbs import settings
from maestro.breadcrumbs.session import SessionType, WorkSession
from maestro.errors import MaestroError, UsageError
from maestro.model import Notice
from maestro.record import command, sessions
from maestro.render import terminal

if TYPE_CHECKING:
    from maestro.commands.budget import Budget

# The statuses that a shell gives.
_NOT_FOUND = 127
_NOT_EXECUTABLE = 126


def handle_run(args: Namespace) -> int:
    """Record a command, and exit as it did: with 128 plus the number of a signal that ended it."""
    words = args.words[1:] if args.words[:1] == ["--"] else args.words
    return _record(args, words, args.type, {})


def handle_work(args: Namespace) -> int:
    """Record a command as work on a track, a phase or an issue."""
    return _record(args, args.words, f"work_{args.unit}", {f"{args.unit}_id": args.id})


def handle_discuss(args: Namespace) -> int:
    """Record a command as a discussion."""
    return _record(args, args.words, SessionType.DISCUSSION, {})


def handle_fix(args: Namespace) -> int:
    """Record a command as a fix, perhaps of an issue."""
    entity = {"issue_id": args.issue} if args.issue else {}
    return _record(args, args.words, SessionType.FIX, entity)


def _companions(args: Namespace) -> list[command.Companion]:
    """Return what runs beside the command."""
    from maestro.commands import common
    from maestro.record.receiver import listener

    return [lambda launch: listener.beside(launch, lambda text: common.warn([Notice(text)]))]


def _record(args: Namespace, words: list[str], session_type: str, entity: dict[str, Any]) -> int:
    if not words:
        raise UsageError("nothing to run: end the line with -- COMMAND, such as -- python agent.py")
    for pair in args.entity:
        entity |= sessions.entity_from(pair)
    budget = _budget(args.max_usd) if getattr(args, "max_usd", None) else None
    companions = [*_companions(args), *([budget.beside] if budget else [])]
    try:
        result = command.record_command(
            words, session_type, entity, purpose=args.purpose, companions=companions
        )
    except OSError as error:
        status = _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE
        return terminal.fail(f"cannot run {words[0]}: {error.strerror}", status)
    stopped = budget.reason if budget else ""
    _report(args, result, stopped)
    if result.returncode < 0:
        return command.SIGNAL_BASE - result.returncode
    return result.returncode or int(bool(stopped))


def _budget(max_usd: float) -> "Budget":
    from maestro.commands.budget import Budget

    if not settings.is_breadcrumb_enabled():
        raise MaestroError("--max-usd needs recording, which the settings have turned off")
    return Budget(max_usd)


def _report(args: Namespace, result: command.RunResult, stopped: str) -> None:
    """Say how the recording went, on standard error: standard output is the command's own."""
    from maestro.commands import common

    session = result.session
    warnings = _gaps(args, session) if session.path else []
    if args.json:
        report = {
            "schema": 1,
            "warnings": warnings,
            "session": session.session_id,
            "exit_status": result.returncode,
            "stopped": stopped or None,
        }
        print(terminal.to_json(report), file=sys.stderr)
        return
    common.warn(warnings)
    if stopped:
        terminal.fail(stopped)
    if session.path and sys.stderr.isatty():
        print(f"Recorded. To see it: maestro prov {session.session_id[:8]}", file=sys.stderr)


def _gaps(args: Namespace, session: WorkSession) -> list[Notice]:
    """Return what the record of a run lacks. Only the index knows which logs belong to it."""
    from maestro.commands import common
    from maestro.reports.prov import prov

    try:
        report = common.ask(args, lambda space: prov(space, session.session_id))
    except (MaestroError, OSError) as error:  # the command's own status must still be passed on
        return [Notice(f"what was recorded could not be read back: {error}")]
    if report.totals.calls:
        return report.warnings
    return [Notice(command.NOTHING_RECORDED), *report.warnings]
