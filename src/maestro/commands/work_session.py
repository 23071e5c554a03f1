"""``maestro wsession`` and the bare ``maestro``."""

from argparse import Namespace
from collections.abc import Iterator

from maestro.commands import common
from maestro.errors import TargetError
from maestro.graph import workspace
from maestro.render import sessions as draw
from maestro.render.terminal import fail, wrap
from maestro.reports import sessions

_LISTED = 30


def handle_home(args: Namespace) -> None:
    """Show what is running, the plans' limits, recent sessions, and what to try next."""
    from maestro.render.home import present
    from maestro.reports.live.home import Home, home

    def page(report: Home) -> Iterator[str]:
        yield from present(report)
        if report.sessions:
            yield from (*draw.listing(report), *draw.next_steps())
        else:
            yield from wrap(f"N{workspace.nothing_found()[1:]}.")

    common.show(args, common.ask(args, home), page)


def handle_wsession_list(args: Namespace) -> None:
    """List tasks."""
    filters = common.filters(args)
    limit = args.limit if args.limit is not None or args.json else _LISTED

    def question(space: workspace.Workspace) -> sessions.SessionList:
        wanted = {"agent": args.type, "status": args.status, "entity": args.entity}
        found = sessions.list_sessions(space, filters, limit, order=args.sort, **wanted)
        return common.hint_if_empty(space, found)

    report = common.ask(args, question)
    common.show(args, report, lambda report: draw.listing(report, filters.zone, args.sort))


def handle_wsession_show(args: Namespace) -> None:
    """Show one session."""
    from maestro.reports.session_detail import show_session

    target = args.session_id
    report = common.ask(args, lambda space: show_session(space, target), target)
    common.show(args, report, common.drawing("session_detail", "detail"))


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
