import json

import pytest

from tests.support.logs import Claude, new_id, new_uuid, write


def test_rows_of_one_response_are_one_call_with_the_final_output(home, cli):
    log = Claude(home).prompt("Go").reply("a", [{"type": "text", "text": "b"}], (7, 240, 50, 9))
    log.rows[1]["message"] |= {
        "usage": {"input_tokens": 7, "output_tokens": 1},
        "stop_reason": None,
    }
    log.save()
    totals = cli.totals()
    assert [totals[k] for k in ("calls", "output", "total", "estimated_calls")] == [1, 240, 306, 0]


def test_a_response_that_never_got_its_last_figure_is_marked(home, cli):
    Claude(home).prompt("Go").reply(usage=(9, 2, 0, 0), stop=None).save()
    assert cli.totals()["estimated_calls"] == 1
    assert "~11" in cli("prov")


def test_synthetic_rows_and_an_agents_summary_add_nothing(home, cli):
    log = Claude(home).prompt("Go")
    log.join(log.spawn("Help").reply())
    log.rows[-1]["toolUseResult"]["usage"] = {"input_tokens": 100, "output_tokens": 20}
    log.model = "<synthetic>"
    log.reply("API Error: 529").save()
    assert cli.totals()["calls"] == 2


@pytest.mark.parametrize("id_", ["relay", "msg_" + "0" * 24])
@pytest.mark.parametrize("requests", [True, False])
def test_a_relay_that_repeats_its_id_still_has_distinct_calls(home, cli, id_, requests):
    log = Claude(home)
    for _ in range(3):
        log.prompt("Again").reply("a", [{"type": "text", "text": "b"}], id=id_)
    for row in log.rows if not requests else ():
        row.pop("requestId", None)
    log.save().fork().save()
    assert cli.totals()["calls"] == 3


def test_a_side_file_that_replays_a_message_under_a_new_request_adds_nothing(home, cli):
    id_ = new_id("msg_")
    log = Claude(home).prompt("Go").reply(id=id_)
    log.spawn("btw").reply(id=id_)
    log.save()
    assert cli.totals()["calls"] == 2


def test_an_advisor_is_a_call_on_its_own_model(home, cli):
    log = Claude(home).prompt("Go").reply()
    advice = {"type": "advisor_message", "model": "claude-opus-4-5", "output_tokens": 700}
    log.rows[1]["message"]["usage"]["iterations"] = [
        {"type": "message", "output_tokens": 20},
        advice,
    ]
    log.save()
    rows = cli.json("usage", "--by", "model")["rows"]
    assert {r["key"]: r["output"] for r in rows} == {
        "claude-opus-4-5": 700,
        "claude-sonnet-4-5": 20,
    }


def test_the_compaction_call_is_found_outside_the_transcripts(home, cli):
    log = Claude(home).prompt("Go").reply().save()
    side = Claude(home, session=log.session)
    side.agent = "model-calls"
    came = {"requestId": "req_1", "usage": {"input_tokens": 5, "output_tokens": 40}}
    for part in ({"sent": {"model": "claude-haiku-4-5"}}, {"came": came}):
        side.row("attachment", attachment={"type": "model_call", "source": "compact", **part})
    write(side.path.parent / "model-calls/calls.jsonl.record", side.rows)
    node = cli.nodes()[side.id]
    assert (node["label"], node["own"]["output"]) == ("Compaction", 40)
    assert node["own"]["unpriced_calls"] == 0


def test_sub_agents_nest_under_the_agent_that_started_them(home, cli):
    top = Claude(home).prompt("Go")
    middle = top.spawn("Middle")
    low = middle.spawn("Low").reply()
    top.join(middle.join(low)).save()
    edges = cli.json("prov")["edges"]
    assert [(e["from"], e["to"]) for e in edges] == [(top.id, middle.id), (middle.id, low.id)]


def test_version_1_sidechains_are_matched_by_their_prompt(home, cli):
    log = Claude(home).prompt("Go")
    for task in ("First job", "Second job"):
        log.use("Task", {"description": task.upper(), "prompt": task})
    for task, output in (("Second job", 2), ("First job", 1)):
        ask, answer = (
            Claude(home, session=log.session).prompt(task).reply(usage=(1, output, 0, 0)).rows
        )
        log.rows += [ask | {"isSidechain": True}]
        log.rows += [answer | {"isSidechain": True, "parentUuid": ask["uuid"]}]
    log.save()
    outputs = {node["label"]: node["own"]["output"] for node in cli.nodes().values()}
    assert outputs == {"Go": 40, "FIRST JOB": 1, "SECOND JOB": 2}


@pytest.mark.parametrize("child_survives", [True, False])
def test_progress_rows_count_only_where_they_are_the_last_trace(home, cli, child_survives):
    log = Claude(home).prompt("Go")
    child = log.spawn("Help").reply()
    for row in child.rows:
        log.row("progress", data={"type": "agent_progress", "agentId": child.agent, "message": row})
    log.join(child).save()
    if not child_survives:
        child.path.unlink()
    assert cli.nodes()[child.id]["own"]["calls"] == 1
    assert cli.totals()["calls"] == 2
    assert ("no log of its own" in cli.warnings("prov")) != child_survives


def test_a_copy_whose_original_is_gone_counts_for_the_original_session(home, cli):
    log = Claude(home).prompt("Go").reply()
    fork = log.fork(pointer=True).prompt("More").reply().save()
    rows = cli.json("usage", "--by", "session")["rows"]
    assert {row["key"]: row["calls"] for row in rows} == {log.id: 1, fork.id: 1}


def test_only_typed_text_is_a_prompt(home, cli):
    log = Claude(home).prompt("<local-command-stdout>x</local-command-stdout>")
    log.prompt("<command-name>/clear</command-name>")
    log.prompt("<system-reminder>be good</system-reminder>\nFix the cart")
    log.row("user", isMeta=True, message={"content": "injected"}).reply().save()
    assert cli.nodes()[log.id]["label"] == "Fix the cart"


def test_only_edits_that_succeeded_change_files(home, cli):
    log = Claude(home).prompt("Go").write("a.py", "x").edit("b.py", "x", "y", failed=True)
    log.use("Edit", {"file_path": "/work/shop/c.py"})
    log.save()
    assert [(f["path"], f["operation"]) for f in cli.json("files")["files"]] == [
        ("/work/shop/a.py", "create")
    ]
    assert (cli.totals()["tool_calls"], cli.totals()["tool_failures"]) == (3, 1)


def test_null_figures_and_unknown_records_are_no_obstacle(home, cli):
    log = Claude(home).prompt("Go").reply()
    log.rows[1]["message"]["usage"] |= {"cache_read_input_tokens": None}
    log.rows += [{"type": "novel", "sessionId": new_uuid(), "message": "text"}, {"type": "novel"}]
    log.save()
    report = cli.json("doctor")
    assert (report["sources"][0]["calls"], report["warnings"]) == (1, [])
    assert report["sources"][0]["unknown_records"] == {"novel": 2}


def test_a_log_named_by_path_is_read_without_joining_the_index(home, tmp_path, cli):
    log = Claude(tmp_path / "elsewhere").prompt("Go")
    log.join(log.spawn("Help").reply()).save()
    assert json.loads(cli("prov", log.path, "--json"))["totals"]["calls"] == 2
    assert cli.totals()["calls"] == 0
