"""Batches of spans in OTLP's two encodings."""

import base64
import os
from collections.abc import Iterable, Iterator
from typing import IO, Any
from urllib.parse import unquote

import msgspec

from maestro import __version__
from maestro.export.spans import Span, Value
from maestro.index.workers import batched

BATCH = 512
SCHEMA = 1
_INTERNAL, _CLIENT, _ERROR = 1, 3, 2


def pairs(text: str) -> dict[str, str]:
    """Read ``key=value,key=value``, as OpenTelemetry's variables have it."""
    parts = (part.partition("=") for part in text.split(","))
    return {unquote(key).strip(): unquote(value).strip() for key, _, value in parts if key.strip()}


def batches(spans: Iterable[Span]) -> Iterator[list[Span]]:
    """Gather spans into lists of a size that collectors accept."""
    return batched(((span, 1) for span in spans), BATCH)


def _attributes(values: dict[str, Value]) -> list[dict[str, Any]]:
    kinds = {str: "stringValue", bool: "boolValue", float: "doubleValue"}
    return [
        {"key": key, "value": {kinds[type(v)]: v} if type(v) in kinds else {"intValue": str(v)}}
        for key, v in values.items()
    ]


def _request(batch: list[Span], encode_id: Any) -> dict[str, Any]:
    resource: dict[str, Value] = {"service.name": "maestro", "maestro.schema": SCHEMA}
    resource |= pairs(os.environ.get("OTEL_RESOURCE_ATTRIBUTES", ""))
    resource["service.name"] = os.environ.get("OTEL_SERVICE_NAME") or resource["service.name"]
    spans = [
        {
            "traceId": encode_id(span.trace),
            "spanId": encode_id(span.id),
            **({"parentSpanId": encode_id(span.parent)} if span.parent else {}),
            "name": span.name,
            "kind": _CLIENT if span.client else _INTERNAL,
            "startTimeUnixNano": str(min(span.start * 1_000_000, (1 << 63) - 1)),
            "endTimeUnixNano": str(min(span.end * 1_000_000, (1 << 63) - 1)),
            "attributes": _attributes(span.attributes),
            "links": [
                {
                    "traceId": encode_id(trace),
                    "spanId": encode_id(id_),
                    "attributes": _attributes({"maestro.edge": kind}),
                }
                for trace, id_, kind in span.links
            ],
            "status": {"code": _ERROR} if span.failed else {},
        }
        for span in batch
    ]
    scoped = {"scope": {"name": "maestro", "version": __version__}, "spans": spans}
    return {
        "resourceSpans": [
            {"resource": {"attributes": _attributes(resource)}, "scopeSpans": [scoped]}
        ]
    }


def as_json(batch: list[Span]) -> bytes:
    """Encode an export request as OTLP JSON, whose ids are hexadecimal."""
    return msgspec.json.encode(_request(batch, str))


def as_protobuf(batch: list[Span]) -> bytes:
    """Encode an export request as protobuf."""
    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    request = _request(batch, lambda id_: base64.b64encode(bytes.fromhex(id_)).decode())
    return bytes(ParseDict(request, ExportTraceServiceRequest()).SerializeToString())


def rejected(answer: bytes) -> tuple[int, str]:
    """Return how many spans a collector's answer says that it refused, and why."""
    if answer.lstrip()[:1] == b"{" and answer.rstrip()[-1:] == b"}":
        try:
            partial = msgspec.json.decode(answer).get("partialSuccess") or {}
            return int(partial.get("rejectedSpans") or 0), str(partial.get("errorMessage") or "")
        except (ValueError, AttributeError, TypeError):
            pass  # protobuf can begin with a newline and a brace too
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    try:
        told = ExportTraceServiceResponse.FromString(answer).partial_success
    except DecodeError:
        return 0, "its answer is not OTLP, so the address may be wrong"
    return told.rejected_spans, told.error_message


def write(spans: Iterable[Span], file: IO[bytes]) -> int:
    """Write a batch a line, and return the number of spans."""
    count = 0
    for batch in batches(spans):
        file.write(as_json(batch) + b"\n")
        count += len(batch)
    return count
