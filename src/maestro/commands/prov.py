"""``maestro prov`` and ``maestro info``."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable

from maestro import paths
from maestro.commands import common
from maestro.commands.common import R
from maestro.graph.workspace import Workspace
from maestro.render import terminal, tree
from maestro.reports.prov import ProvReport, describe, prov


def handle_prov(args: Namespace) -> None:
    """Show who did what for whom, at what cost."""
    report = common.ask(args, lambda space: prov(space, args.target, args.evidence), args.target)
    _show(args, report, report, lambda r: tree.draw(r, args.component, args.long), args.component)


def handle_info(args: Namespace) -> None:
    """Show the chats and jobs behind a target."""
    from maestro.graph.messages import Corpus
    from maestro.render.analyst import chat_overview
    from maestro.reports import analyst

    def question(space: Workspace) -> tuple[analyst.ChatOverview, ProvReport]:
        corpus = Corpus(space, args.target)
        return analyst.chat_overview(corpus), describe(corpus.graph)

    _show(args, *common.ask(args, question, args.target), chat_overview)


def _show(
    args: Namespace,
    report: R,
    graph: ProvReport,
    draw: Callable[[R], Iterable[str]],
    component: bool = False,
) -> None:
    if not (args.flow or args.mermaid or args.dot or args.plot):
        common.show(args, report, draw)
        return
    from maestro.render import flow

    if args.dot == "-":
        common.show(args, report, lambda _: [flow.dot(graph).rstrip()])
        return
    for path, make in ((args.plot, flow.picture), (args.dot, lambda g, _: flow.dot(g).encode())):
        if path:
            data = make(graph, path)
            with paths.output(path) as file:
                file.write(data)
            print(terminal.one_line(f"Wrote {path}"), file=sys.stderr)
    if args.mermaid:
        common.show(args, report, lambda _: flow.mermaid(graph))
    else:
        common.show(args, report, (lambda _: flow.text(graph, component)) if args.flow else draw)
