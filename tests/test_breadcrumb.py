import json
import os
import re
import stat
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import maestro
from maestro import breadcrumb as bc
from maestro.work_session import create_session
from tests.support.logs import Claude

SECRET = "ghp_" + "a1B2" * 9
USE = {
    "type": "tool_use",
    "id": "t1",
    "name": "Write",
    "input": {"file_path": "a.py", "content": "x"},
}


def write(session="s", *args, **fields):
    return bc.write_breadcrumb(bc.create_breadcrumb(*args or ("Ask", "Answer"), **fields), session)


def test_create_makes_time_and_id_and_estimates_the_rest():
    crumb = bc.create_breadcrumb("p" * 41, "r" * 8, model_used="claude-sonnet-4-5")
    assert abs(datetime.fromisoformat(crumb.timestamp) - datetime.now().astimezone()).seconds in (
        0,
        86399,
    )
    assert crumb.breadcrumb_id != bc.create_breadcrumb().breadcrumb_id
    assert (crumb.token_count, crumb.usage, crumb.cost) == (
        {"input": 10, "output": 2},
        "estimated",
        6e-5,
    )


def test_create_keeps_what_is_given_in_the_earlier_order():
    given = (
        "p",
        "r",
        [{"tool": "t"}],
        [],
        "up",
        3,
        "novel",
        {"input": 1, "output": 2},
        0.5,
        "oops",
    )
    assert tuple(bc.dataclass_to_dict(bc.create_breadcrumb(*given)).values())[2:12] == given


def test_create_reads_a_structured_response():
    usage = {"input_tokens": 5, "output_tokens": 7, "cache_read_input_tokens": 9}
    content = [{"type": "text", "text": "Here"}, USE]
    crumb = bc.create_breadcrumb(
        "Go", {"id": "m", "model": "novel", "content": content, "usage": usage}
    )
    assert (crumb.response, crumb.model_used, crumb.cost) == ("Here", "novel", None)
    assert crumb.token_count == {"input": 5, "output": 7, "cache_read": 9, "cache_write": 0}
    assert (crumb.tools_called[0]["tool"], crumb.files_modified[0]["path"]) == ("Write", "a.py")


def test_a_decision_is_no_model_call(cli):
    write("s", "Which database?", "SQLite", kind="decision", tags=["design"])
    assert cli.totals()["calls"] == 0
    assert cli.json("wsession", "breadcrumbs", "s")["breadcrumbs"][0]["tags"] == ["design"]


