"""From any moment of any agent up to the request that led to it, and what that request cost."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from maestro import sources
from maestro.graph.task_graph import Graph, prompts_of
from maestro.graph.workspace import Workspace
from maestro.index import sums
from maestro.index.links import is_adopted
from maestro.model import Ledger, Prompt, Step, Tally, ToolCall


class Link(NamedTuple):
    """What one node had been asked. ``time`` is 0 if no prompt of its own says when."""

    node: str
    time: int
    text: str


class Requests:
    """Looks up requests, reading each ledger once."""

    def __init__(self, space: Workspace) -> None:
        self.space, self.catalog, self.ledgers = space, space.catalog, dict[int, Ledger]()
        self._prompts: dict[str, tuple[list[Prompt], list[tuple[int, int]]]] = {}
        self._costs: dict[str, dict[int, Tally]] = {}

    def _ledgers(self, node: str) -> list[Ledger]:
        files = self.catalog.files.get(node, [])
        self.ledgers.update(self.space.store.ledgers(set(files) - self.ledgers.keys()))
        return [self.ledgers[file] for file in files]

    def prompt(self, node: str, time: int, position: int = 1 << 62) -> Prompt | None:
        """Return the last request made of a node by some time, else its first."""
        if node not in self._prompts:
            found = prompts_of(node, self._ledgers(node))
            self._prompts[node] = found, [(prompt.time, prompt.position) for prompt in found]
        prompts, places = self._prompts[node]
        count = bisect_right(places, (time, position))
        return prompts[max(count - 1, 0)] if prompts else None

    def chain(self, node: str, time: int, position: int = 1 << 62) -> list[Link]:
        """Return the human request, then each delegation down to a node at some time."""
        return [link for link in self._upward(node, time, position) if link.text][::-1]

    def _upward(self, node: str, time: int, position: int) -> Iterator[Link]:
        while True:
            prompt, edge = self.prompt(node, time, position), self.catalog.callers.get(node)
            if prompt and (
                prompt.time <= time
                or not sources.traits(self.catalog.nodes[node].source).is_recording
            ):
                yield Link(node, prompt.time, prompt.text)
                time = prompt.time
            else:
                yield Link(node, 0, (edge.task if edge else "") or self.catalog.nodes[node].label)
                time = (edge.time if edge else 0) or time
            nodes = self.catalog.nodes
            if edge and prompt and is_adopted(nodes[node], nodes[edge.start]):
                edge = self.catalog.callers.get(edge.start)  # the command only started the agent
            if edge is None:
                return
            node, position = edge.start, 1 << 62

    def cost(self, request: Link) -> Tally:
        """Return all that a request caused, in its own node and in those below."""
        if request.node not in self._costs:
            graph = Graph(self.space.store, self.catalog, request.node, self.ledgers)
            lots: dict[int, tuple[list[Step], list[ToolCall]]] = {}
            for node in graph.caused(request.node):
                lot_of: dict[int, tuple[list[Step], list[ToolCall]]] = {}
                items: list[Step | ToolCall] = [*graph.own_steps(node), *graph.own_tools(node)]
                for item in items:
                    turn = id(self.prompt(node, item.time, item.position))
                    if turn not in lot_of:
                        links = self._upward(node, item.time, item.position)
                        asked = next((one.time for one in links if one.node == request.node), -1)
                        lot_of[turn] = lots.setdefault(asked, ([], []))
                    if isinstance(item, Step):
                        lot_of[turn][0].append(item)
                    else:
                        lot_of[turn][1].append(item)
            self._costs[request.node] = {asked: sums.tally(*lot) for asked, lot in lots.items()}
        costs = self._costs[request.node]
        # A recorded command is one request, though its breadcrumb is written last.
        whole = not request.time or self.catalog.nodes[request.node].adopts
        return sums.add(costs.values()) if whole else costs.get(request.time, sums.ZERO)

    def model(self, node: str, key: str) -> str | None:
        """Return the model behind a tool call, or behind a call."""
        for ledger in self._ledgers(node):
            for items in (ledger.tools, ledger.steps):
                for item in items:
                    if item.key == key:
                        return item.model
        return None
