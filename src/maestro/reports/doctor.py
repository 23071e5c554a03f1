"""What was found, what was not understood, and how our totals compare with the agents' own."""

import os
from collections import Counter, defaultdict

from msgspec import Struct

from maestro import sources
from maestro.graph.filters import Filters
from maestro.graph.task_graph import Graph
from maestro.graph.totals import dollars
from maestro.graph.workspace import Workspace
from maestro.index import sums
from maestro.model import Bill, Report
from maestro.reports.archived import endangered
from maestro.reports.usage import usage


class SourceRow(Struct):
    """One source: where it is looked for, and what it gave."""

    source: str
    folders: dict[str, bool]  # whether each exists
    files: int
    deleted_files: int  # their usage is kept
    calls: int
    unknown_records: dict[str, int]


class Comparison(Struct):
    """A session's totals as the agent logged them and as counted here."""

    session: str
    source: str
    agent_tokens: int
    our_tokens: int
    agent_cost_usd: float | None
    our_cost_usd: float | None
    agrees: bool


class DoctorReport(Report):
    """The state of the sources and the index."""

    index: str
    sources: list[SourceRow]
    comparisons: list[Comparison]


def doctor(space: Workspace) -> DoctorReport:
    """Examine every source."""
    unknown: dict[str, Counter[str]] = defaultdict(Counter)
    bills: dict[str, list[Bill]] = defaultdict(list)
    for source, facts in space.index.facts():
        unknown[source].update(facts.unknown)
        for bill in facts.bills:
            bills[bill.node].append(bill)
    folders: dict[str, dict[str, bool]] = defaultdict(dict)
    for source, root in sources.places():
        folders[source][root] = os.path.isdir(root)
    spent = usage(space, "source", Filters())
    calls = {row.key: row.calls for row in spent.rows}
    files = Counter((o.source, o.present) for o in space.catalog.outlines.values())
    rows = [
        SourceRow(s, where, files[s, True], files[s, False], calls.get(s, 0), dict(unknown[s]))
        for s, where in folders.items()
    ]
    rows.sort(key=lambda row: not (row.files or row.deleted_files))
    compared = [_compare(space, node, own) for node, own in sorted(bills.items())]
    return DoctorReport(
        space.index.path, rows, compared, warnings=[*endangered(space), *spent.warnings]
    )


def _compare(space: Workspace, node: str, bills: list[Bill]) -> Comparison:
    latest = {(bill.run, bill.model): bill for bill in bills}.values()
    graph = Graph(space.store, space.catalog, node)
    # A bill that names no model is one thread's; the others take in sub-agents and forked history.
    steps = list(graph.steps.values()) if bills[0].model else graph.own_steps(node)
    billed = max(bill.time for bill in latest)
    asked = (prompt.time for prompt in graph.prompts(node))
    next_turn = min((time for time in asked if time > billed), default=1 << 62)
    ours = sums.tally(step for step in steps if step.time < next_turn)
    tokens = sum(b.input + b.output + b.cache_read + b.cache_write for b in latest)
    costs = [bill.cost for bill in latest if bill.cost is not None]
    return Comparison(
        node,
        graph.nodes[node].source,
        tokens,
        sum(ours[1:5]),
        dollars(sum(costs) if costs else None),
        dollars(ours.cost if ours.calls > ours.unpriced_calls else None),
        tokens == sum(ours[1:5]),
    )
