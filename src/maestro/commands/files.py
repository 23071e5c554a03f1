"""``maestro files``."""

from argparse import Namespace

from maestro.commands import common
from maestro.render import sessions
from maestro.reports.files import files


def handle_files(args: Namespace) -> None:
    """Show which files were changed."""
    filters = common.filters(args)
    report = common.ask(
        args, lambda s: common.hint_if_empty(s, files(s, args.target, filters)), args.target
    )
    common.show(args, report, lambda r: sessions.files(r, filters.zone))
