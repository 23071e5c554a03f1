"""Running a command as an agent does: with JSON on its standard input."""

import io
import json
import sys
from unittest import mock


def given(cli, payload, *words, status=0):
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    with mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(data))):
        return cli(*words, status=status)


def failing(log, times, command="pytest"):
    for _ in range(times):
        log.bash(command, "ImportError: no module named ledger", failed=True)
    return log
