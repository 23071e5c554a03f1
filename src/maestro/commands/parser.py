"""Every command and flag. Handlers are named, not imported, so that start-up stays quick."""

import argparse
import re
from typing import Any, NoReturn

from maestro import __version__
from maestro.groupings import GROUPINGS

SOURCES = ("claude", "codex", "gemini", "qwen", "scout", "breadcrumbs")
TASKS = (
    "message_index",
    "message_content",
    "chat_overview",
    "chat_tool_calls",
    "chat_tokens",
    "chat_agents",
    "chat_report",
)
_TARGET = "a session id or its start, latest, or the path of a log, chat, job or bundle"


class Parser(argparse.ArgumentParser):
    """A parser whose errors are one line, and whose flags cannot be abbreviated."""

    def __init__(self, **options: Any) -> None:
        # An abbreviation would stop working as soon as a later flag shared its start.
        super().__init__(allow_abbrev=False, formatter_class=_formatter, **options)

    def error(self, message: str) -> NoReturn:
        """Report wrong usage."""
        # It may quote a database's address.
        message = re.sub(
            r"(?s)(?<=://).*@|(?<=password=).*", lambda m: "***" + "@" * m[0].endswith("@"), message
        )
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")

    def flag(self, *names: str, help: str) -> None:
        """Add an option that takes no value."""
        self.add_argument(*names, action="store_true", help=help)

    def path(self, *names: str, **options: Any) -> None:
        """Add an argument that shells complete with file names."""
        hints = {"bash": "_shtab_compgen_files", "zsh": "_files", "tcsh": "f"}
        self.add_argument(*names, **options).complete = hints  # type: ignore[attr-defined]

    def target(self, default: str = "latest", name: str = "target") -> None:
        """Add the optional TARGET."""
        self.path(name, nargs="?", metavar="TARGET", help=f"{_TARGET} (default: {default})")

    def filters(self) -> None:
        """Add the filters that listing commands share."""
        group = self.add_argument_group("filters")
        group.add_argument(
            "--since", metavar="WHEN", help="2026-03-08, 2026-03-08T14:00, 7d, today"
        )
        group.add_argument("--until", metavar="WHEN", help="likewise; a day is included whole")
        group.add_argument(
            "--timezone", metavar="ZONE", help="such as UTC (default: the machine's)"
        )
        group.add_argument("--project", help="a folder such as . or part of a project's name")
        group.add_argument("--source", type=str.lower, choices=SOURCES, help="one source only")

    def pictures(self) -> None:
        """Add the other ways to draw a graph."""
        group = self.add_mutually_exclusive_group()
        group.add_argument("-f", "--flow", action="store_true", help="numbered nodes and arrows")
        group.add_argument("--mermaid", action="store_true", help="print a Mermaid flowchart")
        self.path("--dot", metavar="FILE", help="write Graphviz source; - prints it")
        self.path("-p", "--plot", metavar="FILE", help="draw it as .svg, .png or .pdf")

    def serving(self) -> None:
        """Add the options of the web page."""
        self.add_argument(
            "--port",
            type=natural,
            metavar="N",
            help="0 for any (default: 7433, or any if that is taken)",
        )
        self.flag("--no-browser", help="only print the address")

    def database(self) -> None:
        """Add ``--db``."""
        self.add_argument("--db", metavar="URL", help="ask the team's database, not this machine")

    def roots(self) -> None:
        """Add ``--root``."""
        self.path("--root", action="append", metavar="DIR", help="look for Scout-AI jobs here too")

    def limit(self, default: int | None, help: str) -> None:
        """Add ``--limit``."""
        self.add_argument("--limit", type=natural, default=default, metavar="N", help=help)


def _formatter(prog: str) -> argparse.HelpFormatter:
    # A fixed width also spares argparse its import of shutil.
    return argparse.HelpFormatter(prog, max_help_position=26, width=80)


def natural(text: str) -> int:
    """Read a whole number of zero or more."""
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of zero or more")
    return int(text)


def _command(
    group: Any, name: str, handler: str, help: str, json: bool = True, **more: Any
) -> Parser:
    parser: Parser = group.add_parser(
        name, help=help, description=help[0].upper() + help[1:] + ".", **more
    )
    parser.set_defaults(handler=handler)
    if json:
        _json(parser, argparse.SUPPRESS)
    return parser


