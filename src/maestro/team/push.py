"""Sending what is new to the team's database. A push is one transaction, and pushes take turns."""

import getpass
import socket
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from maestro.graph.workspace import Workspace
from maestro.index.update import Progress
from maestro.model import Report
from maestro.team import connection, merge, schema
from maestro.team.connection import Connection
from maestro.team.rows import Rows

_LOCK = 0x6D61657374726F  # "maestro"
_CHUNK = 50_000  # calls that are sent and merged at a time


class Sender(NamedTuple):
    """Whose work a push is labelled as."""

    user: str
    machine: str

    @classmethod
    def here(cls, user: str | None = None, machine: str | None = None) -> "Sender":
        """Return the given names, or else this account's and this machine's."""
        try:
            user = user or getpass.getuser()
        except (KeyError, OSError):  # a container's user may have no name
            user = "unknown"
        return cls(user, machine or socket.gethostname())


class PushReport(Report):
    """What a push added and changed."""

    database: str
    user: str
    machine: str
    sessions: int = 0
    new_calls: int = 0
    updated_calls: int = 0


def push(
    space: Workspace, db: Connection, sender: Sender, text: bool, progress: Progress | None = None
) -> PushReport:
    """Send the files that have changed since this index last pushed.

    Args:
        space: The local work.
        db: The team's database.
        sender: The labels to give it.
        text: Whether to send prompts too.
        progress: Told how many files have been sent.
    """
    index, report = (
        space.index,
        PushReport(connection.name(db), *sender, warnings=list(space.problems)),
    )
    who, revision = (*sender, index.identity()), index.revision()
    if schema.version(db) == len(schema.MIGRATIONS) and _pushed(db, who, text) == revision:
        return report
    with db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        db.execute("SELECT pg_advisory_xact_lock(%s)", (_LOCK,))
        schema.migrate(db)
        if (done := _pushed(db, who, text)) >= revision:  # another command has done it
            return report
        [(id_,)] = db.execute(
            "INSERT INTO maestro.senders VALUES (DEFAULT, %s, %s, %s, %s, %s, now()) "
            "ON CONFLICT (user_name, machine, index_identity) DO UPDATE "
            "SET revision = excluded.revision, with_text = excluded.with_text, pushed = now() RETURNING id",
            (*who, revision, text),
        )
        files, rows = [file for file, at in index.revisions().items() if at > done], Rows(id_)
        merger = merge.Merger(db)
        report.sessions = _describe(space, files, rows, text, merger)
        # The next chunk is made ready while the server merges the last.
        with ThreadPoolExecutor(1) as server:
            merging = None
            try:
                for sent, chunk in _chunks(space, files, rows, text):
                    if merging:
                        merging.result()
                    merging = server.submit(merger.merge, chunk)
                    if progress:
                        progress(sent, len(files))
                if merging:
                    merging.result()
            except KeyboardInterrupt:
                db.cancel()
                raise
        report.new_calls, report.updated_calls = merger.finish()
    return report


def _pushed(db: Connection, who: tuple[str, str, str], text: bool) -> int:
    """Return the revision that has been sent; -1 if none has, or not with the text now wanted."""
    row = db.execute(
        "SELECT revision FROM maestro.senders WHERE (user_name, machine, index_identity) = (%s, %s, %s) "
        "AND with_text >= %s",
        (*who, text),
    ).fetchone()
    return int(row[0]) if row else -1


def _describe(
    space: Workspace, files: list[int], rows: Rows, text: bool, merger: merge.Merger
) -> int:
    """Send every node of the tasks that some files touch, and return how many."""
    catalog = space.catalog
    tasks = {catalog.task_of[node.id] for file in files for node in catalog.outlines[file].nodes}
    pairs = [
        rows.node(catalog, node, text) for task in sorted(tasks) for node in catalog.members[task]
    ]
    merger.merge({"nodes": "".join(p[0] for p in pairs), "accounts": "".join(p[1] for p in pairs)})
    return len(pairs)


def _chunks(
    space: Workspace, files: list[int], rows: Rows, text: bool
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the number of files so far, and the rows of the next few for each table."""
    parts: dict[str, list[str]] = defaultdict(list)
    size = 0
    for number, (_, ledger) in enumerate(space.index.ledgers(files), 1):
        parts["copies"].append(rows.copies(ledger))
        parts["call_records"].append(rows.calls(ledger.steps))
        parts["tool_records"].append(rows.tools(ledger.tools))
        parts["prompt_records"].append(rows.prompts(ledger) if text else "")
        size += len(ledger.steps) + len(ledger.copies) + text * 10 * len(ledger.prompts)
        if size >= _CHUNK or number == len(files):
            yield number, {table: "".join(some) for table, some in parts.items()}
            parts, size = defaultdict(list), 0
