"""The arguments of ``run``."""

import argparse

from maestro.commands.arguments.base import Commands, add_command


def add(commands: Commands) -> None:
    """Add ``run`` to the parser."""
    run = add_command(commands, "run", "run:handle_run", "record a program or an agent")
    run.add_argument("--type", default="run", metavar="T", help="the session's type (default: run)")
    run.add_argument(
        "--entity", action="append", default=[], metavar="KEY=VALUE", help="such as issue_id=42"
    )
    run.add_argument("--purpose", metavar="TEXT", help="a label (default: the command line)")
    run.add_argument("words", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="what to run")
