import os

from tests.sources.samples import cursor
from tests.support.logs import START
from tests.support.repositories import Repository, code
from tests.support.story import Story, kiln, scanned


def test_usage_is_unknown_and_not_nothing(home, cli):
    cursor.save(home, kiln(home))
    totals = cli.totals()
    assert (totals["calls"], totals["unpriced_calls"], totals["cost_usd"]) == (10, 10, None)
    assert "$0" not in cli("usage") + cli("prov") + cli("wsession", "list") + cli(
        "wsession", "timeline"
    )


def test_reports_say_what_cannot_be_known(home, cli):
    cursor.save(home, kiln(home))
    for command in (["wsession", "list"], ["wsession", "timeline"], ["usage"]):
        assert "unknown" in cli(*command)
        assert not {"0", "~0"} & set(cli(*command).split())
    assert "cannot be seen" in cli.warnings("failures")


def test_a_project_with_dashes_is_known_by_the_paths_that_tools_were_given(home):
    story = Story(home)
    story.session().ask("Hello").write("a.py", "")
    story.project, story.sessions[0].calls[0].tools[0].args = (
        "/gone/my-kiln",
        ("/gone/my-kiln/a.py", ""),
    )
    cursor.save(home, story)
    assert [node.project for node in scanned()[0].nodes.values()] == ["/gone/my-kiln"]


def test_a_sub_agent_is_joined_whenever_and_wherever_its_transcript_appears(home, cli):
    story = kiln(home)
    cursor.save(home, story)
    parent, child = (cursor.path_of(home, session) for session in story.sessions)
    aside = child.rename(home / "aside")
    assert len(cli.nodes(story.sessions[0].id)) == 1
    aside.rename(child)
    assert len(cli.nodes(story.sessions[0].id)) == 2
    (parent.parent / "subagents").mkdir()
    child.rename(parent.parent / "subagents" / child.name)
    assert (len(cli.nodes(story.sessions[0].id)), cli.totals()["calls"]) == (2, 10)


def test_two_sub_agents_with_one_task_each_answer_one_call(home, cli):
    story = Story(home)
    for _ in range(2):
        story.session().ask("Hello").delegate("Look around").reply()
    cursor.save(home, story)
    assert [row["calls"] for row in cli.json("usage", "--by", "session")["rows"]] == [2, 2]


def test_a_chat_that_went_on_after_a_commit_is_still_behind_it(home, project, cli):
    repo, story = Repository(project), Story(home)
    session = story.session().ask("Add a ramp").write("ramp.py", code("ramp"))
    sha = repo.commit("Add a ramp", START + 60)
    session.ask("What else is there to do?").reply()
    cursor.save(home, story)
    transcript = cursor.path_of(home, session)
    os.utime(transcript.parent, (START, START))
    os.utime(transcript, (START + 3600, START + 3600))
    (line,) = cli.json("why", "ramp.py:1")["lines"]
    assert line["prompts"] == ["Add a ramp"]
    assert [commit["sha"] for commit in cli.json("commits")["commits"]] == [sha]
    assert scanned()[0].nodes[session.id].ended == (START + 3600) * 1000
