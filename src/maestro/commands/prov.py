"""``maestro prov``."""

from argparse import Namespace

from maestro.commands import common
from maestro.query.prov import prov
from maestro.render import tree


def handle_prov(args: Namespace) -> None:
    """Show who did what for whom, at what cost."""
    report = common.ask(args, lambda space: prov(space, args.target, args.evidence), args.target)
    common.show(args, report, lambda r: tree.draw(r, args.component, args.long))