def test_write_and_load_round_trip_in_a_private_ignored_store(project):
    child = create_session(
        "fix", create_session("fix", create_session("fix").session_id).session_id
    )
    crumb = bc.create_breadcrumb("Ask", "Answer")
    path = Path(bc.write_breadcrumb(crumb, child.session_id))
    store = project / "docs/sessions"
    assert path.parent == store / child.session_id / "breadcrumbs/2"
    assert re.fullmatch(r"\d{8}_\d{6}_\d{6}\.json", path.name)
    assert bc.load_breadcrumb(path) == crumb
    assert crumb.parent_session_id == child.parent_session_id
    assert not any(stat.S_IMODE(p.stat().st_mode) & 0o077 for p in [store, *store.rglob("*")])
    assert (store / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize("links", [True, False])
def test_one_microsecond_never_overwrites(monkeypatch, links):
    def refuse(*args):
        raise PermissionError(1, "no hard links here")

    if not links:
        monkeypatch.setattr(os, "link", refuse)
    crumb = bc.create_breadcrumb("Ask", "Answer")
    assert (
        len({bc.write_breadcrumb(crumb, "s") for _ in range(3)})
        == len(bc.list_breadcrumbs("s"))
        == 3
    )


@pytest.mark.parametrize("id_", ["..", "../x", "/tmp/x", "a/b", "a\\b", "", "a\0"])
def test_an_id_cannot_reach_outside_the_store(id_):
    for function in (write, bc.list_breadcrumbs, bc.get_breadcrumb_summary):
        with pytest.raises(ValueError, match="not a session id"):
            function(id_)


def test_7_no_planted_secret_reaches_the_disk(home, data, cli):
    Path(".env").write_text("A=1\n")
    with maestro.session(
        "fix", {"note": SECRET}, purpose=SECRET, metadata={"password": "plainword"}
    ):
        tools = [bc.capture_tool_call("read", {"path": ".env"}, "B=plainword", ValueError(SECRET))]
        files = [bc.track_file_modification(".env", "modify", "+B=plainword")]
        write(
            None,
            SECRET,
            SECRET,
            tools,
            files,
            tags=[SECRET],
            payload={SECRET: {"token": "plainword"}},
        )
        bc.auto_breadcrumb_wrapper(lambda api_key, n: SECRET)("plainword", 1)
    assert cli.totals()["calls"] == 2
    for path in (
        p for root in (home / "project/docs", data) for p in root.rglob("*") if p.is_file()
    ):
        assert not re.search(b"a1B2a1B2|plainword", path.read_bytes()), path


@pytest.mark.parametrize("content", ["", "{", "[]", '{"timestamp": "soon", "breadcrumb_id": "x"}'])
def test_a_damaged_file_is_a_specific_error_and_listing_skips_it(caplog, cli, content):
    good = write()
    (bad := Path(good).with_name("20200101_000000_000000.json")).write_text(content)
    with pytest.raises(bc.BreadcrumbError, match=bad.name):
        bc.load_breadcrumb(bad)
    assert len(bc.list_breadcrumbs("s")) == cli.totals()["calls"] == 1
    assert bad.name in caplog.text
    assert bad.name in cli.warnings()


def test_list_filters_by_depth_and_date():
    for depth in (1, 0, 1):
        write(depth_level=depth)
    now, hour = datetime.now(), timedelta(hours=1)
    assert [crumb.depth_level for crumb in bc.list_breadcrumbs("s")] == [1, 0, 1]
    assert len(bc.list_breadcrumbs("s", depth=1, date_range=(now - hour, now + hour))) == 2
    assert bc.list_breadcrumbs("s", date_range=(now + hour, None)) == []


def test_a_timeline_weaves_in_children_and_says_whose_they_are():
    with maestro.session() as top:
        write(None, "1", "")
        with maestro.session() as child:
            write(None, "2", "")
        write(None, "3", "")
    assert [c.prompt for c in bc.reconstruct_session_timeline(top.session_id)] == ["1", "3"]
    woven = bc.reconstruct_session_timeline(top.session_id, include_children=True)
    assert [c.prompt for c in woven] == ["1", "2", "3"]
    assert (woven[1].session_id, woven[1].parent_session_id) == (child.session_id, top.session_id)


@pytest.mark.parametrize("count", [0, 2, 600])
def test_a_summary_adds_up_what_is_stored(count):
    for step in (count, 1):
        for _ in range(step):
            write(model_used="opus", token_count={"input": 3, "output": 4}, cost=0.01)
        summary = bc.get_breadcrumb_summary("s")
        assert summary.pop("duration") < 60
        assert summary == {
            "total_breadcrumbs": count,
            "total_tokens": {"input": 3 * count, "output": 4 * count},
            "total_cost": round(0.01 * count, 6),
        }
        count += 1


def test_files_of_the_earlier_maestro_load_and_join_the_graph(project, cli):
    store = project / "docs/sessions"
    for folder, parent in (("top", None), ("top/kid", "top")):
        (store / folder / "breadcrumbs").mkdir(parents=True)
        fields = {"session_id": folder[-3:], "session_type": "fix", "parent_wsession_id": parent}
        (store / folder / "session.json").write_text(json.dumps(fields))
    for id_, extra in (("kid", {}), ("top", {"kind": "result", "tags": ["subwork", "handoff"]})):
        old = {
            "timestamp": "20251220_143025_123456",
            "breadcrumb_id": id_,
            "prompt": "p",
            "cost": 0.5,
        }
        old |= {"token_count": {"input": 9, "output": 1}, "depth_level": 1, "error": None} | extra
        (store / id_ / "breadcrumbs/1").mkdir(parents=True)
        (store / id_ / "breadcrumbs/1/20251220_143025_123456.json").write_text(json.dumps(old))
    assert len(bc.reconstruct_session_timeline("top", include_children=True)) == 2
    totals = cli.json("prov", "top")["totals"]
    assert (totals["calls"], totals["estimated_calls"], totals["cost_usd"]) == (1, 1, 0.5)


@pytest.mark.parametrize(
    "middle",
    [
        [
            {"role": "assistant", "content": [USE]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "ok"}],
            },
        ],
        [
            {
                "role": "assistant",
                "tool_calls": [{"id": "t1", "function": {"name": "Write", "arguments": "{}"}}],
            },
            {"role": "tool", "tool_call_id": "t1", "content": "ok"},
        ],
    ],
)
@pytest.mark.parametrize("form", [list, json.dumps, lambda messages: {"messages": messages}])
def test_a_message_list_gives_one_breadcrumb_per_turn(middle, form):
    def says(*texts):
        return [{"role": ("assistant", "user")[t.endswith("?")], "content": t} for t in texts]

    first, second = bc.parse_ai_dialog(form([*says("One?"), *middle, *says("A", "Two?", "B")]))
    assert (first.prompt, first.response, second.prompt, second.response) == (
        "One?",
        "A",
        "Two?",
        "B",
    )
    assert [(t["tool"], t["result"]) for t in first.tools_called + second.tools_called] == [
        ("Write", "ok")
    ]


def test_text_dialogs():
    text = "\ufeffUser: One\r\nmore\r\n**Assistant:** A\r\n```\r\nUser: no\r\n```\r\nHUMAN: Two\r\nAI: B"
    assert [(c.prompt, c.response[0]) for c in bc.parse_ai_dialog(text)] == [
        ("One\nmore", "A"),
        ("Two", "B"),
    ]
    assert [c.prompt for c in bc.parse_ai_dialog("No turns. " * 200)] == ["No turns. " * 200]


