"""Whether a task has gone past what the user allows it."""

import os
from typing import NamedTuple

from maestro.errors import TargetError
from maestro.graph import workspace
from maestro.graph.totals import Totals, totals
from maestro.graph.workspace import Workspace
from maestro.model import NANO
from maestro.reports.live import spending
from maestro.reports.live.looping import CurrentLoop, current_loop
from maestro.sources.integration import HookCall


class Allowance(NamedTuple):
    """The dollars that a task may cost, and the times that it may try the same thing."""

    max_usd: float | None
    max_repeats: int | None


class Breach(NamedTuple):
    """Why a task is stopped: for its loop if it has one, else for what it has spent."""

    source: str
    session: str
    spent: Totals
    loop: CurrentLoop | None


def breach(call: HookCall, allowed: Allowance) -> Breach | None:
    """Return why a task must stop, or None if it may go on or has not logged anything yet."""

    def question(space: Workspace) -> Breach | None:
        graph = space.graph(call.log)
        # Some agents name a sub-agent's log, and the limits are its whole session's.
        if (top := _session_above(space, graph.root)) != graph.root:
            graph = space.graph(top)
        spent = spending.spent(graph)
        found = Breach(graph.nodes[top].source, top, totals(spent), loop=None)
        if allowed.max_usd is not None and spent.cost >= allowed.max_usd * NANO:
            return found
        # A new request is how a person gets a task out of a loop.
        if allowed.max_repeats and call.before_tool:
            loop = current_loop(space, graph, allowed.max_repeats)
            return found._replace(loop=loop) if loop else None
        return None

    try:
        return workspace.ask_at_once(question, call.log) if os.path.isfile(call.log) else None
    except TargetError:
        return None


def _session_above(space: Workspace, node: str) -> str:
    nodes, callers = space.catalog.nodes, space.catalog.callers
    while node in callers and nodes[callers[node].start].source == nodes[node].source:
        node = callers[node].start
    return node
