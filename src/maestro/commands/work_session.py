"""``maestro wsession`` and the bare ``maestro``."""

from argparse import Namespace
from collections.abc import Iterator

from maestro.commands import common
from maestro.errors import TargetError
from maestro.graph import workspace
from maestro.render import sessions as draw
from maestro.render.terminal import fail, wrap
from maestro.reports import sessions

_RECENT = 8


def handle_home(args: Namespace) -> None:
    """Show recent sessions, and what to try next."""
    report = common.ask(args, lambda s: sessions.list_sessions(s, common.filters(args), _RECENT))

    def page(report: sessions.SessionList) -> Iterator[str]:
        if report.sessions:
            yield from (*draw.listing(report), *draw.next_steps())
        else:
            yield from wrap(f"N{workspace.nothing_found()[1:]}.")

    common.show(args, report, page)


def handle_wsession_list(args: Namespace) -> None:
    """List tasks."""
    filters = common.filters(args)
    limit = args.limit if args.limit is not None or args.json else 30
    wanted = {"agent": args.type, "status": args.status, "entity": args.entity}
    report = common.ask(
        args, lambda s: common.hint_if_empty(s, sessions.list_sessions(s, filters, limit, **wanted))
    )
    common.show(args, report, lambda r: draw.listing(r, filters.zone))


def handle_wsession_show(args: Namespace) -> None:
    """Show one session."""
    target = args.session_id
    common.show(
        args, common.ask(args, lambda s: sessions.show_session(s, target), target), draw.detail
    )


def handle_wsession_breadcrumbs(args: Namespace) -> int:
    """Print a session's breadcrumbs, or their summary.

    Args:
        args: Has ``session_id``, and may have ``depth``, ``limit``, ``summary`` and ``json``.

    Returns:
        The exit status: 1 if there is no such session.
    """
    if getattr(args, "summary", False):
        return _timeline(args, 0)
    return _timeline(args, getattr(args, "limit", 20) or None)


def handle_wsession_timeline(args: Namespace) -> int:
    """Print all that a session did, in order of time.

    Args:
        args: Has ``session_id``, and may have ``include_children`` and ``json``.

    Returns:
        The exit status: 1 if there is no such session.
    """
    return _timeline(args, None)


def _timeline(args: Namespace, limit: int | None) -> int:
    from maestro.render import timeline as drawn
    from maestro.reports.timeline import timeline

    target, depth = args.session_id, getattr(args, "depth", None)
    children = getattr(args, "include_children", False)
    step = getattr(args, "step", None)
    try:
        report = common.ask(
            args, lambda s: timeline(s, target, children, depth, limit, step), target
        )
    except TargetError as error:  # programs call these handlers too, and expect a message
        return fail(str(error))
    common.show(args, report, drawn.summary if limit == 0 else drawn.draw)
    return 0