def _json(parser: Parser, default: Any) -> None:
    parser.add_argument("--json", action="store_true", default=default, help="print JSON")


def build(wanted: str = "") -> Parser:
    """Return the parser of the ``maestro`` command, at least as far as one wanted command."""
    parser = Parser(
        prog="maestro",
        description="What your agents did, what each part cost, and which request led to a line.",
        epilog="With no command, shows recent sessions. New here? Try: maestro demo",
    )
    parser.add_argument("--version", action="version", version=f"maestro {__version__}")
    parser.set_defaults(handler="work_session:handle_home")
    _json(parser, False)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    for add in (_looking, _answers, _sessions, _agents, _keeping, _other_systems, _upkeep):
        if wanted not in commands.choices:
            add(commands)
    return parser


def _looking(commands: Any) -> None:
    prov = _command(commands, "prov", "prov:handle_prov", "who did what for whom, at what cost")
    prov.target()
    prov.flag("-c", "--component", help="show each node's own calls, not all behind it")
    prov.flag("-e", "--evidence", help="list every counted call and where it was seen")
    prov.flag("-l", "--long", help="give full paths")
    prov.pictures()
    prov.roots()
    prov.database()

    info = _command(commands, "info", "prov:handle_info", "the chats and jobs behind a target")
    info.target()
    info.pictures()
    info.roots()

    usage = _command(commands, "usage", "usage:handle_usage", "where the money went")
    usage.add_argument(
        "--by", type=str.lower, choices=[*GROUPINGS, "user"], default="day", metavar="GROUP",
        help=f"{', '.join(GROUPINGS)} (default: day); user with --db",
    )  # fmt: skip
    usage.database()
    usage.filters()

    files = _command(commands, "files", "files:handle_files", "which files were changed")
    files.target("all sessions")
    files.filters()

    _command(
        commands, "serve", "serve:handle_serve", "see it all on a local web page", json=False
    ).serving()


def _answers(commands: Any) -> None:
    why = _command(commands, "why", "answers:handle_why", "which request led to a line")
    why.path("place", metavar="FILE[:LINE[-LINE]]", help="a whole file is shown like git blame")

    failures = _command(
        commands, "failures", "answers:handle_failures", "what went wrong, and what it cost"
    )
    failures.target()
    failures.flag("--all", help="look in every task; a filter implies this")
    failures.limit(20, "the most to draw; 0 for all (default: 20)")
    failures.filters()

    search = _command(commands, "search", "answers:handle_search", "where something was said")
    search.add_argument(
        "words", nargs="+", metavar="WORDS", help="any text; put -- before one that starts with -"
    )
    search.limit(20, "the most to show; 0 for all (default: 20)")
    search.filters()


def _keeping(commands: Any) -> None:
    share = _command(commands, "share", "keep:handle_share", "hand a task over, redacted")
    share.target()
    share.path(
        "-o", "--output", required=True, metavar="FILE", help="a .zip bundle or a .html page"
    )
    share.flag("--no-text", help="keep only structure and figures")
    share.roots()

    verify = _command(commands, "verify", "keep:handle_verify", "check that a bundle is unaltered")
    verify.path("file", metavar="FILE.zip", help="the bundle")

    archive = _command(
        commands, "archive", "keep:handle_archive", "keep sessions after their logs go"
    )
    archive.target("all sessions")
    archive.filters()

    forget = _command(commands, "forget", "keep:handle_forget", "remove Maestro's own copies")
    forget.target("none")
    forget.add_argument("--older-than", metavar="WHEN", help="such as 90d or 2026-03-08")
    forget.flag("-y", "--yes", help="do not ask")
    forget.flag("-n", "--dry-run", help="only show what would go")


def _other_systems(commands: Any) -> None:
    export = _command(
        commands, "export", "export:handle_export", "calls as a table, or as OpenTelemetry spans"
    )
    export.target("all sessions")
    export.add_argument(
        "--format",
        type=str.lower,
        choices=("otlp", "parquet", "csv", "jsonl"),
        help="(default: by FILE's suffix)",
    )
    export.path("-o", "--output", metavar="FILE", help="where to write (default: standard output)")
    export.add_argument(
        "--partition-by",
        choices=("day",),
        help="for Parquet: FILE is a folder with one for each day",
    )
    export.add_argument(
        "--endpoint",
        nargs="?",
        const="",
        metavar="URL",
        help="send spans over HTTP (default: $OTEL_EXPORTER_OTLP_ENDPOINT)",
    )
    export.filters()
    export.roots()

    push = _command(
        commands, "push", "export:handle_push", "send what is new to a team's PostgreSQL"
    )
    push.add_argument("url", metavar="URL", help="such as postgresql://me@host/team")
    push.add_argument("--user", metavar="NAME", help="whose work it is (default: your login name)")
    push.add_argument(
        "--machine", metavar="NAME", help="where it was done (default: the host's name)"
    )
    push.flag("--text", help="send prompts and labels too, redacted")


