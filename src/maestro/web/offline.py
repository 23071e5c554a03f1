"""A task as one file that needs no server and loads nothing."""

import base64
import hashlib
from collections import defaultdict
from datetime import UTC
from typing import get_args

from markupsafe import Markup

from maestro.graph.workspace import Workspace
from maestro.reports import calls
from maestro.reports.failures import failures
from maestro.reports.why import as_left
from maestro.web import charts, links, pages
from maestro.web.task import TaskView


def page(space: Workspace, target: str) -> str:
    """Draw a task with every transcript, call and changed file in it."""
    view = TaskView(space, graph := space.graph(target))
    figures_of = defaultdict(list)  # for each call, the figures that it is in
    for number, branch in enumerate(view.branches):
        parts = get_args(calls.Part) if number < charts.MAX_DRAWN else ("own",)
        for part in parts:
            for step in calls.behind(graph, branch.node.id, part):
                figures_of[step.key].append(links.anchor("c", branch.node.id, part))
    style, script = pages.asset("maestro.css"), pages.asset("maestro.js")
    return pages.render(
        "offline.html",
        view=view,
        links=links.Offline(),
        zone=UTC,
        transcripts=(view.transcript(branch.node.id) for branch in view.branches),
        failures=failures(space, target),
        calls=sorted(graph.steps.values(), key=lambda step: (-(step.cost or 0), -step.total)),
        figures_of=figures_of,
        label=space.catalog.label,
        files=(as_left(space, path) for path, _ in view.files),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
