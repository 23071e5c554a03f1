"""Splitting the body of a response into JSON events, however far it got."""

import base64
import struct
from collections.abc import Iterator
from typing import Any

from maestro.breadcrumbs.json_data import from_json

# A frame of an AWS event stream: its length, that of its headers, and a checksum of the two.
_PRELUDE = struct.Struct("!III")
_CHECKSUM_SIZE = 4


def events(body: bytes) -> list[dict[str, Any]]:
    """Return the whole events of a stream: server-sent, AWS's, JSON lines, or one JSON array."""
    if body.startswith(b"\0"):  # no frame is as long as 16 MB
        found = list(_aws_events(body))
    elif body.lstrip().startswith(b"[") and isinstance(array := from_json(body), list):
        found = array
    else:
        found = list(_line_events(body))
    return [event for event in found if isinstance(event, dict)]


def _line_events(body: bytes) -> Iterator[Any]:
    pending: list[bytes] = []  # an event may be spread over several data lines
    for line in body.removeprefix(b"\xef\xbb\xbf").splitlines():
        if line.startswith(b"{"):
            yield from_json(line)
        elif line.startswith(b"data:"):
            data = line.removeprefix(b"data:")
            if not pending and (event := from_json(data)) is not None:
                yield event
            else:
                pending.append(data)
        elif not line and pending:
            yield from_json(b"\n".join(pending))
            pending = []


def _aws_events(body: bytes) -> Iterator[Any]:
    start = 0
    while start + _PRELUDE.size <= len(body):
        size, headers_size, _ = _PRELUDE.unpack_from(body, start)
        if size <= _PRELUDE.size or start + size > len(body):
            return
        payload_start = start + _PRELUDE.size + headers_size
        event = from_json(body[payload_start : start + size - _CHECKSUM_SIZE])
        if b":exception-type" in body[start:payload_start]:
            yield {"error": event}
        elif isinstance(event, dict) and "bytes" in event:  # an event in the model's own format
            yield from_json(base64.b64decode(event["bytes"]))
        else:
            yield event
        start += size
