import json

import pytest

from maestro import work_session as ws


def test_a_session_is_saved_found_and_listed_at_any_depth():
    line = [ws.create_session(ws.SessionType.WORK_TRACK, related_entity={"issue_id": 42})]
    for _ in range(3):
        line.append(ws.create_session("my-own-type", line[-1].session_id))
    assert ws.list_sessions() == line
    assert ws.list_sessions(session_type="work_track", status="running") == line[:1]
    assert ws.find_session_by_id(line[3].session_id)[0] == ws.load_session(line[3].path) == line[3]
    assert ws.get_open_child_sessions(line[0].session_id) == [line[1]]
    (node,) = ws.get_session_hierarchy()["root"]
    assert node["children"][0]["children"][0]["children"][0]["session"] == line[3]


def test_pausing_for_input_is_saved_with_the_question():
    session = ws.pause_session_for_user_input(ws.create_session("fix"), "Which one?")
    stored = ws.load_session(session.path)
    assert (stored.status, stored.state, stored.metadata["question"]) == (
        "paused",
        "paused",
        "Which one?",
    )


def test_transitions():
    session = ws.create_session("fix")
    assert ws.is_session_closed(ws.interrupt_session(session, "lunch"))
    assert ws.load_session(session.path).status == "running"
    assert ws.pause_session(ws.resume_session(session)).state == "paused"
    assert ws.complete_session(session).closed_at
    with pytest.raises(ValueError, match="cannot be resumed"):
        ws.resume_session(session)


def test_bad_files(project, caplog):
    session = ws.create_session("fix")
    path = project / "docs/sessions/bad/session.json"
    path.parent.mkdir()
    for text, error in (("{", json.JSONDecodeError), ('{"session_id": "x"}', KeyError)):
        path.write_text(text)
        with pytest.raises(error):
            ws.load_session(path)
    assert ws.list_sessions() == [session]
    assert str(path) in caplog.text
