"""``maestro demo``."""

import os
import shutil
import tempfile
from argparse import Namespace
from collections.abc import Iterator

from maestro.commands import common
from maestro.graph import workspace
from maestro.render import sessions, tree
from maestro.render.terminal import paint
from maestro.reports import prov
from maestro.sources import registry
from maestro.sources.api import Unit

SAMPLE = os.path.join(os.path.dirname(os.path.dirname(__file__)), "sample")


def handle_demo(args: Namespace) -> None:
    """Show the main job on the bundled sample, in an index that is thrown away."""
    units = [
        unit
        for name, source in registry.installed().items()
        for unit in source.discover(os.path.join(SAMPLE, name), [])
    ]

    if args.serve:
        _serve(args, units)
        return

    def page(report: prov.ProvReport) -> Iterator[str]:
        yield paint("Sample data. Run maestro prov to see your own latest task like this.", "bold")
        yield from ("", *tree.draw(report), *sessions.next_steps())

    common.show(args, workspace.ask_of(units, lambda space: prov.prov(space, None)), page)


def _serve(args: Namespace, units: list[Unit]) -> None:
    from maestro.commands.serve import serve

    with tempfile.TemporaryDirectory() as scratch:
        os.mkdir(root := os.path.join(os.path.realpath(scratch), "bookshop"))
        for name in os.listdir(f"{SAMPLE}/bookshop"):
            shutil.copyfile(f"{SAMPLE}/bookshop/{name}", f"{root}/{name.removesuffix('.txt')}")
        serve(args, lambda question: workspace.ask_of(units, question), root)
