"""The analyst's answers and ``info``, for a terminal."""

import os
from collections.abc import Iterator

from maestro.graph.catalog import short_id
from maestro.render import figures
from maestro.render.figures import plural
from maestro.render.sessions import summary
from maestro.render.terminal import Cell, columns, fit, paint, table, tilde, wrap
from maestro.reports import analyst


def _file(path: str) -> str:
    return paint(fit(tilde(path), columns(), keep_end=True), "cyan")


def message_index(report: analyst.MessageIndex) -> Iterator[str]:
    """Draw each file's messages."""
    file = None
    for message in report.messages:
        path, _, index = message.id.rpartition("#")
        if file != (file := path):
            yield _file(path)
        lead = f"{'#' + index:>5} {message.lineage_id[:8]} {fit(message.role, 20):<20} "
        yield paint(lead, "dim") + fit(message.fingerprint, columns() - len(lead))


def message_content(report: analyst.MessageContent) -> Iterator[str]:
    """Draw messages in full."""
    for message in report.messages:
        yield from (_file(f"{message.id} ({message.role})"), *wrap(message.content), "")


def chat_overview(report: analyst.ChatOverview) -> Iterator[str]:
    """Draw the chats, the jobs, and the root's tokens against all."""
    yield paint("Chats", "bold")
    for chat in report.chats:
        yield _file(chat.file)
        roles = ", ".join(f"{number} {role}" for role, number in chat.roles.items())
        yield from wrap(f"{plural(chat.messages, 'message')}: {roles}".removesuffix(": "), "  ")
        yield from (f"  job {fit(job, columns() - 6)}" for job in chat.jobs)
    if report.jobs:
        yield from ("", paint("Jobs", "bold"))
    for job in report.jobs:
        yield _file(job.path or job.id)
        status = job.status or "status unknown" if job.found else "not found"
        counts = f"logs {len(job.logs)}, dependencies {len(job.dependencies)}"
        yield from wrap(f"workflow {job.workflow}, task {job.task}, {status}, {counts}", "  ")
    yield from ("", paint("Tokens", "bold"))
    rows = (
        [
            name,
            *(f"{n:,}" for n in (t.calls, t.total - t.output, t.output, t.total)),
            figures.cost(t),
        ]
        for name, t in (("Root alone", report.root_totals), ("Everything traced", report.totals))
    )
    yield from table(("", ">CALLS", ">PROMPT", ">COMPLETION", ">TOTAL", ">COST"), rows)
    yield f"{plural(report.trace_records, 'trace record')}, {plural(len(report.edges), 'link')}"
    yield from figures.footnotes(report.totals)


def _calls(calls: list[analyst.PairedCall]) -> Iterator[str]:
    def row(call: analyst.PairedCall) -> list[Cell]:
        ended = {
            True: "ok",
            None: "no output",
            False: f"exit {call.exit_status}" if call.exit_status else "failed",
        }
        about = " → ".join(
            filter(None, (fit(call.about, 24) if call.exception else call.about, call.exception))
        )
        where = f"{fit(short_id(call.node), 12)}#{call.position}"
        outcome = Cell(ended[call.success], "red" * (call.success is False))
        return [Cell(where, "dim"), Cell(fit(call.tool, 18)), outcome, Cell(about)]

    return table(("WHERE", "TOOL", "OUTCOME", "ABOUT"), map(row, calls), flexible=3)


def chat_tool_calls(report: analyst.ChatToolCalls) -> Iterator[str]:
    """Draw each tool call, then the counts by tool."""
    if not report.calls:
        yield "No tool calls."
        return
    counts = ([name, f"{n.calls:,}", f"{n.failures:,}"] for name, n in report.by_tool.items())
    yield from (*_calls(report.calls), "", *table(("TOOL", ">CALLS", ">FAILED"), counts))


def chat_tokens(report: analyst.ChatTokens) -> Iterator[str]:
    """Draw tokens by file."""
    named = [*((tilde(row.file), row.totals) for row in report.files), ("Total", report.totals)]
    rows = (
        [name, f"{t.calls:,}", f"{t.total - t.output:,}", f"{t.output:,}", figures.cost(t)]
        for name, t in named
    )
    yield from table(("FILE", ">CALLS", ">PROMPT", ">COMPLETION", ">COST"), rows, paths=True)
    yield from ("", *wrap(report.method, style="dim"), *figures.footnotes(report.totals))


def chat_agents(report: analyst.ChatAgents) -> Iterator[str]:
    """Draw each delegation."""
    rows = [
        [
            fit(short_id(one.source), 12),
            ": ".join(filter(None, (one.agent, one.task))),
            one.outcome,
            "no record"
            if one.totals is None
            else "shared " * one.shared + figures.tokens(one.totals),
            "" if one.totals is None else figures.cost(one.totals),
        ]
        for one in report.delegations
    ]
    heads = ("FROM", "ASKED", "OUTCOME", ">TOKENS", ">COST")
    yield from table(heads, rows, flexible=1) if rows else ["No delegations."]


def chat_report(report: analyst.ChatReport) -> Iterator[str]:
    """Draw a target at a glance."""
    sizes = {
        "chat": report.chats,
        "job": len(report.jobs),
        "message": report.messages,
        "trace record": report.trace_records,
    }
    yield _file(report.root if os.sep in report.root else short_id(report.root))
    yield ", ".join(plural(number, noun) for noun, number in sizes.items())
    yield summary(report.totals)
    for title, calls in (("First tool calls", report.tool_calls), ("Failures", report.failures)):
        yield from ("", paint(title, "bold"), *_calls(calls)) if calls else ()
    yield from figures.footnotes(report.totals)
