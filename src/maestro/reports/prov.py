"""Who did what for whom, at what cost."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct, field

from maestro import clock
from maestro.graph.task_graph import Graph
from maestro.graph.totals import Totals, combined, dollars, totals
from maestro.graph.workspace import Workspace
from maestro.index import sums
from maestro.model import Report, Tally


class ProvNode(Struct):
    """A node with its figures. ``component`` is ``own`` plus that of the hidden nodes under it."""

    id: str
    kind: str
    label: str
    hidden: bool
    own: Totals
    aggregate: Totals
    inherited: Totals
    component: Totals
    source: str
    agent: str | None
    status: str | None
    project: str | None
    path: str | None
    started: str | None
    ended: str | None


class ProvEdge(Struct):
    """A link away from the root. An ``inherited`` one leads to work that was only taken over."""

    start: str = field(name="from")
    end: str = field(name="to")
    kind: str
    inherited: bool = False
    inferred: bool = False


class Sighting(Struct):
    """A place where a call is on record: a file, and the number of the record in it."""

    node: str
    path: str
    position: int


class Call(Struct):
    """One counted call. ``seen`` lists where it is counted, then its copies."""

    key: str
    node: str
    time: str | None
    model: str
    input: int
    cache_read: int
    cache_write: int
    output: int
    total: int
    cost_usd: float | None
    cost_basis: str | None
    estimated: bool
    inferred: bool
    seen: list[Sighting]


class ProvReport(Report):
    """The graph behind a target."""

    root: str
    totals: Totals
    nodes: list[ProvNode]
    edges: list[ProvEdge]
    evidence: list[Call] | None = None


class Branch(NamedTuple):
    """A node's place in the tree."""

    node: ProvNode
    depth: int
    edge: ProvEdge | None
    last: bool  # of its parent's children
    totals: Totals  # what its row shows


def prov(space: Workspace, target: str | None, evidence: bool = False) -> ProvReport:
    """Report the graph behind a target, and if asked every call in it."""
    report = describe(graph := space.graph(target))
    report.warnings[:0] = space.problems
    report.evidence = calls(graph) if evidence else None
    return report


def describe(graph: Graph) -> ProvReport:
    """Turn a graph into its report."""
    catalog, figures, nodes = graph.catalog, graph.figures, []
    shown: dict[Tally, Totals] = {}

    def present(tally: Tally) -> Totals:
        return shown.get(tally) or shown.setdefault(tally, totals(tally))

    for id_, node in graph.nodes.items():
        own, aggregate, inherited = figures[id_]
        hidden = graph.hidden_under(id_)
        component = sums.add([own, *(figures[other].own for other in hidden)]) if hidden else own
        logs = catalog.logs(id_)
        nodes.append(
            ProvNode(
                id_,
                node.kind,
                catalog.label(id_),
                node.hidden and id_ != graph.root,
                present(own),
                present(aggregate),
                present(inherited),
                present(component),
                node.source,
                node.agent or None,
                "missing" if node.absent else node.status or None,
                node.project or None,
                node.path or (logs[0].path if logs else None) or None,
                clock.iso(node.started),
                clock.iso(node.ended),
            )
        )
    edges = [ProvEdge(e.start, e.end, e.kind, e.borrowed, e.inferred) for e in graph.all_edges()]
    return ProvReport(graph.root, present(graph.total), nodes, edges, warnings=graph.warnings())


def calls(graph: Graph) -> list[Call]:
    """List a graph's calls in order of time, each with every place it was seen."""
    catalog = graph.catalog
    seen: dict[str, list[Sighting]] = defaultdict(list)
    forks = (edge.start for edge in catalog.edges_into(graph.nodes))
    graph.load(forks)  # they are not behind the root, but hold copies of its calls
    for file, ledger in sorted(graph.ledgers.items(), key=lambda f: catalog.outlines[f[0]].path):
        path = catalog.outlines[file].path
        for step in ledger.steps:
            seen[step.key].insert(0, Sighting(step.node, path, step.position))
        counted_here = {step.key for step in ledger.steps}
        for copy in ledger.copies:
            if copy.key not in counted_here:
                seen[copy.key].append(Sighting(copy.node, path, copy.position))
    return [
        Call(
            s.key,
            s.node,
            clock.iso(s.time),
            s.model,
            s.input,
            s.cache_read,
            s.cache_write,
            s.output,
            s.total,
            dollars(s.cost),
            s.basis if s.cost is not None else None,
            s.estimated,
            s.inferred,
            seen[s.key],
        )
        for s in sorted(graph.steps.values(), key=lambda s: (s.time, s.position, s.key))
    ]


def visible_edges(report: ProvReport) -> dict[str, list[ProvEdge]]:
    """Return the links out of each visible node, carried on through the hidden ones."""
    hidden = {node.id for node in report.nodes if node.hidden}
    out = defaultdict(list)
    for edge in report.edges:
        out[edge.start].append(edge)
    visible = {}
    for start in (node.id for node in report.nodes if not node.hidden):
        found: dict[str, ProvEdge] = {}
        passed, pending = {start}, out[start][::-1]
        while pending:
            edge = pending.pop()
            if edge.end in hidden and edge.end not in passed:
                passed.add(edge.end)
                pending += out[edge.end][::-1]
            elif edge.end not in passed and edge.end not in found:
                found[edge.end] = ProvEdge(
                    start, edge.end, edge.kind, edge.inherited, edge.inferred
                )
        visible[start] = list(found.values())
    return visible


def tree(report: ProvReport) -> Iterator[Branch]:
    """Walk the visible nodes depth first. A shared node appears once, under its nearest cause."""
    nodes, edges = {node.id: node for node in report.nodes}, visible_edges(report)
    children: dict[str, list[ProvEdge]] = defaultdict(list)
    placed = {report.root: None}
    direct = {(edge.start, edge.end) for edge in report.edges}
    # Links of its own come first, then those through hidden nodes, and inherited work last.
    for lenience in range(3):
        for id_ in (queue := list(placed)):
            for edge in edges[id_]:
                needed = 2 if edge.inherited else (id_, edge.end) not in direct
                if edge.end not in placed and needed <= lenience:
                    placed[edge.end] = None
                    children[id_].append(edge)
                    queue.append(edge.end)
    shown = _shown_totals(nodes, children, list(placed))
    stack = [Branch(nodes[report.root], 0, None, True, report.totals)]
    while stack:
        yield (branch := stack.pop())
        for number, edge in enumerate(reversed(children[branch.node.id])):
            stack.append(
                Branch(nodes[edge.end], branch.depth + 1, edge, number == 0, shown[edge.end])
            )


def _shown_totals(
    nodes: dict[str, ProvNode], children: dict[str, list[ProvEdge]], order: list[str]
) -> dict[str, Totals]:
    """Give a session that took work over only what is drawn below it, so that the tree adds up."""
    shown: dict[str, Totals] = {}
    for id_ in reversed(order):  # children come after their parents
        node = nodes[id_]
        if node.kind == "session" and node.inherited.calls:
            below = (shown[edge.end] for edge in children[id_])
            shown[id_] = combined([node.component, *below])
        else:
            shown[id_] = node.aggregate
    return shown
