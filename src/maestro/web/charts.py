"""The geometry of the pictures. Widths are percentages, so that they fit any screen."""

from bisect import bisect_left
from collections import defaultdict
from datetime import date, timedelta
from itertools import accumulate, pairwise
from typing import NamedTuple

from maestro.graph.reachable import components
from maestro.graph.task_graph import Graph
from maestro.graph.totals import Totals
from maestro.render import flow
from maestro.render.figures import count, money
from maestro.reports import calls
from maestro.reports.calls import Spend
from maestro.reports.prov import Branch, ProvNode, ProvReport

MAX_DRAWN = 300  # nodes in the time axis and the graph
_SERIES = 6
_IDLE = 300_000  # a longer pause is drawn as this long
_BOX = (200, 58, 70, 14)  # a node's width and height, and the gaps across and down


def _by_cost(whole: Totals) -> bool:
    """Tell whether to draw cost, which would mislead if much of the work has no price."""
    return whole.unpriced_calls * 10 <= whole.calls


def _size(part: Totals, by_cost: bool) -> float:
    return (part.cost_usd or 0) if by_cost else part.total


def _label(size: float, by_cost: bool) -> str:
    return money(size) if by_cost else f"{count(round(size))} tokens"


class Slab(NamedTuple):
    """A node in the flame picture, as wide as all that is drawn beneath it and itself."""

    node: ProvNode
    depth: int
    x: float
    width: float
    label: str
    heat: int
    inherited: bool
    own: bool = False  # it is the part of the bar above that was not delegated


def flame(report: ProvReport, branches: list[Branch]) -> list[Slab]:
    """Lay out where the money went. A shared node is drawn once."""
    by_cost = _by_cost(report.totals)
    own = [_size(branch.node.component, by_cost) for branch in branches]
    sizes, parents, path = own[:], [], list[int]()
    for number, branch in enumerate(branches):
        path[branch.depth :] = [number]
        parents.append(path[-2] if branch.depth else 0)
    for number in reversed(range(1, len(branches))):
        sizes[parents[number]] += sizes[number]
    slabs, free, past = [], [0.0] * len(branches), [False] * len(branches)
    most = max(own)
    for number, (node, depth, edge, *_) in enumerate(branches if sizes[0] else ()):
        parent, size, mine = parents[number], sizes[number], own[number]
        start = free[number] = free[parent]
        free[parent] += size * bool(number)
        past[number] = past[parent] or bool(edge and edge.inherited)
        bars = [(start, size), (start + size - mine, mine)][: 1 + (mine < size)]
        for below, (left, part) in enumerate(bars):
            x, width = (round(100 * amount / sizes[0], 2) for amount in (left, part))
            if width >= 0.1 and depth < 20:
                look = _label(part, by_cost), round(4 * mine / most), past[number]
                slabs.append(Slab(node, depth + below, x, width, *look, bool(below)))
    return slabs


class Lane(NamedTuple):
    """One agent on the time axis, with a tick for each stretch in which it made calls."""

    node: ProvNode
    depth: int
    x: float
    width: float
    ticks: list[float]
    seconds: float


