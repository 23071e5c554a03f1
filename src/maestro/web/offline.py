"""A task as one file that needs no server and loads nothing."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC
from typing import get_args

from markupsafe import Markup

from maestro.graph.workspace import Workspace
from maestro.reports import calls
from maestro.reports.failures import failures
from maestro.reports.why import as_left
from maestro.web import charts, links, pages
from maestro.web.task import TaskView, Transcript

_MOST_CALLS = 2000  # that an abridged page lists


def page(space: Workspace, target: str, steps: set[tuple[str, str]] | None = None) -> Iterator[str]:
    """Draw a task, piece by piece, with its transcripts, calls and changed files.

    Args:
        space: Where to look.
        target: The task.
        steps: To abridge the page, the node and the anchor of each step to draw.
    """
    graph = space.graph(target)
    view = TaskView(space, graph)
    dearest = sorted(graph.steps.values(), key=lambda step: (-(step.cost or 0), -step.total))
    listed = dearest if steps is None else dearest[:_MOST_CALLS]
    style, script = pages.asset("maestro.css"), pages.asset("maestro.js")
    template = pages.environment().get_template("offline.html")
    return template.generate(
        state="",
        query={},
        view=view,
        links=links.Offline(),
        zone=UTC,
        abridged=steps is not None,
        transcripts=(_transcript(view, branch.node.id, steps) for branch in view.branches),
        failures=failures(space, target),
        calls=listed,
        figures_of=_figures_of(view, {step.key for step in listed}),
        label=space.catalog.label,
        files=(as_left(space, path) for path, _ in view.files) if steps is None else (),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )


def _transcript(view: TaskView, node: str, steps: set[tuple[str, str]] | None) -> Transcript:
    whole = view.transcript(node)
    if steps is None:
        return whole
    turns = [turn for turn in whole.turns if (turn.moment.node, turn.moment.anchor) in steps]
    return whole._replace(turns=turns)


def _figures_of(view: TaskView, keys: set[str]) -> dict[str, list[str]]:
    """Return for each of some calls the anchors of the figures that it is in."""
    anchors = defaultdict(list)
    for number, branch in enumerate(view.branches):
        parts = get_args(calls.Part) if number < charts.MAX_DRAWN else ("own",)
        for part in parts:
            anchor = links.anchor("c", branch.node.id, part)
            for step in calls.behind(view.graph, branch.node.id, part):
                if step.key in keys:
                    anchors[step.key].append(anchor)
    return anchors


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
