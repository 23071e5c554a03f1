"""``maestro analyze`` and ``maestro mcp``."""

import contextlib
import gc
import os
from argparse import Namespace
from collections.abc import Iterator

from maestro import paths
from maestro.commands import common
from maestro.errors import UsageError


def handle_analyze(args: Namespace) -> None:
    """Run one of the analyst's tasks."""
    from maestro.graph.messages import Corpus
    from maestro.render import analyst as draw
    from maestro.reports import analyst

    ids = [*args.ids, *args.id]
    if (args.task == "message_content") != bool(ids):
        raise UsageError("message ids go with message_content, which needs at least one")
    if args.role and args.task != "message_index":
        raise UsageError("--role goes with message_index")
    extra = [given for given in (ids, args.role) if given]
    task = getattr(analyst, args.task)
    report = common.ask(args, lambda space: task(Corpus(space, args.target), *extra), args.target)
    common.show(args, report, getattr(draw, args.task))


def handle_mcp(args: Namespace) -> None:
    """Serve the analyst over standard input and output."""
    project = os.path.abspath(args.project) if args.project else paths.project_root()
    with common.needing("maestro mcp", "mcp"), _without_collecting():
        from maestro.mcp import server

        built = server.build("" if args.all_projects else project)
    built.run("stdio")


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """Spare the quarter of the SDK's start that goes to looking for garbage. Agents wait briefly."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
