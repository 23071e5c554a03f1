"""``maestro usage``."""

from argparse import Namespace

from maestro.commands import common
from maestro.errors import UsageError
from maestro.render import usage as draw
from maestro.reports.usage import usage


def handle_usage(args: Namespace) -> None:
    """Show where the money went."""
    if args.by == "user" and args.db is None:
        raise UsageError("--by user needs --db URL, since this machine's work is all one user's")
    filters = common.filters(args)
    report = common.ask(args, lambda s: common.hint_if_empty(s, usage(s, args.by, filters)))
    common.show(args, report, draw.usage)
