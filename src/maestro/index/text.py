"""The text index: a database of its own, since it can always be built again from the logs."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from maestro import paths
from maestro.index import database, schema

VERSION = 1
# Scripts with no spaces between words are indexed by the character, and searched as phrases.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f"
_SHIFT = 20  # a passage's id is its time and then a serial number, so the newest come first
_LATEST = (1 << 42) - 1
_TABLES = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL)",
    "CREATE TABLE nodes (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, state TEXT NOT NULL)",
    """CREATE TABLE passages (
        id INTEGER NOT NULL UNIQUE, node INTEGER NOT NULL, anchor TEXT NOT NULL,
        kind TEXT NOT NULL, text TEXT NOT NULL)""",
    "CREATE INDEX passages_by_node ON passages (node, id)",
    "CREATE VIRTUAL TABLE words USING fts5(text, content='', tokenize='unicode61 remove_diacritics 2')",
)


class Passage(NamedTuple):
    """A prompt, reply, command or path, already redacted."""

    node: str
    time: int
    anchor: str
    kind: str
    text: str


def path() -> str:
    """Return where the user's text index is."""
    return paths.home("text.db")


def _spaced(text: str) -> str:
    return text if text.isascii() else re.sub(f"[{UNSPACED}]", r" \g<0> ", text)


class TextIndex:
    """Passages, and the words in them.

    Args:
        file: The database. One of another version is started afresh.
    """

    def __init__(self, file: str) -> None:
        self.db = database.connect(file)
        if schema.version(self.db) not in (0, VERSION):
            self.db.close()
            database.remove(file)
            self.db = database.connect(file)
        if not schema.version(self.db):
            with database.writing(self.db):
                for statement in () if schema.version(self.db) else _TABLES:
                    self.db.execute(statement)
                self.db.execute(f"PRAGMA user_version = {VERSION}")

    def close(self) -> None:
        """Close the database."""
        self.db.close()

    def get(self, key: str) -> str:
        """Return something noted about the index as a whole."""
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else ""

    def set(self, key: str, value: str) -> None:
        """Note something about the index as a whole."""
        self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def states(self) -> dict[str, str]:
        """Return what each node's passages were read from."""
        return dict(self.db.execute("SELECT name, state FROM nodes"))

    def put(self, node: str, state: str, passages: Iterable[Passage]) -> None:
        """Make these a node's passages. Those that it has already are left alone."""
        (id_,) = self.db.execute(
            "INSERT INTO nodes (name, state) VALUES (?1, ?2) "
            "ON CONFLICT (name) DO UPDATE SET state = ?2 RETURNING id",
            (node, state),
        ).fetchone()
        held = self.db.execute("SELECT id, anchor, kind, text FROM passages WHERE node = ?", (id_,))
        old = {(row[0] >> _SHIFT, *row[1:]): row[0] for row in held}
        new = dict.fromkeys((min(p.time, _LATEST), *p[2:]) for p in passages)
        gone = [(old[key], key[3]) for key in old.keys() - new.keys()]
        self.db.executemany("DELETE FROM passages WHERE id = ?", ((row,) for row, _ in gone))
        self.db.executemany(
            "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)",
            ((row, _spaced(text)) for row, text in sorted(gone)),
        )
        serial = int(self.get("serial") or 0)
        rows = sorted(
            (key[0] << _SHIFT | number % (1 << _SHIFT), id_, *key[1:])
            for number, key in enumerate((key for key in new if key not in old), serial)
        )
        self.db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?)", rows)
        self.db.executemany(
            "INSERT INTO words (rowid, text) VALUES (?, ?)", ((r[0], _spaced(r[4])) for r in rows)
        )
        self.set("serial", str(serial + len(rows)))

    def drop(self, node: str) -> None:
        """Remove a node."""
        self.put(node, "", ())
        self.db.execute("DELETE FROM nodes WHERE name = ?", (node,))

    def find(
        self,
        terms: list[str],
        prefixes: bool,
        period: tuple[int, int],
        nodes: list[str] | None,
        most: int,
    ) -> list[tuple[float, int]]:
        """Return the score and id of the newest passages that have all the terms.

        Args:
            terms: Any text. One with no letter or digit is looked for as it stands.
            prefixes: Whether a word's start is enough.
            period: The times to keep to.
            nodes: The nodes to keep to, or None for all.
            most: How many to give.
        """
        worded = [term for term in terms if any(map(str.isalnum, term))]
        tests = ["instr(p.text, ?)" for term in terms if term not in worded]
        values: list[object] = [term for term in terms if term not in worded]
        if nodes is not None:
            self.db.execute("CREATE TEMP TABLE IF NOT EXISTS wanted (id INTEGER PRIMARY KEY)")
            self.db.executemany(
                "INSERT OR IGNORE INTO wanted SELECT id FROM nodes WHERE name = ?", zip(nodes)
            )
            tests.append("+p.node IN wanted")
        source, id_, score = "passages p", "p.id", "0"
        if worded:
            source = "words" + " CROSS JOIN passages p ON p.id = words.rowid" * bool(tests)
            id_, score = "words.rowid", "-bm25(words)"
            quoted = (
                '"' + _spaced(term).replace('"', '""') + '"' + "*" * prefixes for term in worded
            )
            tests.append("words MATCH ?")
            values.append(" ".join(quoted))
        values += (min(max(time, 0), _LATEST) << _SHIFT for time in period)
        return self.db.execute(
            f"SELECT {score}, {id_} FROM {source} WHERE {' AND '.join(tests)} "
            f"AND {id_} >= ? AND {id_} < ? ORDER BY {id_} DESC LIMIT ?",
            (*values, most),
        ).fetchall()

    def passages(self, ids: Iterable[int]) -> Iterator[Passage]:
        """Yield some passages."""
        query = "SELECT name, anchor, kind, text FROM passages p, nodes n WHERE p.id = ? AND n.id = node"
        for id_ in ids:
            name, *rest = self.db.execute(query, (id_,)).fetchone()
            yield Passage(name, id_ >> _SHIFT, *rest)
