"""OpenCode's database. It also holds credentials, which no query here touches."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from maestro.errors import MaestroError
from maestro.sources.formats import databases

if TYPE_CHECKING:
    from maestro.sources.opencode.reader import OpenCodeReader

_VERSION_1 = {"session", "message", "part"}
_VERSION_2 = {"session_v2", "session_message"}  # version 1 has an empty session_message

# A session's own time of change lags behind its messages', and theirs behind a running tool's.
_SESSIONS_1 = """
    SELECT s.id, count(m.id), max(m.time_updated), s.time_updated, s.title,
        (SELECT max(rowid) FROM part WHERE session_id = s.id),
        (SELECT max(time_updated) FROM part WHERE message_id = (
            SELECT id FROM message WHERE session_id = s.id ORDER BY time_created DESC LIMIT 1))
    FROM session s LEFT JOIN message m ON m.session_id = s.id
    GROUP BY s.id ORDER BY s.parent_id IS NOT NULL, s.time_updated DESC"""
_SESSIONS_2 = """
    SELECT s.id, count(m.id), max(m.time_updated), s.time_updated, s.title,
        s.tokens_input, s.tokens_output
    FROM session_v2 s LEFT JOIN session_message m ON m.session_id = s.id
    GROUP BY s.id ORDER BY s.parent_id IS NOT NULL, s.time_updated DESC"""
_MESSAGES_1 = """
    SELECT CAST(id AS BLOB), CAST(data AS BLOB) FROM message
    WHERE session_id = ? ORDER BY time_created, id"""
_PARTS = """
    SELECT CAST(id AS BLOB), CAST(message_id AS BLOB), CAST(data AS BLOB) FROM part
    WHERE session_id = ?"""
_MESSAGES_2 = """
    SELECT type, id LIKE '%\\_' || seq ESCAPE '\\', CAST(data AS BLOB) FROM session_message
    WHERE session_id = ? ORDER BY seq"""


def sessions(db: sqlite3.Connection) -> Iterator[tuple[Any, ...]]:
    """List the sessions of both versions.

    Raises:
        MaestroError: The database has the tables of neither.
    """
    present = databases.tables(db)
    if present and not (present >= _VERSION_1 or present >= _VERSION_2):
        raise MaestroError("the database has an unknown layout (no table of sessions)")
    if present >= _VERSION_2:
        yield from db.execute(_SESSIONS_2)
    if present >= _VERSION_1:
        yield from db.execute(_SESSIONS_1)


def read(path: str, id_: str, reader: "OpenCodeReader") -> None:
    """Tell a reader one session, from the tables of each version that has it."""
    old, new = [], []
    with databases.opened(path) as db:  # it is closed again before anything is decoded
        present = databases.tables(db)
        if present >= _VERSION_1:
            old = databases.records(db, "SELECT * FROM session WHERE id = ?", id_)
            messages = _messages_with_parts(db, id_)
        if present >= _VERSION_2:
            new = databases.records(db, "SELECT * FROM session_v2 WHERE id = ?", id_)
            rows = db.execute(_MESSAGES_2, (id_,)).fetchall()
    for session in old:
        reader.version_1(session, messages)
    for session in new:
        reader.version_2(session, rows)


def _messages_with_parts(db: sqlite3.Connection, id_: str) -> list[tuple[bytes, list[bytes]]]:
    parts = defaultdict(list)
    for _, message, data in sorted(db.execute(_PARTS, (id_,))):  # SQLite would copy them to sort
        parts[message].append(data)
    return [(data, parts[message]) for message, data in db.execute(_MESSAGES_1, (id_,))]
