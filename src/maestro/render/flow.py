"""The graph as numbered nodes and arrows, as DOT, as Mermaid and as a picture.

All of them show the same nodes, and their arrows point the way that the data flows.
"""

import html
import os
import re
import shutil
import subprocess
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from maestro.errors import MaestroError, MissingExtraError, UsageError
from maestro.render import figures
from maestro.render.terminal import Cell, fit, paint, table
from maestro.render.tree import kind_of
from maestro.reports.prov import ProvNode, ProvReport, tree, visible_edges

MAX_PLOTTED = 1000
_HEAT = ("#fffaf2", "#ffedd0", "#fed7a3", "#fdb873", "#f9964b")
_LINES = {"import": "dashed", "log": "dotted"}


class Box(NamedTuple):
    """A visible node. ``share`` is its own part of the whole cost, or of the tokens."""

    number: int
    kind: str
    node: ProvNode
    share: float
    heat: str


class Arrow(NamedTuple):
    """A link from producer to consumer, or from a job to its log."""

    start: int
    end: int
    kind: str


def layout(report: ProvReport) -> tuple[list[Box], list[Arrow]]:
    """Number the visible nodes in the tree's order, and turn their links into arrows."""
    branches, priced = list(tree(report)), not report.totals.unpriced_calls
    weights = [
        (b.node.component.cost_usd or 0) if priced else b.node.component.total for b in branches
    ]
    whole, most = sum(weights) or 1, max(weights) or 1
    boxes = [
        Box(
            n,
            kind_of(b.node, bool(b.edge and b.edge.kind == "call")),
            b.node,
            w / whole,
            _HEAT[round(w / most * 4)],
        )
        for n, (b, w) in enumerate(zip(branches, weights, strict=True), 1)
    ]
    numbers = {box.node.id: box.number for box in boxes}
    arrows = [
        Arrow(*(numbers[e.start], numbers[e.end])[:: 1 if e.kind == "log" else -1], e.kind)  # type: ignore[call-arg,arg-type]
        for edges in visible_edges(report).values()
        for e in edges
    ]
    return boxes, sorted(arrows, key=lambda arrow: (arrow.end, arrow.start))


def text(report: ProvReport, component: bool = False) -> Iterator[str]:
    """Draw numbered nodes, then typed arrows."""
    boxes, arrows = layout(report)
    digits = len(str(len(boxes)))

    def row(box: Box) -> list[Cell]:
        totals = box.node.component if component else box.node.aggregate
        cells = (
            box.kind,
            "(missing) " * (box.node.status == "missing") + box.node.label,
            figures.tokens(totals),
            figures.cost(totals),
        )
        return [Cell("", lead=paint(f"[{box.number:>{digits}}]", "cyan")), *map(Cell, cells)]

    yield from table(("", "KIND", "NODE", ">TOKENS", ">COST"), map(row, boxes), flexible=2)
    yield from [""] * bool(arrows)
    yield from (f"[{a.start:>{digits}}] --{a.kind:-<10}--> [{a.end:>{digits}}]" for a in arrows)
    yield from figures.footnotes(report.totals)


def _figures(box: Box) -> tuple[str, str]:
    """Return a node's headline figure, and the small print."""
    whole, own = box.node.aggregate, box.node.component
    priced = whole.cost_usd is not None and whole.calls > 0
    tokens = f"{figures.tokens(whole)} tokens"
    small = [tokens if priced else figures.plural(whole.calls, "call")]
    if own.calls != whole.calls and own.calls:
        small.append(f"own {figures.cost(own) if priced else figures.tokens(own)}")
    return figures.cost(whole) if priced else tokens, " · ".join(small)


def _escape(words: str) -> str:
    return html.escape(words).replace("\\", "\\\\").replace("\ufffe", "").replace("\uffff", "")


def _font(words: str, size: int, colour: str = "#1f2430", bold: bool = False) -> str:
    lines = "<BR/>".join(map(_escape, words.split("\n"))) or " "
    return (
        f'<FONT POINT-SIZE="{size}" COLOR="{colour}">{f"<B>{lines}</B>" if bold else lines}</FONT>'
    )


