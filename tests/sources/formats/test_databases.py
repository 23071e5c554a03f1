import os
import sqlite3
from contextlib import closing

import pytest

from maestro import sources
from maestro.sources.formats import databases
from maestro.sources.opencode import OpenCodeSource
from tests.sources.samples import goose, opencode
from tests.support.story import kiln


@pytest.fixture
def story(home):
    return kiln(home)


@pytest.fixture
def path(home, story):
    return opencode.save(home, story)


@pytest.fixture
def agent(path):
    """The agent's own connection, which never waits."""
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as db:
        db.execute("SELECT count(*) FROM session").fetchall()
        yield db


def test_a_database_at_rest_is_left_exactly_as_it_was(path, cli):
    before = path.read_bytes()
    assert cli.totals()["calls"] == 10
    assert (os.listdir(path.parent), path.read_bytes()) == (["opencode.db"], before)


def test_rows_that_are_only_in_the_write_ahead_log_count(home, story, agent, cli):
    cli.totals()
    story.sessions[0].ask("More").reply()
    assert opencode.save(home, story).with_name("opencode.db-wal").stat().st_size
    assert cli.totals()["calls"] == 11


def test_reader_and_agent_do_not_wait_for_each_other(path, agent, cli):
    with databases.opened(str(path)) as db:
        assert db.execute("SELECT count(*) FROM session").fetchone() == (2,)
        agent.execute("UPDATE session SET title = 'Renamed'")
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            db.execute("DELETE FROM session")
    agent.execute("BEGIN IMMEDIATE")
    agent.execute("DELETE FROM message")
    assert (cli.totals()["calls"], cli.warnings()) == (10, "")


def test_only_the_tables_of_sessions_are_read(path, monkeypatch):
    touched, connect = set(), sqlite3.connect

    def watched(*args, **options):
        db = connect(*args, **options)
        db.set_authorizer(
            lambda action, table, *_: (action == sqlite3.SQLITE_READ and touched.add(table)) or 0
        )
        return db

    monkeypatch.setattr(sqlite3, "connect", watched)
    for unit in sources.discover([]):
        sources.read(unit)
    assert touched == {"sqlite_master", "session", "message", "part"}


def test_one_changed_session_is_the_only_one_read_again(home, story, path, cli, monkeypatch):
    cli.totals()
    read, facts_of = [], OpenCodeSource.facts_of
    monkeypatch.setattr(
        OpenCodeSource, "facts_of", lambda s, u, text: read.append(u.member) or facts_of(s, u, text)
    )
    other = story.session().ask("Another").reply()
    opencode.save(home, story)
    assert (cli.totals()["calls"], read) == (11, [opencode.node(other)])


def test_an_unchanged_database_is_not_opened(path, cli, monkeypatch):
    os.utime(path, (1, 1))
    cli.totals(), cli.totals()
    monkeypatch.setattr(databases, "opened", None)
    assert (cli.totals()["calls"], cli.warnings()) == (10, "")


def test_a_locked_database_is_a_warning_and_loses_nothing(agent, cli):
    cli.totals()
    agent.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
    report = cli.json("usage")
    assert report["totals"]["calls"] == 10
    assert ["locked" in warning["message"] for warning in report["warnings"]] == [True]
    agent.execute("ROLLBACK")
    assert cli.warnings() == ""


def test_a_lock_is_waited_for_once_and_not_for_each_session(agent, cli, monkeypatch):
    cli.totals()
    agent.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
    connect, waits = sqlite3.connect, []

    def noting(address, **options):
        if "opencode.db" in str(address):
            waits.append(bool(options["timeout"]))
        return connect(address, **options)

    monkeypatch.setattr(sqlite3, "connect", noting)
    assert "locked" in cli.warnings("search", "kiln")
    assert waits[0] and len(waits) > 2 and not any(waits[1:])


@pytest.mark.parametrize("place", [f"{opencode.FOLDER}/opencode-beta.db", goose.PATH])
def test_a_damaged_or_unknown_database_is_a_warning_that_names_it(home, path, cli, place):
    (other := home / place).parent.mkdir(parents=True, exist_ok=True)
    other.write_bytes(b"no database" * 100)
    (warning,) = cli.json("usage")["warnings"]
    assert (warning["path"], "damaged" in warning["message"]) == (str(other), True)
    other.unlink()
    with opencode.connect(other, "CREATE TABLE something_new (id)"):
        assert "unknown layout" in cli.warnings()
    assert cli.totals()["calls"] == 10


def test_a_database_can_be_named_as_a_target(home, story, cli):
    path = opencode.save(home, story, "elsewhere #1/opencode.db")
    assert [node["own"]["calls"] for node in cli.nodes(path).values()] == [8, 2]


def test_only_a_changed_session_is_archived_again(home, story, cli):
    other = story.session().ask("Another").reply()
    opencode.save(home, story)
    cli("archive")
    other.ask("More").reply("The kiln is cold.")
    opencode.save(home, story)
    report = cli.json("archive")
    assert (report["archived"], report["unchanged"]) == ([opencode.node(other)], 1)
    assert "cold" in cli("search", "kiln")


def test_a_session_deleted_from_the_database_stays_counted_until_it_is_forgotten(story, agent, cli):
    cli.totals()
    agent.execute("DELETE FROM session")
    assert cli.totals()["calls"] == 10
    cli("forget", "--yes", opencode.node(story.sessions[0]))
    assert cli.totals()["calls"] == 0


def test_a_reused_connection_holds_no_lock_and_is_closed_in_the_end(path, agent):
    agent.execute("PRAGMA journal_mode = DELETE")
    with databases.reusing_connections():
        with databases.opened(str(path)) as first:
            first.execute("SELECT * FROM session").fetchall()
        agent.executescript("BEGIN EXCLUSIVE; ROLLBACK")
        with databases.opened(str(path)) as second:
            assert second is first
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        first.execute("SELECT 1")


def test_a_database_that_has_changed_is_not_read_through_the_earlier_connection(path):
    def titles():
        with databases.opened(str(path)) as db:
            return {title for (title,) in db.execute("SELECT title FROM session")}

    with databases.reusing_connections():
        assert "Renamed" not in titles()
        with opencode.connect(path, "") as db, db:
            db.execute("UPDATE session SET title = 'Renamed'")
        os.utime(path, (1, 1))  # however coarse the clock is
        assert titles() == {"Renamed"}
