"""``maestro search``."""

from argparse import Namespace

from maestro.commands import common
from maestro.graph.workspace import Workspace
from maestro.reports.search import SearchReport, search


def handle_search(args: Namespace) -> None:
    """Show where something was said."""
    filters = common.filters(args)

    def question(space: Workspace) -> SearchReport:
        report = search(space, _query(args.words), filters, args.limit, args.offset)
        return common.hint_if_empty(space, report)

    common.show(args, common.ask(args, question), common.drawing("search", "search", filters.zone))


def _query(words: list[str]) -> str:
    """Put back the quotes that the shell took off a phrase among several arguments."""
    if len(words) == 1:
        return words[0]
    return " ".join(f'"{word}"' if " " in word and '"' not in word else word for word in words)
