"""What the page of a task shows: its tree, its pictures and its agents' transcripts."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import NamedTuple

from maestro.derived.failures.loops import loops
from maestro.errors import TargetError
from maestro.graph.task_graph import Graph
from maestro.graph.totals import Totals, totals
from maestro.graph.transcript import Moment, Readings, Transcripts, masked
from maestro.graph.workspace import Workspace
from maestro.index import sums
from maestro.model import ToolCall
from maestro.render.tree import kind_of
from maestro.reports import prov
from maestro.reports.prov import ProvNode
from maestro.web import charts

PAGE = 50  # steps
_AROUND = 200  # steps on each side of a page in which its loops are looked for
MAX_LISTED = 1000  # agents in the tree on the server


class Turn(NamedTuple):
    """A step with its cost, and the number of rounds of the loop that each tool call is in."""

    moment: Moment
    number: int
    totals: Totals
    looping: dict[str, int]


class Transcript(NamedTuple):
    """A page of one agent's steps. ``delegates`` has the agents that each tool call started."""

    node: ProvNode
    above: list[ProvNode]
    turns: list[Turn]
    delegates: dict[str, list[ProvNode]]
    others: list[ProvNode]  # below it, but started by none of its tool calls
    page: int
    more: bool


class TaskView:
    """One task, ready to be drawn."""

    def __init__(self, space: Workspace, graph: Graph, readings: Readings | None = None) -> None:
        self.graph, self.texts = graph, Transcripts(space, graph, readings)
        self.report = prov.describe(graph)
        self.root, self.nodes = self.report.nodes[0], {n.id: n for n in self.report.nodes}
        self.branches = list(prov.tree(self.report))
        self.kinds = {
            b.node.id: kind_of(b.node, bool(b.edge and b.edge.kind == "call"))
            for b in self.branches
        }
        self.inherits = any(branch.node.inherited.calls for branch in self.branches)
        self._parents = {b.node.id: b.edge.start for b in self.branches if b.edge}
        self._children: dict[str, list[str]] = defaultdict(list)
        for child, parent in self._parents.items():
            self._children[parent].append(child)

    @cached_property
    def flame(self) -> list[charts.Slab]:
        """Return the picture of where the money went."""
        return charts.flame(self.report, self.branches)

    @cached_property
    def lanes(self) -> tuple[list[charts.Lane], list[int]]:
        """Return the time axis."""
        return charts.lanes(self.graph, self.branches)

    @cached_property
    def drawing(self) -> charts.Drawing | None:
        """Return the graph, unless it is too large to read."""
        return charts.drawing(self.report, self.branches)

    @cached_property
    def files(self) -> list[tuple[str, int]]:
        """Return each changed file with its number of edits."""
        return sorted(Counter(change.path for change in self.graph.changes()).items())

    @property
    def seconds(self) -> float:
        """Return how long the task has taken."""
        nodes = [self.graph.nodes[id_] for id_ in self.graph.caused(self.graph.root)]
        start = min((node.started for node in nodes if node.started), default=0)
        return (max(node.ended for node in nodes) - start) / 1000 if start else 0

    def shown_as(self, id_: str) -> str:
        """Return the node in whose transcript another's steps are: itself, unless it is hidden."""
        if id_ not in self.nodes:
            raise TargetError(f"{id_} is not a part of this task")
        return self._owners.get(id_, id_)

    @cached_property
    def _owners(self) -> dict[str, str]:
        edges = (e for e in self.graph.all_edges() if not e.borrowed and e.start in self.kinds)
        return {edge.end: edge.start for edge in edges if self.nodes[edge.end].hidden}

    def transcript(self, id_: str, page: int | None = None, step: str = "") -> Transcript:
        """Return an agent's steps: all, or a page (-1 is the last), or the page that has a step."""
        id_ = self.shown_as(id_)
        ids = [id_, *(e.end for e in self.graph.edges[id_] if self._owners.get(e.end) == id_)]
        first = None if page is None or page < 0 or step else (page + 1) * PAGE + 10
        moments = self._moments(ids, first)
        if first and len(moments) <= (page or 0) * PAGE + PAGE < first < self.nodes[id_].own.calls:
            moments = self._moments(ids, None)  # steps of several calls each
        start, end = 0, len(moments)
        if page is not None:
            last = max(len(moments) - 1, 0) // PAGE
            found = (n // PAGE for n, moment in enumerate(moments) if moment.answers_to(step))
            page = next(found, 0) if step else last if page < 0 else min(page, last)
            start, end = page * PAGE, (page + 1) * PAGE
        around = loops(self.graph.nodes[id_], moments[max(start - _AROUND, 0) : end + _AROUND])
        looping = {tool.key: loop.repeats for loop in around for tool in loop.tools}
        turns = [
            Turn(
                masked(m, self.texts.redactor),
                n,
                totals(sums.tally(m.steps)),
                _among(m.tools, looping),
            )
            for n, m in enumerate(moments[start:end], start + 1)
        ]
        return Transcript(
            self.nodes[id_],
            self._above(id_),
            turns,
            *self._below(ids),
            page or 0,
            end < len(moments),
        )

    def _moments(self, ids: list[str], first: int | None) -> list[Moment]:
        found = [moment for id_ in dict.fromkeys(ids) for moment in self.texts.raw(id_, first)]
        until = self.graph.cutoffs.get(ids[0])
        return [m for m in found if until is None or m.steps or m.tools or m.time <= until]

    def _above(self, id_: str) -> list[ProvNode]:
        above: list[ProvNode] = []
        while (id_ := self._parents.get(id_, "")) and len(above) < 6:
            above.append(self.nodes[id_])
        return above[::-1]

    def _below(self, ids: list[str]) -> tuple[dict[str, list[ProvNode]], list[ProvNode]]:
        started: dict[str, dict[str, ProvNode]] = defaultdict(dict)
        for edge in (e for id_ in ids for e in self.graph.catalog.delegations.get(id_, ())):
            if edge.via in self.graph.tools and edge.end in self.kinds:
                started[edge.via][edge.end] = self.nodes[edge.end]
        placed = {id_ for some in started.values() for id_ in some}
        others = [self.nodes[id_] for id_ in self._children[ids[0]] if id_ not in placed]
        return {key: list(some.values()) for key, some in started.items()}, others


def _among(tools: list[ToolCall], looping: dict[str, int]) -> dict[str, int]:
    return {tool.key: looping[tool.key] for tool in tools if tool.key in looping}