def dot(report: ProvReport) -> str:
    """Write the graph for Graphviz."""
    boxes, arrows = layout(report)
    measure = "tokens" if report.totals.unpriced_calls else "cost"
    caption = " ".join(figures.notes(report.totals)[::-1])
    key = f"Figures take in all that is behind a node. The darker it is, the more {measure} it has of its own."
    small_print = "\n".join(textwrap.wrap(key, 110) + textwrap.wrap(caption, 110))
    lines = [
        "digraph maestro {",
        '  graph [rankdir=LR, pad=0.3, nodesep=0.25, ranksep=0.45, fontname="Helvetica", bgcolor=white];',
        f"  label=<{_font(chr(10) + small_print, 10, '#6b7280')}>;",
        '  node [shape=box, style="rounded,filled", color="#c9ccd4", margin="0.16,0.08", fontname="Helvetica"];',
        '  edge [color="#8b91a0", fontcolor="#7b8190", fontsize=10, fontname="Helvetica", arrowsize=0.7];',
    ]
    for box in boxes:
        headline, small = _figures(box)
        failed = box.node.aggregate.tool_failures
        rows = [
            _font(box.kind.upper(), 8, "#5b6170"),
            _font("\n".join(textwrap.wrap(fit(box.node.label, 56), 30)), 12),
            _font(headline, 17, bold=True),
            _font(small, 9, "#4b5160")
            + (_font(f"  {failed} failed", 9, "#b91c1c", True) if failed else ""),
        ]
        cells = "".join(f"<TR><TD>{row}</TD></TR>" for row in rows)
        root = ', color="#1f2430", penwidth=1.6' * (box.number == 1)
        label = f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="1">{cells}</TABLE>>'
        lines.append(
            f'  n{box.number} [id="n{box.number}", fillcolor="{box.heat}"{root}, label={label}];'
        )
    for arrow in arrows:
        style = f'label=" {arrow.kind} ", style={_LINES.get(arrow.kind, "solid")}'
        lines.append(f"  n{arrow.start} -> n{arrow.end} [{style}];")
    return "\n".join([*lines, "}\n"])


def mermaid(report: ProvReport) -> Iterator[str]:
    """Write the graph for Mermaid. Every character that could be markup is an entity."""

    def safe(words: str) -> str:
        return re.sub(r"[^\w .,/·≥…-]|_", lambda match: f"#{ord(match[0])};", words)

    boxes, arrows = layout(report)
    yield "flowchart LR"
    for box in boxes:
        headline, small = map(safe, _figures(box))
        yield f'  n{box.number}["{box.kind} {safe(fit(box.node.label, 48))}<br/><b>{headline}</b><br/>{small}"]'
    for arrow in arrows:
        yield f"  n{arrow.start} {'-.->' if arrow.kind in _LINES else '-->'}|{arrow.kind}| n{arrow.end}"
    yield from (f"  style n{box.number} fill:{box.heat},color:#1f2430" for box in boxes)


def picture(report: ProvReport, path: str) -> bytes:
    """Draw the graph in the format that a file's suffix names.

    Raises:
        UsageError: The suffix is none of .svg, .png and .pdf.
        MaestroError: The graph is too large, or Graphviz is missing or fails.
    """
    form = os.path.splitext(path)[1][1:].lower()
    if form not in ("svg", "png", "pdf"):
        raise UsageError(f"cannot tell the format of {path}: end it in .svg, .png or .pdf")
    if (size := sum(not node.hidden for node in report.nodes)) > MAX_PLOTTED:
        raise MaestroError(
            f"{size:,} nodes are too many to plot (the limit is {MAX_PLOTTED:,}): use --dot"
        )
    options = ["-Gdpi=160", "-Gsize=50,50"] * (form == "png")
    if program := shutil.which("dot"):
        source = dot(report).encode()
        done = subprocess.run(
            [program, f"-T{form}", *options], input=source, capture_output=True, check=False
        )
        if done.returncode:
            raise MaestroError(f"Graphviz failed: {done.stderr.decode(errors='replace')[:200]}")
        return done.stdout
    try:
        import pygraphviz
    except ImportError:
        raise MissingExtraError("without Graphviz's dot, --plot", "plot") from None
    return bytes(
        pygraphviz.AGraph(string=dot(report)).draw(format=form, prog="dot", args=" ".join(options))
    )
