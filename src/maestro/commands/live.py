"""``maestro statusline`` and ``maestro guard``, which an agent runs with JSON on their input."""

import contextlib
import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterator

from maestro import paths
from maestro.commands import common
from maestro.errors import MaestroError, UsageError
from maestro.graph import workspace
from maestro.render import status_line, terminal
from maestro.sources import integration, registry
from maestro.sources.integration import HookReply, Integration, Payload

_REFRESH_SECONDS = 120
_REFRESHED = "refreshed"  # an empty file, whose time is that of the last refresh


def handle_statusline(args: Namespace) -> None:
    """Print one line about the running task. An error goes there too, where the user looks."""
    from maestro.reports.live.status import status

    _refuse_terminal("statusline")
    try:
        is_due = not args.no_refresh and _claim_refresh()
        payload = _payload()
        told = ((name, agent.status(payload, os.environ)) for name, agent in _agents(args))
        report = next((status(name, one) for name, one in told if one), None)
        if report is None:
            raise MaestroError("the input names no session")
    except (MaestroError, OSError) as error:
        if args.json:
            raise
        print(terminal.fit(f"maestro: {error}", terminal.columns()))
        return
    common.show(args, report, status_line.line)
    if is_due:
        _refresh_in_background()


def handle_guard(args: Namespace) -> int:
    """Stop a task that is over budget or in a loop. No error of ours may stop it."""
    try:
        reply = _judge(args)
    except Exception as error:
        cause = error if isinstance(error, MaestroError | OSError) else type(error).__name__
        return terminal.fail(f"the guard let the agent go on: {cause}")
    if reply.stdout:
        sys.stdout.buffer.write(reply.stdout.encode() + b"\n")
    if reply.stderr:
        print(reply.stderr, file=sys.stderr)
    return reply.status


def _judge(args: Namespace) -> HookReply:
    from maestro.reports.live.guard import Allowance, breach

    allowed = Allowance(args.max_usd, args.max_repeats)
    if allowed == (None, None):
        raise UsageError("give --max-usd N, --max-repeats N or both")
    _refuse_terminal("guard")
    payload = _payload()
    call = next(filter(None, (agent.hook(payload) for _, agent in _agents(args))), None)
    if call is None:
        return HookReply()
    is_due = not args.no_refresh and _claim_refresh()
    found = breach(call, allowed)
    if is_due:
        _refresh_in_background()
    if found is None:
        return HookReply()
    return integration.of(found.source).stop(call, status_line.stop_reason(found, allowed))


def _refuse_terminal(command: str) -> None:
    if sys.stdin.isatty():
        raise UsageError(f"an agent runs {command}: set that up with maestro connect AGENT")


def _payload() -> Payload:
    import json  # which, unlike msgspec, takes the lone surrogates that a prompt may hold

    data = sys.stdin.buffer.read()
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise MaestroError("standard input is not a JSON object")
    return payload


def _agents(args: Namespace) -> Iterator[tuple[str, Integration]]:
    """Yield the agents that may have sent the input."""
    for name in [args.source] if args.source else registry.agents():
        yield name, integration.of(name)


def _claim_refresh() -> bool:
    """Tell whether the index is due to take in other tasks' logs, and if so note that it has."""
    mark = paths.home(_REFRESHED)
    try:
        is_marked = os.path.exists(mark)
        witness = mark if is_marked else workspace.index_path()
        refreshed = os.path.getmtime(witness) if os.path.exists(witness) else 0
        is_due = abs(time.time() - refreshed) > _REFRESH_SECONDS
        if is_due or not is_marked:
            paths.make_private(paths.home())
            with paths.replacing(mark):
                pass
    except OSError:  # then there can be no index either
        return False
    return is_due


def _refresh_in_background() -> None:
    """Start a report that nobody reads or waits for, since any report updates the index."""
    import subprocess

    with contextlib.suppress(OSError):
        subprocess.Popen(
            [sys.executable, "-P", "-m", "maestro", "usage", "--since", "today", "--json"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
