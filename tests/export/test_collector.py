import gzip
import json
import os

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from tests.support.logs import Claude
from tests.support.server import serving

OK = (200, {}, b"")


def spans(body):
    return ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr("time.sleep", (asked := []).append)
    return asked


def test_batches_of_protobuf_that_shrink_when_too_large(home, cli):
    log, got = Claude(home).prompt("Go"), []
    for _ in range(600):
        log.reply()
    log.save()

    def answer(path, headers, body):
        assert (path, headers["Content-Type"]) == ("/v1/traces", "application/x-protobuf")
        if len(spans(body)) > 300:
            return 413, {}, b""
        got.append([span.span_id for span in spans(body)])
        return OK

    with serving(answer) as url:
        assert cli.json("export", "--endpoint", url)["count"] == 601
    assert list(map(len, got)) == [256, 256, 89]
    assert len({id_ for batch in got for id_ in batch}) == 601


def test_the_standard_variables(task, cli):
    got = []
    with serving(lambda *request: got.append(request) or OK) as url:
        settings = {
            "ENDPOINT": "http://127.0.0.1:1",
            "TRACES_ENDPOINT": f"{url}/mine",
            "COMPRESSION": "gzip",
        }
        settings |= {"PROTOCOL": "http/json", "HEADERS": "authorization=Bearer%20abc, x-team=a"}
        os.environ.update({f"OTEL_EXPORTER_OTLP_{name}": value for name, value in settings.items()})
        os.environ["OTEL_SERVICE_NAME"] = "fleet"
        cli("export", "--endpoint")
    [(path, headers, body)] = got
    assert (path, headers["Authorization"], headers["X-Team"]) == ("/mine", "Bearer abc", "a")
    resource = json.loads(gzip.decompress(body))["resourceSpans"][0]["resource"]
    assert {"key": "service.name", "value": {"stringValue": "fleet"}} in resource["attributes"]


def test_retry_after_and_partial_success(task, cli, waits):
    partial = ExportTraceServiceResponse(
        partial_success={"rejected_spans": 2, "error_message": "too old"}
    )
    answers = [(200, {}, partial.SerializeToString()), (429, {"Retry-After": 7}, b"")]
    with serving(lambda *_: answers.pop()) as url:
        report = cli.json("export", "--endpoint", url)
    assert (waits, report["rejected"]) == ([7], 2)
    assert "too old" in cli.err


@pytest.mark.parametrize(
    ("status", "headers", "tries"),
    [(400, {}, 1), (503, {}, 5), (503, {"Retry-After": 9999}, 1), (307, {"Location": "/other"}, 1)],
)
def test_a_refusal_is_one_line_with_no_password(task, cli, waits, status, headers, tries):
    got = []
    with serving(lambda *request: got.append(request) or (status, headers, b"")) as url:
        cli("export", "--endpoint", url.replace("//", "//me:walrus@"), status=1)
    assert len(got) == tries
    assert f"answered {status}" in cli.err
    assert "walrus" not in cli.err


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/x-protobuf", b"\x08\x03\x12\x1bno project for key tapir-17"),
        ("application/json", b'{"code": 3, "message": "no project for key tapir-17"}'),
        ("text/plain", b"no project\nfor key tapir-17"),
    ],
)
def test_a_refusal_shows_the_servers_reason_but_no_credential(task, cli, content_type, body):
    os.environ["OTEL_EXPORTER_OTLP_HEADERS"] = "authorization=Bearer%20tapir-17"
    with serving(lambda *_: (400, {"Content-Type": content_type}, body)) as url:
        cli("export", "--endpoint", url, status=1)
    assert "answered 400 (no project for key ***)" in cli.err
