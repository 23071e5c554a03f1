"""``maestro why``."""

from argparse import Namespace

from maestro.commands import common


def handle_why(args: Namespace) -> None:
    """Show which request led to some lines."""
    from maestro.reports.why import Place, why

    place = Place.parse(args.place)
    report = common.ask(args, lambda space: common.hint_if_empty(space, why(space, place)))
    draw = common.drawing("why", "why_lines" if place.first else "why_file")
    common.show(args, report, draw)