def _sessions(commands: Any) -> None:
    handler = "work_session:handle_wsession_"
    top = _command(
        commands,
        "wsession",
        handler + "list",
        "list sessions and read them",
        aliases=["session", "ws"],
    )
    top.set_defaults(limit=None, type=None, status=None, entity=None)
    actions = top.add_subparsers(metavar="ACTION", title="actions")

    listing = _command(actions, "list", handler + "list", "tasks, the latest first", aliases=["ls"])
    listing.limit(None, "the most to show; 0 for all (default: 30, and all with --json)")
    listing.add_argument("--type", help="recorded sessions of one type")
    listing.add_argument("--status", help="such as running, completed or failed")
    listing.add_argument("--entity", help="such as issue_id=42")
    listing.filters()

    show = _command(actions, "show", handler + "show", "one session in detail", aliases=["sh"])
    show.target(name="session_id")

    crumbs = _command(actions, "breadcrumbs", handler + "breadcrumbs", "a session's steps")
    crumbs.target(name="session_id")
    crumbs.add_argument("--depth", type=natural, metavar="N", help="only those at this depth")
    crumbs.limit(20, "only the oldest N; 0 for all (default: 20)")
    crumbs.flag("--summary", help="only their count, tokens, cost and duration")

    timeline = _command(
        actions, "timeline", handler + "timeline", "all that a session did, in order"
    )
    timeline.target(name="session_id")
    timeline.flag("--include-children", help="weave in the sessions that it set off")
    timeline.add_argument("--step", help="one step in full, as why, failures and search name it")

    run = _command(commands, "run", "run:handle_run", "record a program or an agent")
    run.add_argument("--type", default="run", metavar="T", help="the session's type (default: run)")
    run.add_argument(
        "--entity", action="append", default=[], metavar="KEY=VALUE", help="such as issue_id=42"
    )
    run.add_argument("--purpose", metavar="TEXT", help="a label (default: the command line)")
    run.add_argument("words", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="what to run")


def _agents(commands: Any) -> None:
    analyze = _command(
        commands, "analyze", "analyze:handle_analyze", "the analyst's tasks, for agents"
    )
    analyze.add_argument(
        "task",
        type=lambda name: name.replace("-", "_"),
        choices=TASKS,
        metavar="TASK",
        help=", ".join(TASKS),
    )
    analyze.target()
    analyze.add_argument(
        "ids", nargs="*", default=[], metavar="ID", help="for message_content: which messages"
    )
    analyze.add_argument(
        "--ids", "--id", dest="id", nargs="+", action="extend", default=[], help="the same"
    )
    analyze.add_argument("--role", help="for message_index: only this role")
    analyze.roots()

    mcp = _command(commands, "mcp", "analyze:handle_mcp", "serve the analyst over MCP", json=False)
    mcp.path("--project", metavar="DIR", help="the project to keep to (default: the current one)")
    mcp.flag("--all-projects", help="serve every project's work")
    mcp.roots()


def _upkeep(commands: Any) -> None:
    _command(
        commands, "doctor", "health:handle_doctor", "what was found, and what was not understood"
    )
    prices = _command(commands, "prices", "health:handle_prices", "the rates in use")
    prices.add_argument(
        "models", nargs="*", metavar="update | MODEL",
        help="update fetches the newest list (default: show the models you have used)",
    )  # fmt: skip
    prices.add_argument("--url", help="where update fetches from, for a mirror")
    demo = _command(commands, "demo", "demo:handle_demo", "the main job, on bundled sample data")
    demo.flag("--serve", help="show it on the web page")
    demo.serving()
    completion = _command(
        commands,
        "completion",
        "health:handle_completion",
        "print a shell's completion script",
        json=False,
    )
    completion.add_argument("shell", choices=("bash", "zsh", "tcsh"), help="the shell")
