"""``maestro search``."""

from argparse import Namespace

from maestro.commands import common


def handle_search(args: Namespace) -> None:
    """Show where something was said."""
    from maestro.reports.search import search

    # The shell has taken the quotes off a phrase, which is then one of several arguments.
    words = [
        f'"{w}"' if " " in w and '"' not in w and len(args.words) > 1 else w for w in args.words
    ]
    query, filters = " ".join(words), common.filters(args)
    report = common.ask(
        args, lambda s: common.hint_if_empty(s, search(s, query, filters, args.limit))
    )
    common.show(args, report, common.drawing("search", "search", filters.zone))
