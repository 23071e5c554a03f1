"""``maestro connect``."""

import sys
from argparse import Namespace

from maestro.commands import common
from maestro.connect import Wishes, connect
from maestro.errors import MaestroError, UsageError
from maestro.render import connect as draw


def handle_connect(args: Namespace) -> None:
    """Show the changes to an agent's settings, ask, and make them."""
    wishes = Wishes(
        max_usd=args.max_usd,
        max_repeats=args.max_repeats,
        replace_status_line=args.replace_statusline,
        undo=args.undo,
    )
    if args.undo and wishes != Wishes(undo=True):
        raise UsageError("--undo takes everything out, so it goes with no other setting")
    report = connect(args.agent, wishes, apply=False)
    if args.dry_run or not report.changes:
        common.show(args, report, draw.changes)
        return
    if not (args.json and args.yes):
        shown_on = sys.stderr if args.json else sys.stdout
        print(*draw.changes(report), sep="\n", file=shown_on, flush=True)
    if not (args.yes or common.agrees("Make these changes?")):
        raise MaestroError("nothing was changed: answer y, or give --yes")
    # The files are read again, since a running agent may have written to them meanwhile.
    common.show(args, connect(args.agent, wishes, apply=True), draw.outcome)
