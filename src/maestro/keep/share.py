"""The whole graph behind a task, as a bundle to hand over."""

import io
import os
import tempfile
from collections.abc import Callable

from maestro import paths
from maestro.errors import UsageError
from maestro.graph import workspace
from maestro.graph.messages import Corpus
from maestro.graph.totals import Totals, totals
from maestro.graph.workspace import Workspace
from maestro.keep.bundling import Packer
from maestro.keep.privacy import Privacy
from maestro.model import Notice, Report
from maestro.sources.bundle import container, unit_of

Page = Callable[[Workspace, str], str]


class ShareReport(Report):
    """What was written, and how many of each kind of thing were taken out of it."""

    path: str
    root: str
    sessions: int
    text: bool
    totals: Totals
    removed: dict[str, int]
    digest: str | None  # of a bundle; a page has none


def share(
    space: Workspace, target: str | None, path: str, text: bool, page: Page | None
) -> ShareReport:
    """Write the graph behind a target as a bundle, or as its page alone.

    Args:
        space: Where to look.
        target: The task.
        path: The file to write, which ends in ``.zip`` or ``.html``.
        text: Whether to keep more than structure and figures.
        page: Draws a task's page. It is given only what the bundle holds.

    Raises:
        UsageError: The file's name ends otherwise.
    """
    alone = path.lower().endswith((".html", ".htm"))
    if not (alone or path.lower().endswith(".zip")):
        raise UsageError(f"cannot tell the format of {path}: end it in .zip or .html")
    corpus = Corpus(space, target)
    graph, catalog, draft = corpus.graph, space.catalog, io.BytesIO()
    privacy = Privacy((node.project or node.path for node in graph.nodes.values()), text)
    packer = Packer(corpus, draft, privacy)
    for id_ in graph.nodes:
        asked = [
            edge
            for edge in catalog.delegations.get(id_, ())
            if (edge.end in graph.nodes or edge.end not in catalog.nodes)
            and edge.time <= graph.cutoffs.get(id_, edge.time)
        ]
        notices = dict.fromkeys(said for log in catalog.logs(id_) for said in log.notices)
        packer.node(id_, [*graph.edges[id_], *asked], notices)
    packer.strangers()
    whole, removed = packer.finish(), dict(sorted((+privacy.removed).items()))
    digest = packer.close(text=text, totals=whole, removed=removed)
    warnings, data = corpus.warnings(), draft.getvalue()
    if page is None:
        warnings.append(Notice("the bundle has no index.html, which needs the [web] extra"))
    else:
        data, digest = _with_page(data, page, alone)
    with paths.output(path) as file:
        file.write(data)
    return ShareReport(
        path,
        graph.root,
        len(graph.nodes),
        text,
        totals(graph.total),
        removed,
        digest or None,
        warnings=warnings,
    )


def _with_page(draft: bytes, page: Page, alone: bool) -> tuple[bytes, str]:
    """Draw the page from the bundle itself, so that it can show nothing that was taken out."""
    with tempfile.TemporaryDirectory() as folder:
        with open(path := os.path.join(folder, "bundle.zip"), "wb") as file:
            file.write(draft)
        units = [unit_of(path)]
        html = workspace.ask_of(units, lambda space: page(space, space.named[path]), path).encode()
        if alone:
            return html, ""
        with container.opened(path) as bundle:
            writer = container.Writer(final := io.BytesIO())
            for name in bundle.manifest.files:
                if not name.startswith(container.FILLER):
                    writer.add(name, bundle.read(name))
            writer.add(container.PAGE, html)
            digest = writer.close(bundle.manifest)
    return final.getvalue(), digest
