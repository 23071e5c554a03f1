"""``maestro wsession`` and the bare ``maestro``."""

from argparse import Namespace
from collections.abc import Iterator

from maestro.commands import common
from maestro.query import sessions, workspace
from maestro.render import sessions as draw
from maestro.render.terminal import wrap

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
