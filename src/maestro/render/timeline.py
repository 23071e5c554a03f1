"""Breadcrumbs and timelines, for a terminal."""

from collections.abc import Iterator
from typing import Any

from maestro.breadcrumbs.breadcrumb import Breadcrumb
from maestro.graph.catalog import short_id
from maestro.graph.tool_gist import gist
from maestro.model import as_text
from maestro.render import figures
from maestro.render.figures import count, money, plural, when
from maestro.render.terminal import columns, fit, paint, tilde, wrap
from maestro.reports.timeline import Timeline

_RESULT_LINES = 20


def summary(report: Timeline) -> Iterator[str]:
    """Draw a session's totals."""
    whole, brief = report.totals, report.summary
    yield from _title(report)
    yield f"Breadcrumbs  {brief.total_breadcrumbs:,}"
    yield f"Tokens       {whole.input:,} input, {whole.output:,} output"
    if whole.cache_read or whole.cache_write:
        yield f"Cache        {whole.cache_read:,} read, {whole.cache_write:,} written"
    yield f"Cost         {figures.cost(whole)}"
    yield f"Duration     {figures.duration(brief.duration)}"
    yield from figures.footnotes(whole)


def draw(report: Timeline) -> Iterator[str]:
    """Draw breadcrumbs in order, each child's set in under a line that says whose it is."""
    yield from _title(report)
    top = min((crumb.depth_level for crumb in report.breadcrumbs), default=0)
    session, day = report.session, ""
    for number, crumb in enumerate(report.breadcrumbs):
        indent = "│ " * min(crumb.depth_level - top, 6)
        if day != (day := when(crumb.timestamp, form="%Y-%m-%d")):
            yield paint(day, "dim")
        if session != (session := crumb.session_id or ""):
            yield paint(indent, "dim") + _whose(report, crumb, columns() - len(indent))
        lines = _step(crumb, columns() - len(indent))
        if number == report.focus:
            yield from ("", paint("▶ ", "yellow") + next(lines), *_in_full(crumb), "")
        else:
            yield from (paint(indent, "dim") + line for line in lines)
    shown, total = len(report.breadcrumbs), report.summary.total_breadcrumbs
    some = f"{'The first ' * (report.focus is None)}{shown} of " * (shown < total)
    yield ""
    spent = f"{figures.tokens(report.totals)} tokens, {figures.cost(report.totals)}"
    yield f"{some}{plural(total, 'breadcrumb')}: {spent}"
    yield from figures.note_lines(report.totals)


def _title(report: Timeline) -> Iterator[str]:
    name = fit(short_id(report.session), 30)
    yield f"{paint(name, 'cyan')} {paint(fit(report.labels[report.session], columns() - len(name) - 1), 'bold')}"
    yield ""


def _whose(report: Timeline, crumb: Breadcrumb, room: int) -> str:
    id_ = crumb.session_id or ""
    parent = f", child of {short_id(crumb.parent_session_id)}" if crumb.parent_session_id else ""
    name = fit(f"{short_id(id_)}{parent}:", room - 12)
    return f"{paint(name, 'cyan')} {fit(report.labels[id_], room - len(name) - 1)}"


def _step(crumb: Breadcrumb, room: int) -> Iterator[str]:
    tokens = sum(n for name, n in crumb.token_count.items() if name != "cache_write_1h")
    about = [crumb.kind] if crumb.usage == "none" or crumb.kind not in ("note", "call") else []
    if crumb.usage != "none":
        about += [
            crumb.model_used,
            f"{'~' * (crumb.usage == 'estimated')}{count(tokens)} tokens",
            money(crumb.cost),
        ]
    yield paint(fit(f"{when(crumb.timestamp, form='%H:%M:%S')} {' · '.join(about)}", room), "dim")
    lines = [(">", crumb.prompt, "bold"), ("<", crumb.response, "")]
    lines += map(_tool, crumb.tools_called)
    lines += (
        ("±", f"{f['operation']} {fit(tilde(f['path']), room - 12, True)}", "green")
        for f in crumb.files_modified
    )
    for mark, text, style in [*lines, ("✗", crumb.error or "", "red")]:
        if text:
            yield f"  {paint(mark, style)} {paint(fit(text, room - 4), style)}"


def _tool(entry: dict[str, Any]) -> tuple[str, str, str]:
    said = f"{entry['tool']} {gist(entry['args'])}"
    return (
        ("✗", f"{fit(said, 40)}: {entry['error']}", "red")
        if entry["error"]
        else ("·", said, "blue")
    )


def _in_full(crumb: Breadcrumb) -> Iterator[str]:
    yield from wrap(crumb.prompt, "  > ", "bold") if crumb.prompt else ()
    yield from wrap(crumb.response, "  < ") if crumb.response else ()
    for entry in crumb.tools_called:
        yield from wrap(f"{entry['tool']} {gist(entry['args'])}", "  · ", "blue")
        said = wrap(
            as_text(entry["error"] or entry["result"]), "    ", "red" if entry["error"] else "dim"
        )
        yield from said[:_RESULT_LINES]
        yield from ["    … --json has the rest"] * (len(said) > _RESULT_LINES)
    for change in crumb.files_modified:
        yield from wrap(f"{change['operation']} {tilde(change['path'])}", "  ± ", "green")
        for line in (change["diff"] or "").splitlines():
            yield from wrap(line, "    ", {"+": "green", "-": "red"}.get(line[:1], "dim"))
    yield from wrap(crumb.error, "  ✗ ", "red") if crumb.error else ()
