"""Sessions and changed files, for a terminal."""

import os
from collections.abc import Iterable, Iterator
from datetime import tzinfo

from maestro.graph.totals import Totals
from maestro.render import figures
from maestro.render.figures import count, plural, when
from maestro.render.terminal import Cell, columns, fit, paint, table, tilde, wrap
from maestro.reports.delivered import SHORT_SHA, TaskCommit
from maestro.reports.files import FilesReport
from maestro.reports.sessions import SessionDetail, SessionList, SessionRow

_NEXT = (
    ("maestro prov [ID]", "who did what in a task, and what each part cost"),
    ("maestro usage --by model", "where the money went"),
    ("maestro why FILE:LINE", "which request led to a line"),
    ("maestro --help", "everything else"),
)
_SHOWN = 15


def _table(sessions: Iterable[SessionRow], zone: tzinfo | None = None) -> Iterator[str]:
    roomy = columns() >= 100
    rows = (
        [
            Cell(s.short_id, "cyan"),
            Cell(when(s.ended, zone, "%b %d %H:%M")),
            Cell(s.source.replace("breadcrumbs", "crumbs"), "dim"),
            *[Cell(fit(os.path.basename(s.project or ""), 16), "dim")] * roomy,
            Cell(s.label, lead=paint(f"{s.status}: ", "yellow") if _is_notable(s) else ""),
            Cell(figures.tokens(s.totals)),
            Cell(figures.cost(s.totals)),
        ]
        for s in sessions
    )
    heads = ("ID", "LAST ACTIVE", "SOURCE", *["PROJECT"] * roomy, "TASK", ">TOKENS", ">COST")
    return table(heads, rows, flexible=3 + roomy)


def _is_notable(session: SessionRow) -> bool:
    return session.status in ("failed", "error", "interrupted", "paused")


def listing(report: SessionList, zone: tzinfo | None = None) -> Iterator[str]:
    """Draw tasks, the latest first."""
    if not report.sessions:
        yield "No sessions on record here."
        return
    yield from _table(report.sessions, zone)
    some = f"The latest {len(report.sessions)} of " * (len(report.sessions) < report.count)
    yield ""
    yield f"{some}{plural(report.count, 'task')}: {summary(report.totals)}"
    yield from figures.note_lines(report.totals)


def summary(totals: Totals) -> str:
    """Put totals in a few words."""
    return (
        f"{plural(totals.calls, 'call')}, {figures.tokens(totals)} tokens, {figures.cost(totals)}"
    )


def next_steps() -> Iterator[str]:
    """Suggest what to try."""
    yield ""
    yield from (f"  {paint(command.ljust(26), 'bold')}{purpose}" for command, purpose in _NEXT)


def detail(report: SessionDetail) -> Iterator[str]:
    """Draw one session."""
    session, whole = report.session, report.aggregate
    yield from wrap(fit(session.label, 300), style="bold")
    split = (whole.input, whole.cache_read, whole.cache_write, whole.output)
    facts = {
        "Id": session.id,
        "Source": " · ".join(filter(None, (session.source, session.type, session.status))),
        "Entity": session.entity,
        "Parent": report.parent,
        "Project": tilde(session.project or ""),
        "Time": f"{when(session.started)} to {when(session.ended)}",
        "Own": summary(report.own),
        "In all": summary(whole),
        "Inherited": summary(report.inherited) if report.inherited.calls else None,
        "Tokens": "{} input, {} cache read, {} cache write, {} output".format(*map(count, split)),
        "Models": "\n".join(f"{name}: {summary(t)}" for name, t in report.models.items()),
        "Tools": ", ".join(f"{name} {number}" for name, number in report.tools.items()),
        "Failed": plural(whole.tool_failures, "tool call") if whole.tool_failures else None,
        "Files": _few([fit(tilde(path), columns() - 11, True) for path in report.files]),
        "Commits": _few([fit(_commit(commit), columns() - 11) for commit in report.commits]),
        "PRs": _few([one.url or f"#{one.number}" for one in report.pull_requests]),
        "Logs": _few([tilde(path) for path in report.logs]),
    }
    for name, value in facts.items():
        for number, line in enumerate(wrap(value, " " * 11) if value else ()):
            yield line if number else paint(name.ljust(11), "dim") + line[11:]
    if report.children:
        yield ""
        yield from _table(report.children)
    yield from figures.footnotes(whole)


def _commit(commit: TaskCommit) -> str:
    doubt = "?" if commit.confidence == "likely" else ""
    return f"{commit.sha[:SHORT_SHA]}{doubt} {commit.subject}"


def _few(lines: list[str]) -> str:
    more = [f"and {len(lines) - _SHOWN} more"] * (len(lines) > _SHOWN)
    return "\n".join(lines[:_SHOWN] + more)


def files(report: FilesReport, zone: tzinfo | None = None) -> Iterator[str]:
    """Draw the changed files."""
    if not report.files:
        yield "No file changes on record here."
        return
    rows = (
        [tilde(f.path), str(f.edits), str(len(f.sessions)), f.operation, when(f.last_changed, zone)]
        for f in report.files
    )
    yield from table(("FILE", ">EDITS", ">TASKS", "LAST", "WHEN"), rows, paths=True)
