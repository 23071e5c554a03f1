"""Joining pushed rows with those that are there, by the rules that settle files locally.

A call belongs to the best witness, then the earliest, then the senior session; and it has the
fullest figures that anyone has seen. So the order of pushes changes nothing.
"""

from maestro.model import HEARSAY
from maestro.team.connection import Connection

_USAGE = "input, output, cache_read, cache_write, cache_write_1h, estimated, cost, basis"
_TOTAL = "({0}.input + {0}.output + {0}.cache_read + {0}.cache_write)"
_NEW, _OLD = _TOTAL.format("new"), _TOTAL.format("old")
_SIMPLE = {
    "nodes": """ON CONFLICT (handle) DO UPDATE SET
        parent = coalesce(excluded.parent, nodes.parent),
        task = CASE WHEN excluded.parent IS NULL THEN nodes.task ELSE excluded.task END,
        agent = coalesce(excluded.agent, nodes.agent),
        project = coalesce(excluded.project, nodes.project),
        entity = coalesce(excluded.entity, nodes.entity),
        label = coalesce(excluded.label, nodes.label),
        started = excluded.started, began = excluded.began, absent = false,
        ended = greatest(excluded.ended, nodes.ended),
        sender = CASE WHEN nodes.absent THEN excluded.sender ELSE nodes.sender END
        WHERE NOT excluded.absent""",
    "accounts": "ON CONFLICT (node, sender) DO UPDATE SET account = excluded.account",
    "copies": "ON CONFLICT (node, key) DO UPDATE SET contested = false WHERE copies.contested",
    "prompt_records": "ON CONFLICT (node, time, position) DO UPDATE SET text = excluded.text",
}
_DISTINCT = {"copies": "DISTINCT", "prompt_records": "DISTINCT ON (node, time, position)"}
_FIGURES = {
    "call_records": f"""
        ({_USAGE}) = ({", ".join(f"new.{name}" for name in _USAGE.split(", "))})
        FROM staged_call_records new WHERE new.key = old.key
        AND (new.rank < {HEARSAY} OR old.rank = {HEARSAY})
        AND ({_NEW}, NOT new.estimated, new.cost) IS DISTINCT FROM ({_OLD}, NOT old.estimated, old.cost)
        AND (new.rank < {HEARSAY} AND old.rank = {HEARSAY}
            OR ({_NEW}, NOT new.estimated) > ({_OLD}, NOT old.estimated)
            OR ({_NEW}, new.estimated) = ({_OLD}, old.estimated)
                AND (old.cost IS NULL OR new.cost IS NOT NULL AND new.sender = old.sender))""",
    "tool_records": """status = new.status FROM staged_tool_records new
        WHERE new.key = old.key AND new.status > old.status""",
}
_RIVALS = """
    INSERT INTO maestro.copies SELECT unnest(ARRAY[old.node, new.node]), key, true
    FROM maestro.{table} old JOIN staged_{table} new USING (key) WHERE old.node != new.node
    ON CONFLICT DO NOTHING"""
_OWNERS = """
    UPDATE maestro.{table} old SET node = new.node, time = new.time, rank = new.rank,
        position = new.position, branch = new.branch,
        model = CASE WHEN new.model = 'unknown' THEN old.model ELSE new.model END,
        sender = CASE WHEN new.node = old.node THEN old.sender ELSE new.sender END
    FROM staged_{table} new WHERE new.key = old.key AND CASE
        WHEN new.node = old.node THEN (new.rank, new.time, new.model = 'unknown')
            < (old.rank, old.time, old.model = 'unknown')
        WHEN EXISTS (SELECT FROM maestro.copies c WHERE (c.node, c.key) = (old.node, old.key)
            AND NOT contested) THEN true
        WHEN EXISTS (SELECT FROM maestro.copies c WHERE (c.node, c.key) = (new.node, new.key)
            AND NOT contested) THEN false
        ELSE (SELECT (new.rank, new.time, a.began, a.ended, a.id COLLATE "C")
            < (old.rank, old.time, b.began, b.ended, b.id COLLATE "C")
            FROM maestro.nodes a, maestro.nodes b WHERE a.handle = new.node AND b.handle = old.node)
        END"""


class Merger:
    """Merges one push, inside its transaction."""

    def __init__(self, db: Connection) -> None:
        self.db, self.new, self.updated = db, 0, 0
        # An empty table has nothing to merge with, and one push has no key twice.
        query = "SELECT FROM maestro.{} LIMIT 1"
        self._empty = {table for table in _FIGURES if not db.execute(query.format(table)).rowcount}
        db.execute("SET LOCAL jit = off")
        db.execute("SET LOCAL work_mem = '64MB'")
        for table in (*_SIMPLE, *_FIGURES):
            db.execute(f"CREATE TEMP TABLE staged_{table} (LIKE maestro.{table}) ON COMMIT DROP")

    def merge(self, chunk: dict[str, str]) -> None:
        """Send rows, given for each table in COPY's text format."""
        for table, rows in chunk.items():
            if not rows:
                continue
            if table in self._empty:
                added, changed = self._copy(f"maestro.{table}", rows), 0
            else:
                added, changed = self._join(table, self._copy(f"staged_{table}", rows))
                self.db.execute(f"TRUNCATE staged_{table}")
            if table == "call_records":
                self.new, self.updated = self.new + added, self.updated + changed

    def _copy(self, table: str, rows: str) -> int:
        with self.db.cursor() as cursor:
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                copy.write(rows.encode())
            return cursor.rowcount

    def _join(self, table: str, staged: int) -> tuple[int, int]:
        run = self.db.execute
        rows = f"SELECT {_DISTINCT.get(table, '')} * FROM staged_{table}"
        clash = _SIMPLE.get(table, "ON CONFLICT DO NOTHING")
        added = run(f"INSERT INTO maestro.{table} {rows} {clash}").rowcount
        if table in _SIMPLE or added == staged:
            return added, 0
        run(f"ANALYZE staged_{table} (key)")
        changed = run(f"UPDATE maestro.{table} old SET {_FIGURES[table]}").rowcount
        run(_RIVALS.format(table=table))
        run(_OWNERS.format(table=table))
        return added, changed

    def finish(self) -> tuple[int, int]:
        """Return how many calls were added, and how many were updated."""
        if self.new > 10_000:  # so that the first query is planned well
            self.db.execute(
                "ANALYZE maestro.call_records (node, time), maestro.tool_records (node, time)"
            )
        return self.new, self.updated
