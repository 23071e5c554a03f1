"""``maestro failures``."""

import os
from argparse import Namespace

from maestro.commands import common
from maestro.errors import UsageError
from maestro.graph.filters import Filters


def handle_failures(args: Namespace) -> None:
    """Show what went wrong."""
    from maestro.reports.failures import all_failures, failures

    filters = common.filters(args)
    if args.all or filters._replace(zone=None) != Filters():
        if args.target:
            raise UsageError("give a TARGET, or --all and filters, but not both")
        report = common.ask(args, lambda s: common.hint_if_empty(s, all_failures(s, filters)))
    else:
        report = common.ask(args, lambda space: failures(space, args.target), args.target)
    file = args.target if args.target and os.path.exists(args.target) else None
    common.show(args, report, common.drawing("failures", "failures", args.limit, file))
