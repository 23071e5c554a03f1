"""Opening a SQLite database that several commands may use at once."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterator

from maestro import paths

MEMORY = ":memory:"
_PATIENCE = 3600  # seconds; another command may be in the middle of a large first scan


def connect(path: str) -> sqlite3.Connection:
    """Open a private database in WAL mode, creating it if need be."""
    if path != MEMORY and not os.path.exists(path):
        paths.make_private(os.path.dirname(path))
        # Not open(): closing any descriptor of a database drops this process's locks on it.
        with contextlib.suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    db = sqlite3.connect(path, timeout=1, isolation_level=None)
    try:
        db.execute("PRAGMA page_size = 16384")  # of a new file; most rows are large blobs
        _patiently(db, "PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
    except sqlite3.Error:
        db.close()
        raise
    return db


def _patiently(db: sqlite3.Connection, statement: str) -> None:
    """Wait for a lock in short spells, so that Ctrl-C is heard."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            db.execute(statement)
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


@contextlib.contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    """Hold the write lock, and commit everything or nothing."""
    if db.in_transaction:  # a reader's snapshot, which cannot be upgraded
        db.execute("COMMIT")
    _patiently(db, "BEGIN IMMEDIATE")
    with db:
        yield


def remove(path: str, aside: str | None = None) -> None:
    """Delete a database with its journal, or move them aside."""
    for suffix in ("", "-wal", "-shm"):
        with contextlib.suppress(FileNotFoundError):
            if aside and suffix != "-shm":
                os.rename(path + suffix, aside + suffix)
            else:
                os.unlink(path + suffix)


def scrub(db: sqlite3.Connection) -> bool:
    """Leave no trace of deleted rows in a database or its journal. False if it is in use."""
    _patiently(db, "VACUUM")
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
