"""The team's database as a store for the counting code. Each node is a file of its own here."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from maestro.errors import MaestroError
from maestro.graph.workspace import Workspace
from maestro.index.sums import QUARTER, Days
from maestro.model import (
    FAILED,
    Bucket,
    Copy,
    Edge,
    Ledger,
    Node,
    Notice,
    Outline,
    Step,
    Tally,
    ToolCall,
    from_named,
)
from maestro.team import connection, schema
from maestro.team.connection import Connection

T = TypeVar("T")
_COLUMNS = {
    "node": "node",
    "day": f"time / {QUARTER}",  # the server need not know the zone
    "model": "model",
    "branch": "branch",
    "user": "sender",
}
_CALL_SUMS = (
    "count(*), sum(input), sum(cache_read), sum(cache_write), sum(output), coalesce(sum(cost), 0), "
    "count(*) - count(cost), count(*) FILTER (WHERE estimated), "
    "count(cost) FILTER (WHERE basis = 'logged'), 0, 0"
)
_TOOL_SUMS = f"{'0, ' * 9}count(*), count(*) FILTER (WHERE status = {FAILED})"
_HELD = """
    SELECT c.node, key, coalesce(a.node, b.node) AS owner, coalesce(a.time, b.time) AS time, contested
    FROM maestro.copies c LEFT JOIN maestro.call_records a USING (key)
    LEFT JOIN maestro.tool_records b USING (key) WHERE c.node != coalesce(a.node, b.node)"""


def ask(url: str, question: Callable[[Workspace], T]) -> T:
    """Answer a question of one state of the team's database.

    Raises:
        MaestroError: It cannot be reached, or nothing has been pushed to it.
    """
    with connection.opened(url) as db, db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        if schema.version(db) != len(schema.MIGRATIONS):
            raise MaestroError(
                f"{connection.name(db)} is not set up for this Maestro: run maestro push first"
            )
        return question(Workspace(TeamStore(db)))


class TeamStore:
    """Reads what the team has pushed."""

    def __init__(self, db: Connection) -> None:
        self.db = db
        self.ids: dict[int, str] = dict(db.execute("SELECT handle, id FROM maestro.nodes"))
        self.users: dict[int, str] = dict(db.execute("SELECT id, user_name FROM maestro.senders"))

    def outlines(self) -> dict[int, Outline]:
        """Return what every sender says of each node, the latest first."""
        outlines: dict[int, Outline] = {}
        for handle, sender, account in self.db.execute(
            "SELECT node, user_name || '@' || machine, account FROM maestro.accounts "
            "JOIN maestro.senders ON id = sender ORDER BY pushed DESC"
        ):
            node = from_named(Node("", ""), account["node"])
            outline = outlines.setdefault(
                handle, Outline(sender, node.source, notices=account["notices"])
            )
            outline.nodes.append(node)
            outline.edges += (from_named(Edge("", ""), edge) for edge in account["edges"])
        # A fork and its source that came from different machines meet only here.
        query = f"SELECT node, owner, max(time) FROM ({_HELD}) held WHERE contested GROUP BY 1, 2"
        for handle, owner, time in self.db.execute(query):
            if (node := outlines[handle].nodes[0]).kind == "session" and not node.parent:
                outlines[handle].edges.append(
                    Edge(node.id, self.ids[owner], "import", until=max(time, 1), borrowed=True)
                )
        return outlines

    def ledgers(self, files: Iterable[int]) -> Iterator[tuple[int, Ledger]]:
        """Yield the calls, tool calls and copies of some nodes."""
        if not (wanted := list(files)):
            return
        found: dict[int, Ledger] = defaultdict(Ledger)

        def select(columns: str, table: str) -> Iterable[tuple[Any, ...]]:
            return self.db.execute(
                f"SELECT node, key, {columns} FROM {table} WHERE node = ANY(%s::bigint[])",
                (wanted,),
            )

        place = "time, model, branch, position"
        usage = "input, output, cache_read, cache_write, cache_write_1h, estimated, cost, basis"
        for node, key, *rest in select(
            f"{place}, {usage}, rank, '', inferred", "maestro.call_records"
        ):
            found[node].steps.append(Step(key, self.ids[node], *rest))
        for node, key, *rest in select(f"{place}, name, status", "maestro.tool_records"):
            found[node].tools.append(ToolCall(key, self.ids[node], *rest))
        for node, key, owner in select("owner", f"({_HELD}) held"):
            found[node].copies.append(Copy(key, self.ids[node], self.ids[owner]))
        yield from ((file, found[file]) for file in wanted)

    def buckets(self, since: int, until: int, by: tuple[str, ...], days: Days) -> Iterator[Bucket]:
        """Yield sums over a period, kept apart at least by the given dimensions."""
        columns = ", ".join(
            column if name in by else f"min({column})" for name, column in _COLUMNS.items()
        )
        groups = ", ".join(_COLUMNS[name] for name in by)
        for table, figures in (("call_records", _CALL_SUMS), ("tool_records", _TOOL_SUMS)):
            for node, quarter, model, branch, sender, *tally in self.db.execute(
                f"SELECT {columns}, {figures} FROM maestro.{table} WHERE time >= %s AND time < %s GROUP BY {groups}",
                (since, until),
            ):
                yield Bucket(
                    self.ids[node],
                    quarter,
                    model,
                    branch,
                    Tally(*map(int, tally)),
                    self.users[sender],
                )

    def notices(self) -> list[Notice]:
        """Return nothing: only a log's owner can act on a warning about it."""
        return []
