"""``maestro failures``."""

import os
from argparse import Namespace
from collections.abc import Iterable

from maestro.commands import common
from maestro.errors import UsageError
from maestro.graph.filters import Filters
from maestro.graph.workspace import Workspace
from maestro.reports.failures import FailuresReport, all_failures, failures


def handle_failures(args: Namespace) -> None:
    """Show what went wrong."""
    filters = common.filters(args)
    everywhere = args.all or filters._replace(zone=None) != Filters()
    if everywhere and args.target:
        raise UsageError("give a TARGET, or --all and filters, but not both")

    def question(space: Workspace) -> FailuresReport:
        if everywhere:
            return common.hint_if_empty(space, all_failures(space, filters))
        return failures(space, args.target)

    def draw(report: FailuresReport) -> Iterable[str]:
        from maestro.render import failures as drawing

        file = args.target if args.target and os.path.exists(args.target) else None
        return drawing.failures(report, drawing.Options(args.limit, args.each, file, filters.zone))

    common.show(args, common.ask(args, question, args.target), draw)