def lanes(graph: Graph, branches: list[Branch]) -> tuple[list[Lane], list[int]]:
    """Lay the agents out in time, with long pauses shortened. Also give five times for the axis."""
    rows = []
    for branch in branches[:MAX_DRAWN]:
        node = graph.nodes[branch.node.id]
        times = [step.time for step in calls.behind(graph, node.id, "own") if step.time]
        ends = [node.started, min(node.ended, graph.cutoffs.get(node.id, node.ended)), *times]
        if ends := [time for time in ends if time]:
            rows.append((branch, min(ends), max(ends), times))
    moments = sorted({time for _, start, end, times in rows for time in (start, end, *times)})
    places = [0, *accumulate(min(b - a, _IDLE) for a, b in pairwise(moments))]
    if not places[-1]:
        return [], []
    x = {time: 100 * place / places[-1] for time, place in zip(moments, places, strict=True)}
    axis = []
    for place in (places[-1] * quarter // 4 for quarter in range(5)):
        at = bisect_left(places, place)
        axis.append(moments[at] - (places[at] - place))
    return [
        Lane(
            branch.node,
            branch.depth,
            round(min(x[start], 99.6), 2),
            round(max(x[end] - x[start], 0.4), 2),
            sorted({min(round(x[time] * 4) / 4, 99.75) for time in times}),
            (end - start) / 1000,
        )
        for branch, start, end, times in rows
    ], axis


class Drawing(NamedTuple):
    """The graph: boxes with their corners and heat, and arrows as SVG paths with their kinds."""

    width: int
    height: int
    boxes: list[tuple[flow.Box, int, int, int]]
    arrows: list[tuple[str, str]]


def drawing(report: ProvReport, branches: list[Branch]) -> Drawing | None:
    """Lay the graph out in columns, each node to the right of all that lead to it."""
    if len(branches) > MAX_DRAWN:
        return None
    boxes, arrows = flow.layout(report)
    wide, high, across, down = _BOX
    below = defaultdict(list)
    for arrow in arrows:
        start, end = (arrow.start, arrow.end) if arrow.kind == "log" else (arrow.end, arrow.start)
        below[start].append(end)
    column = {box.number: branch.depth for box, branch in zip(boxes, branches, strict=True)}
    groups = [
        [int(n) for n in g] for g in components({str(n): [*map(str, below[n])] for n in column})
    ]
    for group in reversed(groups):
        for start in group:
            for end in set(below[start]) - set(group):
                column[end] = max(column[end], column[start] + 1)
    rows: dict[int, int] = {}
    free: dict[int, int] = defaultdict(int)
    path: list[int] = []
    for box, branch in zip(boxes, branches, strict=True):
        path[branch.depth :] = [box.number]
        rows[box.number] = max(free[column[box.number]], rows[path[-2]] if branch.depth else 0)
        free[column[box.number]] = rows[box.number] + 1
    at = {n: (2 + column[n] * (wide + across), 2 + rows[n] * (high + down)) for n in column}
    curves = []
    for arrow in arrows:
        (x1, y1), (x2, y2) = at[arrow.start], at[arrow.end]
        x1, x2 = (x1 + wide, x2) if x1 < x2 else (x1, x2 + wide)
        y1, y2, bend = y1 + high // 2, y2 + high // 2, across * 2 // 3 * (1 if x1 < x2 else -1)
        curves.append((f"M{x1} {y1}C{x1 + bend} {y1} {x2 - bend} {y2} {x2} {y2}", arrow.kind))
    most = max(box.share for box in boxes) or 1
    return Drawing(
        max(x for x, _ in at.values()) + wide + 2,
        max(y for _, y in at.values()) + high + 2,
        [(box, *at[box.number], round(4 * box.share / most)) for box in boxes],
        curves,
    )


class Column(NamedTuple):
    """One period's bar: for each series its number, name, top, height and label."""

    period: str
    x: float
    width: float
    label: str
    parts: list[tuple[int, str, float, float, str]]


class Bars(NamedTuple):
    """Spend over time. Groups past the first few share the last series."""

    period: str
    columns: list[Column]
    legend: list[tuple[int, str, Totals]]
    others: int
    top: str
    first: str
    last: str


def bars(spend: Spend, whole: Totals) -> Bars | None:
    """Lay out stacked bars, leaving room for the periods with nothing in them."""
    by_cost = _by_cost(whole)
    heights = {
        key: sum(_size(t, by_cost) for t in cell.values()) for key, cell in spend.cells.items()
    }
    if not (top := max(heights.values(), default=0)):
        return None
    ranked = sorted(spend.groups, key=lambda name: -_size(spend.groups[name], by_cost))
    slots = {key: _slot(key, spend.period) for key in spend.cells}
    first, last = min(slots.values()), max(slots.values())
    room = max(last - first + 1, 14)
    columns = []
    for key, cell in spend.cells.items():
        sizes = [(name, _size(cell[name], by_cost) if name in cell else 0) for name in ranked]
        sizes[_SERIES:] = [("others", sum(size for _, size in sizes[_SERIES:]))]
        tops = accumulate(size for _, size in sizes)
        parts = [
            (
                n,
                name,
                round(100 - 100 * reached / top, 2),
                round(100 * size / top, 2),
                _label(size, by_cost),
            )
            for n, ((name, size), reached) in enumerate(zip(sizes, tops, strict=True))
            if size
        ]
        x = 100 * (room - 1 - last + slots[key] + 0.1) / room
        columns.append(
            Column(key, round(x, 2), round(80 / room, 2), _label(heights[key], by_cost), parts)
        )
    legend = [(n, name, spend.groups[name]) for n, name in enumerate(ranked[:_SERIES])]
    start, end = min(slots), max(slots)
    if spend.period == "day":
        start = (date.fromisoformat(end) - timedelta(days=room - 1)).isoformat()
    return Bars(
        spend.period, columns, legend, len(ranked[_SERIES:]), _label(top, by_cost), start, end
    )


def _slot(key: str, period: str) -> int:
    if period == "month":
        return int(key[:4]) * 12 + int(key[5:])
    return date.fromisoformat(key).toordinal() // (7 if period == "week" else 1)
