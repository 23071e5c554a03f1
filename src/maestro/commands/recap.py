"""``maestro recap``."""

from argparse import Namespace

from maestro.commands import common
from maestro.render.recap import markdown
from maestro.reports.recap import TASKS, recap


def handle_recap(args: Namespace) -> None:
    """Print where a task stands, or all that pass some filters."""
    filters = common.filters(args)
    limit = TASKS if args.limit is None else args.limit
    report = common.ask(
        args,
        lambda space: common.hint_if_empty(space, recap(space, args.target, filters, limit)),
        args.target,
    )
    report.markdown = markdown(report, args.max_chars, filters.zone)
    common.show(args, report, lambda report: [report.markdown.removesuffix("\n")])
