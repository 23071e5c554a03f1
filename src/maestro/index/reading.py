"""Reading the index, and recovering from damage to it."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from typing import Protocol

import msgspec
from msgspec import msgpack

from maestro.index import database, schema, sums
from maestro.index.packing import unpack
from maestro.index.sums import QUARTER, Days
from maestro.model import Bucket, Edits, Facts, Ledger, Notice, Outline, Tally
from maestro.sources.api import Unit

_outline = msgpack.Decoder(Outline).decode


class Store(Protocol):
    """What the counting code needs of a database: the local index or a team's."""

    def outlines(self) -> dict[int, Outline]:
        """Return the outline of each file."""

    def ledgers(self, files: Iterable[int]) -> Iterator[tuple[int, Ledger]]:
        """Yield the ledgers of some files."""

    def buckets(self, since: int, until: int, by: tuple[str, ...], days: Days) -> Iterable[Bucket]:
        """Return sums over a period, kept apart at least by some of day, node, model and branch."""

    def notices(self) -> list[Notice]:
        """Return the warnings about all files."""


class Index:
    """The local index.

    Args:
        path: Its file, or ``database.MEMORY`` for one that is thrown away.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.db = database.connect(path)
        try:
            if schema.version(self.db) != len(schema.MIGRATIONS):
                with database.writing(self.db):
                    schema.migrate(self.db, path)
        except BaseException:
            self.db.close()
            raise

    def close(self) -> None:
        """Close the database."""
        self.db.close()

    def freeze(self) -> None:
        """Make later reads see one state, whatever other commands write meanwhile."""
        if not self.db.in_transaction:
            self.db.execute("BEGIN")

    def revision(self) -> int:
        """Return a number that rises with every change."""
        row = self.db.execute("SELECT value FROM meta WHERE key = 'revision'").fetchone()
        return int(row[0]) if row else 0

    def identity(self) -> str:
        """Return a random name for this index, since revisions mean nothing in another."""
        query = "SELECT value FROM meta WHERE key = 'identity'"
        return str(self.db.execute(query).fetchone()[0])

    def units(self) -> dict[int, Unit]:
        """Return the files that still exist."""
        query = "SELECT id, path, source, stamp, member FROM files WHERE present"
        return {
            file: Unit.at(os.fsdecode(address), source, fingerprint, member)
            for file, address, source, fingerprint, member in self.db.execute(query)
        }

    def revisions(self) -> dict[int, int]:
        """Return the revision at which each file was last settled."""
        return dict(self.db.execute("SELECT id, revision FROM files"))

    def outlines(self) -> dict[int, Outline]:
        """Return the outline of each file."""
        return {file: _outline(data) for file, data in self.db.execute("SELECT * FROM outlines")}

    def outline(self, path: str) -> Outline | None:
        """Return the outline of one file."""
        query = "SELECT data FROM files JOIN outlines ON file = id WHERE path = ?"
        row = self.db.execute(query, (os.fsencode(path),)).fetchone()
        return _outline(row[0]) if row else None

    def ledgers(self, files: Iterable[int]) -> Iterator[tuple[int, Ledger]]:
        """Yield the ledgers of some files."""
        for file in files:
            for (data,) in self.db.execute("SELECT data FROM ledgers WHERE file = ?", (file,)):
                yield file, unpack(data, Ledger)

    def edits(self, file: int) -> Edits:
        """Return the edits in one file's ledger."""
        (data,) = self.db.execute("SELECT data FROM ledgers WHERE file = ?", (file,)).fetchone()
        return unpack(data, Edits)

    def facts(self) -> Iterator[tuple[str, Facts]]:
        """Yield the source and the facts of each file that still exists."""
        query = "SELECT source, data FROM files JOIN facts ON file = id WHERE present"
        for source, data in self.db.execute(query):
            yield source, unpack(data, Facts)

    def editing(self, name: str = "") -> list[int]:
        """Return the files with edits to a path that has this text in it."""
        query = "SELECT file FROM edited WHERE data != '' AND instr(data, ?)"
        return [file for (file,) in self.db.execute(query, (name,))]

    def edited(self) -> dict[int, list[str]]:
        """Return the paths that each file has edits to."""
        rows = self.db.execute("SELECT file, data FROM edited WHERE data != ''")
        return {file: data.split("\n") for file, data in rows}

    def notices(self) -> list[Notice]:
        """Return the warnings about all files."""
        rows = self.db.execute("SELECT data FROM files JOIN outlines ON file = id WHERE warned")
        outlines = (_outline(data) for (data,) in rows)
        return sorted(Notice(text, one.path) for one in outlines for text in one.notices)

    def buckets(self, since: int, until: int, by: tuple[str, ...], days: Days) -> Iterator[Bucket]:
        """Yield sums over a period, kept apart at least by the given dimensions."""
        first, last = -(-since // QUARTER), until // QUARTER
        self.db.create_function("day", 1, days.__getitem__, deterministic=True)
        columns = ", ".join(name if name in by else f"min({name})" for name in Bucket._fields[:4])
        figures = ", ".join(f"sum({name})" for name in Tally._fields)
        groups = ", ".join("day(quarter)" if name == "day" else name for name in by)
        for row in self.db.execute(
            f"SELECT {columns}, {figures} FROM sums WHERE quarter >= ? AND quarter < ? "
            f"GROUP BY {groups}",
            (first, last),
        ):
            yield Bucket(row[0], row[1], row[2], row[3], Tally._make(row[4:]))
        # A period that starts or ends inside a quarter needs that quarter's calls one by one.
        split = [edge // QUARTER if edge % QUARTER else None for edge in (since, until)]
        query = "SELECT DISTINCT file FROM sums WHERE quarter IN (?, ?)"
        files = [file for (file,) in self.db.execute(query, split)] if any(split) else []
        for _, ledger in self.ledgers(files):
            steps = [step for step in ledger.steps if since <= step.time < until]
            tools = [tool for tool in ledger.tools if since <= tool.time < until]
            yield from (b for b in sums.buckets(Ledger(steps, tools)) if b.quarter in split)


def is_damage(error: BaseException) -> bool:
    """Tell whether an error means that a database of ours is corrupt."""
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        told = ("no such table", "no such column", "Could not decode", "unsupported file format")
        corrupt = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        return corrupt or str(error).startswith(told)
    return isinstance(error, msgspec.DecodeError | UnicodeDecodeError)


def set_aside(path: str) -> tuple[list[tuple[str, str, Facts]], Notice]:
    """Move a damaged index out of the way.

    Returns:
        What could be saved of logs that no longer exist, and a warning that says so.
    """
    aside = f"{path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    database.remove(path, aside)
    saved, lost, listed = [], 0, False
    with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(aside)) as db:
        db.execute("PRAGMA writable_schema = ON")  # lets a truncated file be read
        for file, name, source in db.execute("SELECT id, path, source FROM files"):
            try:
                if not os.path.exists(name):
                    (data,) = db.execute(
                        "SELECT data FROM facts WHERE file = ?", (file,)
                    ).fetchone()
                    saved.append((os.fsdecode(name), source, unpack(data, Facts)))
            except (sqlite3.Error, msgspec.DecodeError, TypeError, ValueError):
                lost += 1
        listed = True
    if listed and not saved and not lost:
        fate = "every log was still there, so nothing was lost"
    elif listed:
        fate = f"of the logs deleted since, {len(saved)} were recovered and {lost} could not be"
    else:
        fate = "the usage of any log deleted since, and not archived, could not be recovered"
    return saved, Notice(f"the index was damaged, so it was set aside and rebuilt; {fate}", aside)
