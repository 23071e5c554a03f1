"""``maestro run``."""

import sys
from argparse import Namespace

from maestro.errors import UsageError
from maestro.record import command, sessions
from maestro.render import terminal


def handle_run(args: Namespace) -> int:
    """Record a command, and exit as it did: with 128 plus the number of a signal that ended it."""
    words = args.words[1:] if args.words[:1] == ["--"] else args.words
    if not words:
        raise UsageError("nothing to run: try maestro run -- python my_agent.py")
    entity = {k: v for pair in args.entity for k, v in sessions.entity_from(pair).items()}
    try:
        result = command.run(words, args.type, entity, purpose=args.purpose)
    except OSError as error:
        status = 127 if isinstance(error, FileNotFoundError) else 126
        return terminal.fail(f"cannot run {words[0]}: {error.strerror}", status)
    id_ = result.session.session_id
    if args.json:  # standard output is the command's own
        report = {"schema": 1, "warnings": [], "session": id_, "exit_status": result.returncode}
        print(terminal.to_json(report), file=sys.stderr)
    elif result.session.path and sys.stderr.isatty():
        print(f"Recorded. To see it: maestro prov {id_[:8]}", file=sys.stderr)
    return result.returncode if result.returncode >= 0 else 128 - result.returncode
