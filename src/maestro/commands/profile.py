"""``maestro profile``."""

import os
from argparse import Namespace

from maestro.commands import common
from maestro.graph.workspace import Workspace
from maestro.reports.profile import ProfileReport, profile


def handle_profile(args: Namespace) -> None:
    """Show the cause of every dollar."""
    filters = common.filters(args)

    def question(space: Workspace) -> ProfileReport:
        return common.hint_if_empty(space, profile(space, args.target, filters, args.what_if))

    report = common.ask(args, question, args.target)
    file = args.target if args.target and os.path.exists(args.target) else None
    common.show(args, report, common.drawing("profile", "profile", filters.zone, file))
