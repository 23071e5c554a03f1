"""``maestro why``, ``failures`` and ``search``."""

import os
from argparse import Namespace

from maestro.commands import common
from maestro.errors import UsageError
from maestro.graph.filters import Filters


def handle_why(args: Namespace) -> None:
    """Show which request led to some lines."""
    from maestro.reports.why import Place, why

    place = Place.parse(args.place)
    report = common.ask(args, lambda space: common.hint_if_empty(space, why(space, place)))
    draw = common.drawing("answers", "why_lines" if place.first else "why_file")
    common.show(args, report, draw)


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
    common.show(args, report, common.drawing("answers", "failures", args.limit, file))


def handle_search(args: Namespace) -> None:
    """Show where something was said."""
    from maestro.reports.search import search

    # The shell has taken the quotes off a phrase, which is then one of several arguments.
    words = [
        f'"{w}"' if " " in w and '"' not in w and len(args.words) > 1 else w for w in args.words
    ]
    query, filters = " ".join(words), common.filters(args)
    with common.progress_bar("Indexing text") as progress:
        report = common.ask(
            args, lambda s: common.hint_if_empty(s, search(s, query, filters, args.limit, progress))
        )
    common.show(args, report, common.drawing("answers", "search", filters.zone))
