"""The tables of the index, as a list of migrations. The version is the number applied.

Records are stored per file as MessagePack, since a row per call would double the time of a first
scan. ``sums`` is what lists and reports by period read.
"""

import sqlite3

from maestro.errors import MaestroError


def _first(db: sqlite3.Connection) -> None:
    for statement in (
        "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "INSERT INTO meta VALUES ('identity', lower(hex(randomblob(16))))",
        """CREATE TABLE files (
            id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE, source TEXT NOT NULL,
            stamp TEXT NOT NULL, present INTEGER NOT NULL, revision INTEGER NOT NULL DEFAULT 0,
            warned INTEGER NOT NULL DEFAULT 0)""",
        "CREATE TABLE facts (file INTEGER PRIMARY KEY, data BLOB NOT NULL)",
        "CREATE TABLE keys (file INTEGER PRIMARY KEY, data BLOB NOT NULL)",
        "CREATE TABLE outlines (file INTEGER PRIMARY KEY, data BLOB NOT NULL)",
        "CREATE TABLE ledgers (file INTEGER PRIMARY KEY, data BLOB NOT NULL)",
        "CREATE TABLE edited (file INTEGER PRIMARY KEY, data TEXT NOT NULL)",
        """CREATE TABLE sums (
            file INTEGER NOT NULL, node TEXT NOT NULL, quarter INTEGER NOT NULL,
            model TEXT NOT NULL, branch TEXT NOT NULL,
            calls INTEGER, input INTEGER, cache_read INTEGER, cache_write INTEGER, output INTEGER,
            cost INTEGER, unpriced_calls INTEGER, estimated_calls INTEGER,
            logged_cost_calls INTEGER, tool_calls INTEGER, tool_failures INTEGER)""",
        "CREATE INDEX sums_by_file ON sums (file)",
    ):
        db.execute(statement)


def _second(db: sqlite3.Connection) -> None:
    # From here on ``path`` holds a unit's address, which ends in its member if it has one.
    db.execute("ALTER TABLE files ADD COLUMN member TEXT NOT NULL DEFAULT ''")


MIGRATIONS = [_first, _second]
PER_FILE = ("facts", "keys", "outlines", "ledgers", "edited", "sums")


def version(db: sqlite3.Connection) -> int:
    """Return the number of migrations that a database has had."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection, path: str) -> None:
    """Apply the migrations that are due. The caller holds the write lock."""
    done = version(db)
    if done > len(MIGRATIONS):
        raise MaestroError(f"{path} was written by a newer Maestro: upgrade to open it")
    for migration in MIGRATIONS[done:]:
        migration(db)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
