"""Distinct calls one by one: those behind a total, and the spend over time that they add up to."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from maestro.graph.filters import Filters
from maestro.graph.task_graph import Graph
from maestro.graph.totals import Totals, totals
from maestro.graph.workspace import Workspace
from maestro.index import sums
from maestro.model import Bucket, Step, Tally
from maestro.reports.usage import NONE, grouping, select

Part = Literal["own", "aggregate", "inherited"]


class Spend(Struct):
    """Totals by period and, within each, by group."""

    period: str
    cells: dict[str, dict[str, Totals]]
    groups: dict[str, Totals]


def steps(space: Workspace, target: str | None, filters: Filters) -> Iterator[Step]:
    """Yield the calls that pass the filters, behind a target or in all work, a file at a time."""
    nodes = space.catalog.nodes
    if target is None:
        found = (
            s for _, ledger in space.store.ledgers(space.catalog.outlines) for s in ledger.steps
        )
    else:
        found = (s for s in sorted(space.graph(target).steps.values(), key=lambda s: s.time))
    admitted = {id_ for id_, node in nodes.items() if filters.admits(node)}
    return (step for step in found if step.node in admitted and filters.covers(step.time))


def in_group(space: Workspace, filters: Filters, wanted: dict[str, str]) -> Iterator[Step]:
    """Yield the calls of some rows of ``usage``, given as the key for each grouping."""
    tests = [(grouping(space, by, filters), key) for by, key in wanted.items()]
    for step in steps(space, None, filters):
        bucket = Bucket(step.node, step.time // sums.QUARTER, step.model, step.branch, sums.ZERO)
        if all((name(bucket) or NONE) == key for name, key in tests):
            yield step


def behind(graph: Graph, id_: str, part: Part) -> list[Step]:
    """Return the calls in one of a node's figures. Its own take in those of its hidden logs."""
    if part == "own":
        return [step for one in (id_, *graph.hidden_under(id_)) for step in graph.own_steps(one)]
    reached = graph.reached(id_)
    keys = {step.key for one in reached for step in graph.own_steps(one)}
    keys.update(key for one in reached for key in graph.held.get(one, ()))
    caused = set(graph.caused(id_)) if part == "inherited" else set()
    return [step for key, step in graph.steps.items() if key in keys and step.node not in caused]


def spend(space: Workspace, by: str, filters: Filters) -> Spend:
    """Split ``usage`` over days, or over weeks or months if there are many."""
    buckets = [
        b for b in select(space, filters, "day", "model" if by == "model" else "node") if b.quarter
    ]
    quarters = [bucket.quarter for bucket in buckets] or [0]
    days = (max(quarters) - min(quarters)) // 96
    period = "day" if days < 100 else "week" if days < 700 else "month"
    when, group = grouping(space, period, filters), grouping(space, by, filters)
    parts: dict[str, dict[str, list[Tally]]] = defaultdict(lambda: defaultdict(list))
    for bucket in buckets:
        parts[group(bucket) or NONE][when(bucket)].append(bucket.tally)
    cells: dict[str, dict[str, Totals]] = defaultdict(dict)
    groups = {}
    for name, periods in parts.items():
        tallies = {key: sums.add(some) for key, some in periods.items()}
        groups[name] = totals(sums.add(tallies.values()))
        for key, tally in tallies.items():
            cells[key][name] = totals(tally)
    return Spend(period, dict(sorted(cells.items())), groups)
