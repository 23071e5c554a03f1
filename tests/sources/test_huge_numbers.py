"""No number in a log, however large, stops the rest from being indexed."""

import json

import pytest

from maestro import breadcrumb
from tests.support import scout
from tests.support.logs import Claude, Codex, write


def places(value, path=()):
    """Yield the path to each number in a record."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from places(inner, (*path, name))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield path


def spoiled(row, path, number):
    copy = inner = json.loads(json.dumps(row))
    for name in path[:-1]:
        inner = inner[name]
    inner[path[-1]] = number
    return copy


def claude(home):
    log = Claude(home).prompt("Go").row("pr-link", prNumber=1).bill(1.0, 20)
    return log.tool("WebSearch", {}, detail={"searchCount": 1})


def codex(home):
    log = Codex(home, records=True, subagent_history_start_ordinal=0).prompt("Go").reply()
    window = {"used_percent": 1, "window_minutes": 300, "resets_at": 1}
    log.row("event_msg", type="token_count", rate_limits={"primary": window})
    log.rows[-1]["ordinal"] = 9
    return log


@pytest.mark.parametrize("number", [10**30, -(10**30), 2**63 - 1, 1e308])
@pytest.mark.parametrize("make", [claude, codex])
def test_a_huge_number_costs_at_most_its_record(home, cli, make, number):
    sample = make(home).rows
    faults = [(at, path) for at, row in enumerate(sample) for path in places(row)]
    for at, path in faults:
        log = make(home).prompt("And then").reply()
        log.rows[at] = spoiled(log.rows[at], path, number)
        write(log.path, log.rows)
    totals = cli.totals()
    assert len(faults) < totals["calls"] <= 2 * len(faults)
    assert totals["total"] < 10**6
    assert "cannot be read" not in cli.warnings()
    cli("doctor")


def scout_chat(home, tokens):
    return scout.chat(home / "a.chat", scout.turn("Go", "Done", pt=tokens, ct=7))


def recorded(home, tokens):
    counts = {"input": tokens, "output": 7}
    breadcrumb.write_breadcrumb(breadcrumb.create_breadcrumb("Go", token_count=counts, cost=0))
    return "latest"


def traced(home, tokens):
    stated = {"operation.name": "chat", "usage.input_tokens": tokens, "usage.output_tokens": 7}
    attributes = [
        {"key": f"gen_ai.{name}", "value": {"stringValue": str(value)}}
        for name, value in stated.items()
    ]
    span = {"traceId": "a" * 32, "spanId": "b" * 16, "name": "chat", "attributes": attributes}
    span |= dict.fromkeys(("startTimeUnixNano", "endTimeUnixNano"), "1772323200000000000")
    write(path := home / "trace.jsonl", [{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}])
    return path


@pytest.mark.parametrize("tokens", [10**15, -5])
@pytest.mark.parametrize("make", [scout_chat, recorded, traced])
def test_an_impossible_count_is_left_out_with_a_warning(home, cli, make, tokens):
    report = cli.json("prov", make(home, tokens))
    assert [report["totals"][name] for name in ("calls", "total", "estimated_calls")] == [1, 7, 1]
    assert any("impossible number" in warning["message"] for warning in report["warnings"])
