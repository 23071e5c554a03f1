"""``maestro receive``."""

import contextlib
import signal
import sys
import time
from argparse import Namespace

from maestro.commands import common
from maestro.errors import MaestroError, UsageError
from maestro.model import Notice, Report
from maestro.record.receiver import spool_folder
from maestro.record.receiver.listener import Receiver
from maestro.render import terminal
from maestro.render.figures import plural

_HIGHEST_PORT = 65535
_NAP = 3600  # seconds; unlike waiting for an event, sleep is ended by Ctrl-C on Windows too


class ReceiveReport(Report):
    """Where spans are taken, and where they are kept."""

    url: str
    folder: str


def handle_receive(args: Namespace) -> None:
    """Take OpenTelemetry traces until interrupted."""
    receiver = _listen(args.port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.closing(receiver), contextlib.suppress(KeyboardInterrupt):
        common.show(args, ReceiveReport(receiver.url, spool_folder()), _instructions)
        while True:
            time.sleep(_NAP)
    if not args.json:
        print(f"Received {plural(receiver.spans, 'span')}.", file=sys.stderr)


def _listen(port: int) -> Receiver:
    if port > _HIGHEST_PORT:
        raise UsageError(f"--port must be at most {_HIGHEST_PORT}")
    try:
        return Receiver(port, lambda reason: common.warn([Notice(f"refused a request: {reason}")]))
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise MaestroError(f"cannot listen on port {port}: {cause}; give another --port") from None


def _instructions(report: ReceiveReport) -> list[str]:
    return [
        f"Receiving traces at {report.url}",
        *terminal.wrap(f"They are kept, redacted, in {terminal.tilde(report.folder)}"),
        "Start your program with",
        f"  OTEL_EXPORTER_OTLP_ENDPOINT={report.url}",
        "and see it with maestro prov. Ctrl-C stops.",
    ]
