"""The ``maestro`` command: parse, dispatch, and turn failures into one line and an exit status."""

import atexit
import gc
import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from maestro.commands import parser
from maestro.errors import MaestroError, UsageError
from maestro.render.terminal import fail
from maestro.sources.formats import finding

_LONG_RUNNING = ("serve", "mcp", "receive", "run", "work", "discuss", "fix", "demo")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command.

    Args:
        argv: The arguments, by default those of the process.

    Returns:
        The exit status: 0, also with warnings; 1 for an error; 2 for wrong usage.
    """
    _replace_closed_streams()
    words = sys.argv[1:] if argv is None else argv
    args = _parse(words)
    args.parallel = argv is None  # inside another program, starting processes is not ours to do
    if argv is None and args.command not in _LONG_RUNNING:
        gc.disable()  # records hold no cycles, and collecting takes a tenth of a large scan
        atexit.register(gc.freeze)  # the interpreter would collect on its way out all the same
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = "utf-8" if args.json else None
        sys.stdout.reconfigure(encoding=encoding, errors="replace")
    module, _, name = args.handler.partition(":")
    try:
        with finding.looking_in(getattr(args, "root", None) or []):
            status = getattr(import_module(f"maestro.commands.{module}"), name)(args)
        sys.stdout.flush()
    except BrokenPipeError:
        _discard_output()
        return 0
    except KeyboardInterrupt:
        return 130
    except MaestroError as error:
        return fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        if not _can_flush():
            where = where or "standard output: "
            _discard_output()
        return fail(f"{where}{error.strerror or error}", 1)
    except MemoryError:
        return fail("there is not enough memory: close other programs, and try again", 1)
    return int(status or 0)


def _parse(words: Sequence[str]) -> Namespace:
    try:
        return parser.build(*words[:1]).parse_args(words)
    except SystemExit as leaving:
        command = next((word for word in words if not word.startswith("-")), "")
        if leaving.code and command == "guard":  # from a hook, status 2 would block the agent
            raise SystemExit(1) from None
        raise


def _replace_closed_streams() -> None:
    """Give the null device to each standard stream that the command was started without."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def _can_flush() -> bool:
    try:
        sys.stdout.flush()
    except OSError:
        return False
    return True


def _discard_output() -> None:
    """Keep the interpreter from trying to write what is left, on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