@pytest.mark.parametrize("form", [Path, str, Path.read_text])
def test_a_replayed_log_keeps_its_times_apart_and_counts_once(home, cli, form):
    log = Claude(home).prompt("One").bash("ls").reply("A").prompt("Two").reply("B").save()
    before, crumbs = cli.totals(), bc.parse_ai_dialog(form(log.path))
    assert [(c.prompt, c.response, len(c.tools_called)) for c in crumbs] == [
        ("One", "A", 1),
        ("Two", "B", 0),
    ]
    assert crumbs[0].original_timestamp.startswith("2026-05-04")
    assert not crumbs[0].timestamp.startswith("2026-05-04")
    for crumb in crumbs:
        bc.write_breadcrumb(crumb, "replay")
    assert cli.totals() == before


def test_capture_tool_call_makes_anything_serialisable():
    class Awkward:
        def __repr__(self):
            raise RuntimeError

    loop = [float("nan"), b"\xff", {1: {Path("a")}}, Awkward()]
    loop.append(loop)
    entry = bc.capture_tool_call("t", {"a": 1}, loop, KeyError("k"))
    assert list(json.loads(json.dumps(entry, allow_nan=False))) == [
        "tool",
        "args",
        "result",
        "error",
        "timestamp",
    ]
    assert entry["result"] == ["nan", "<1 bytes>", {"1": ["a"]}, "<Awkward>", "<list left out>"]


def test_track_file_modification():
    Path("a.txt").write_text("abc")
    assert bc.track_file_modification("a.txt", "create", "+abc")["size"] == 3
    assert bc.track_file_modification("a.txt", "delete")["size"] is None
    with pytest.raises(ValueError, match="rename"):
        bc.track_file_modification("a.txt", "rename")


def test_the_easy_forms_join_the_recorded_call(project, cli):
    Path("old.txt").write_text("a\n")
    Path("gone.txt").write_text("a\n")

    @bc.breadcrumb_tool
    def divide(a, b):
        return a / b

    @bc.auto_breadcrumb_wrapper
    def act(prompt):
        with bc.track_file_changes("."), pytest.raises(ZeroDivisionError):
            Path("old.txt").write_text("b\n")
            Path("gone.txt").rename("new.txt")
            divide(1, b=0)

    with maestro.session() as opened:
        act("Go")
    (crumb,) = bc.list_breadcrumbs(opened.session_id)
    assert [f["operation"] for f in crumb.files_modified] == ["delete", "create", "modify"]
    assert crumb.files_modified[2]["diff"].endswith("-a\n+b\n")
    assert (crumb.tools_called[0]["args"], cli.totals()["tool_failures"]) == ({"a": 1, "b": 0}, 1)


def test_estimates_and_costs(caplog):
    assert [bc.estimate_tokens(text) for text in ("", "abc", "a" * 11)] == [0, 0, 2]
    names = ("sonnet", "Opus", "haiku", "claude-haiku-4-5")
    assert [bc.calculate_cost(10**5, 10**4, m) for m in names] == [0.45, 2.25, 0.0375, 0.15]
    assert not caplog.text
    assert bc.calculate_cost(10**5, 10**4, "novel") == 0.45
    assert "novel" in caplog.text


def test_the_wrapper_and_settings_are_here_too():
    assert bc.auto_breadcrumb_wrapper is maestro.auto_breadcrumb_wrapper
    assert bc.is_breadcrumb_enabled() is bc.load_breadcrumb_settings()["breadcrumb_enabled"] is True


@pytest.mark.parametrize(
    "response",
    [
        {"tool_calls": [{"name": "write_file", "arguments": {"path": "a.py", "content": "x"}}]},
        [{"type": "tool_use", "name": "write_file", "input": {"path": "a.py", "content": "x"}}],
    ],
)
def test_a_response_in_a_json_string_is_parsed_for_its_tool_calls(response):
    crumb = bc.create_breadcrumb("Go", text := json.dumps(response, indent=2))
    assert [tool["tool"] for tool in crumb.tools_called] == ["write_file"]
    assert ([file["path"] for file in crumb.files_modified], crumb.response) == (["a.py"], text)


@pytest.mark.parametrize("text", ['{"content": ["a", "b"], "model": "T"}', "[1, 2]", "{not JSON"])
def test_an_answer_that_happens_to_be_json_stays_text(text):
    crumb = bc.create_breadcrumb("Go", text)
    assert (crumb.response, crumb.tools_called, crumb.model_used) == (text, [], "unknown")


def test_serialize_result_and_get_file_size(project):
    assert bc.serialize_result({"at": Path("a"), "n": (1, 2.5)}) == {"at": "a", "n": [1, 2.5]}
    (project / "five").write_text("12345")
    assert [bc.get_file_size(name) for name in ("five", "missing", ".")] == [5, None, None]
