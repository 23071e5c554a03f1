"""The graph behind one target: its nodes, its distinct calls, and each node's figures."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from maestro import sources
from maestro.graph import reachable
from maestro.graph.catalog import Catalog
from maestro.graph.totals import incomplete, unpriced
from maestro.index import sums, unlogged
from maestro.index.reading import Store
from maestro.model import (
    HEARSAY,
    Copy,
    Edge,
    FileChange,
    Ledger,
    Node,
    Notice,
    Prompt,
    Step,
    Tally,
    ToolCall,
)

_FOREVER = 1 << 62
_NAME_LENGTH = 40  # of a sub-agent in a warning


class Figures(NamedTuple):
    """What a node made itself, all that is behind it, and the part of that it did not cause."""

    own: Tally
    aggregate: Tally
    inherited: Tally


class Graph:
    """All that is behind a root. A forked session is seen as it was when it was forked.

    Attributes:
        nodes: By id, the root first.
        edges: The links out of each node.
        steps: The distinct calls, by key; each one's ``node`` is its owner.
        tools: The distinct tool calls, likewise.
        held: For each node, the keys that it has taken over from other nodes.
        cutoffs: For each node that is only behind a fork, the time up to which it is seen.
    """

    def __init__(
        self, store: Store, catalog: Catalog, root: str, read: dict[int, Ledger] | None = None
    ) -> None:
        self.store, self.catalog, self.root = store, catalog, root
        self.ledgers: dict[int, Ledger] = {}
        self.cutoffs: dict[str, int] = {}
        self._read = read or {}  # ledgers that the caller has at hand
        self.held: dict[str, set[str]] = defaultdict(set)
        self._owned: dict[str, list[Step | ToolCall]] = defaultdict(list)
        self._copies: dict[str, list[Copy]] = defaultdict(list)
        live = self._walk(root)
        self.load(live)
        ids = dict.fromkeys(live)
        items = [item for id_ in live for item in self._owned[id_]]
        for id_ in live:
            taken, sources = self._taken_over(id_)
            ids.update(dict.fromkeys(sources))
            self.cutoffs |= {i: max(t, self.cutoffs.get(i, 0)) for i, t in sources.items()}
            items += taken
        for id_ in live:
            self.cutoffs.pop(id_, None)
        self.nodes: dict[str, Node] = {id_: catalog.nodes[id_] for id_ in ids}
        self.edges = {i: [e for e in catalog.edges.get(i, ()) if e.end in ids] for i in ids}
        self.steps = {item.key: item for item in items if isinstance(item, Step)}
        self.tools = {item.key: item for item in items if isinstance(item, ToolCall)}
        self._mark_unlogged()
        for id_ in ids.keys() - set(live):
            keys = (item.key for item in self._taken_over(id_)[0])
            self.held[id_] = {key for key in keys if key in self.steps or key in self.tools}

    def _mark_unlogged(self) -> None:
        for owner in {tool.node for tool in self.tools.values()}:
            for key in self.tools.keys() & unlogged.tool_keys(self.catalog, owner):
                self.tools[key].unlogged = True

    def caused(self, start: str) -> list[str]:
        """Return a node and all that it set off."""
        return self._walk(start, borrowing=False)

    def reached(self, start: str) -> list[str]:
        """Return a node and all that it set off or imported whole."""
        return [id_ for id_ in self._walk(start) if id_ in self.nodes]

    def hidden_under(self, id_: str) -> list[str]:
        """Return the hidden nodes whose calls are shown as a node's own."""
        ends = (edge.end for edge in self.edges[id_] if not edge.borrowed)
        return [end for end in dict.fromkeys(ends) if self.nodes[end].hidden]

    def _walk(self, start: str, borrowing: bool = True) -> list[str]:
        found, queue = {start: None}, deque([start])
        while queue:
            for edge in self.catalog.edges.get(queue.popleft(), ()):
                if not edge.until and edge.end not in found and (borrowing or not edge.borrowed):
                    found[edge.end] = None
                    queue.append(edge.end)
        return list(found)

    def load(self, ids: Iterable[str]) -> None:
        """Read the ledgers of the files that mention some nodes."""
        files = {file for id_ in ids for file in self.catalog.files.get(id_, ())}
        new = sorted(file for file in files if file not in self.ledgers)
        fetched = dict(self.store.ledgers(file for file in new if file not in self._read))
        for file in new:
            self.ledgers[file] = ledger = self._read.get(file) or fetched[file]
            for items in (ledger.steps, ledger.tools):
                for item in items:
                    self._owned[item.node].append(item)
            for copy in ledger.copies:
                self._copies[copy.node].append(copy)

    def _taken_over(self, id_: str) -> tuple[list[Step | ToolCall], dict[str, int]]:
        """Return what a node has through forks and copies, and the forked nodes behind that."""
        taken: list[Step | ToolCall] = []
        sources: dict[str, int] = {}
        limits: dict[str, int] = {}
        forks = [(edge, _FOREVER) for edge in self.catalog.edges.get(id_, ()) if edge.until]
        while forks:
            edge, until = forks.pop()
            until = min(until, edge.until)
            if limits.get(edge.end, 0) >= until or edge.end == id_:
                continue
            limits[edge.end] = until
            behind = self._walk(edge.end)
            self.load(behind)
            for other in behind:
                if other == edge.end or self.catalog.nodes[other].started <= until:
                    sources[other] = max(until, sources.get(other, 0))
                    taken += (item for item in self._owned[other] if item.time <= until)
                    forks += ((e, until) for e in self.catalog.edges.get(other, ()) if e.until)
        if copies := [copy for copy in self._copies.get(id_, ()) if copy.owner != id_]:
            owners, keys = {copy.owner for copy in copies}, {copy.key for copy in copies}
            self.load(owners)
            taken += (item for owner in owners for item in self._owned[owner] if item.key in keys)
        if taken:
            self.held[id_] = {item.key for item in taken}
        return taken, sources

    @cached_property
    def figures(self) -> dict[str, Figures]:
        """Return each node's figures. Every one is a sum over distinct calls."""
        holders: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for id_, keys in self.held.items():
            for key in keys:
                holders[key] += (id_,)
        # Calls with the same owner and holders are always counted together, as one lot.
        lots: dict[tuple[str, ...], tuple[list[Step], list[ToolCall]]] = defaultdict(
            lambda: ([], [])
        )
        for key, step in self.steps.items():
            lots[step.node, *holders.get(key, ())][0].append(step)
        for key, tool in self.tools.items():
            lots[tool.node, *holders.get(key, ())][1].append(tool)
        tallies = [sums.tally(*lot) for lot in lots.values()]
        owns: dict[str, list[int]] = defaultdict(list)
        has: dict[str, list[int]] = defaultdict(list)
        for number, ids in enumerate(lots):
            owns[ids[0]].append(number)
            for id_ in ids:
                has[id_].append(number)
        whole = {i: [e.end for e in edges if not e.until] for i, edges in self.edges.items()}
        caused = {i: [e.end for e in edges if not e.borrowed] for i, edges in self.edges.items()}
        behind = reachable.sum_behind(whole, has, tallies)
        plain = caused == whole and not holders
        made = behind if plain else reachable.sum_behind(caused, owns, tallies)
        return {
            id_: Figures(
                sums.add(tallies[number] for number in owns[id_]) if id_ in owns else sums.ZERO,
                behind[id_],
                sums.ZERO if plain else sums.less(behind[id_], made[id_]),
            )
            for id_ in self.nodes
        }

    @property
    def total(self) -> Tally:
        """Return the root's aggregate."""
        return self.figures[self.root].aggregate

    def own_steps(self, id_: str) -> list[Step]:
        """Return the calls that a node made, in order."""
        mine = (item for item in self._owned.get(id_, ()) if isinstance(item, Step))
        return sorted((s for s in mine if s.key in self.steps), key=lambda s: (s.time, s.position))

    def own_tools(self, id_: str) -> list[ToolCall]:
        """Return the tool calls that a node made."""
        return [
            t for t in self._owned.get(id_, ()) if isinstance(t, ToolCall) and t.key in self.tools
        ]

    def copies(self, id_: str) -> list[Copy]:
        """Return a node's sightings of calls and tool calls that are counted elsewhere."""
        return self._copies.get(id_, [])

    def counted_in(self, file: int, key: str) -> bool:
        """Tell whether a call's position is one in this file."""
        return any(step.key == key for step in self.ledgers[file].steps)

    def prompts(self, id_: str) -> list[Prompt]:
        """Return the requests made of a node, in order."""
        ledgers = (self.ledgers[file] for file in self.catalog.files.get(id_, ()))
        return prompts_of(id_, ledgers)

    def changes(self) -> Iterator[FileChange]:
        """Yield the edits made by the graph's tool calls."""
        for ledger in self.ledgers.values():
            for change in ledger.changes:
                of_step = not change.by_tool and change.node in self.nodes
                if of_step or change.tool in self.tools:
                    yield change

    def all_edges(self) -> list[Edge]:
        """Return every link."""
        return [edge for edges in self.edges.values() for edge in edges]

    def warnings(self) -> list[Notice]:
        """Return what is damaged, missing or unpriced, and where a source would count otherwise."""
        found: list[Notice] = []
        importers = (self.nodes[edge.start] for edge in self.all_edges() if edge.kind == "import")
        for chat in (node for node in importers if node.kind == "chat"):
            tool = sources.traits(chat.source).label
            found.append(Notice(f"imported chats are counted here; {tool}'s prov leaves them out"))
        for id_ in self.nodes:
            logs = self.catalog.logs(id_) or [
                self.catalog.outlines[f] for f in self.catalog.files.get(id_, ())[:1]
            ]
            found += (Notice(text, log.path) for log in logs for text in log.notices)
            found += (
                Notice(text, logs[0].path or None if logs else None) for text in self._doubts(id_)
            )
        models = {step.model for step in self.steps.values() if step.cost is None}
        return [
            *dict.fromkeys(found),
            *incomplete(self.total, self._unlogged_name()),
            *unpriced(models),
        ]

    def _unlogged_name(self) -> str:
        for tool in (tool for tool in self.tools.values() if tool.unlogged):
            return next(
                _name_of(e) for e in self.catalog.delegations[tool.node] if e.via == tool.key
            )
        return ""

    def _doubts(self, id_: str) -> Iterator[str]:
        node, catalog = self.nodes[id_], self.catalog
        tool = sources.traits(node.source).label
        if node.absent:
            what = "log of session" if node.kind == "session" else node.kind
            yield f"the {what} {id_} was not found, so calls may be missing"
        elif node.secondhand:
            said = "has no log of its own; only the calls that its parent repeats are counted"
            yield f"sub-agent {catalog.label(id_)[:_NAME_LENGTH]!r} {said}"
        without_tool_call = (e for e in catalog.unanswered.get(id_, ()) if not e.via)
        for edge in without_tool_call:  # the totals count the others
            yield f"the delegation {_name_of(edge)!r} has no usage on record"
        if (
            node.kind == "job"
            and sum(log.present and log.source == node.source for log in catalog.logs(id_)) > 1
        ):
            yield f"{node.label} is mirrored: {tool} lists each copy, but here it is one job"
        if node.kind == "chat":
            copied = (self.steps.get(key) for key in self.held.get(id_, ()))
            if any(step and step.inferred and step.rank != HEARSAY for step in copied):
                matched = "calls with no id were matched to their copies by content"
                yield f"{matched}; {tool} may count them twice"


def _name_of(delegation: Edge) -> str:
    words = delegation.label or delegation.task or delegation.agent or delegation.end
    return " ".join(words.split())[:_NAME_LENGTH]


def prompts_of(id_: str, ledgers: Iterable[Ledger]) -> list[Prompt]:
    """Return the requests made of a node, once each though several files may have them."""
    found = {
        (p.time, p.text): p for one in reversed([*ledgers]) for p in one.prompts if p.node == id_
    }
    return sorted(found.values(), key=lambda prompt: (prompt.time, prompt.position))
