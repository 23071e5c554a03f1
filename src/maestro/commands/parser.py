"""The parser of the ``maestro`` command."""

from importlib import import_module

from maestro import __version__
from maestro.commands.arguments.base import Parser

# Each module of ``maestro.commands.arguments``, with the commands that it adds.
_ARGUMENTS = {
    "prov": ("prov", "info"),
    "usage": ("usage",),
    "profile": ("profile",),
    "serve": ("serve",),
    "why": ("why",),
    "commits": ("commits",),
    "answers": ("failures", "search", "files"),
    "work_session": ("wsession", "session", "ws"),
    "run": ("run", "work", "discuss", "fix"),
    "live": ("recap", "connect", "statusline", "guard"),
    "receive": ("receive",),
    "analyze": ("analyze", "mcp"),
    "keep": ("share", "verify", "archive", "forget"),
    "export": ("export", "push"),
    "health": ("doctor", "prices", "demo", "completion"),
}


def build(wanted: str = "") -> Parser:
    """Return the parser of the ``maestro`` command, at least as far as one wanted command."""
    parser = Parser(
        prog="maestro",
        description="What your agents did, what each part cost, and which request led to a line.",
        epilog="With no command, shows recent sessions. New here? Try: maestro demo",
    )
    parser.add_argument("--version", action="version", version=f"maestro {__version__}")
    parser.set_defaults(handler="work_session:handle_home")
    parser.json_flag(default=False)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    needed = [module for module, names in _ARGUMENTS.items() if wanted in names]
    for module in needed or _ARGUMENTS:
        import_module(f"maestro.commands.arguments.{module}").add(commands)
    return parser
