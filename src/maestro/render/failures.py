"""``failures``, for a terminal."""

from collections.abc import Iterator

from maestro.render import figures
from maestro.render.figures import plural
from maestro.render.sessions import summary
from maestro.render.steps import step_command
from maestro.render.terminal import columns, fit, paint, width, wrap
from maestro.reports.failures import Failure, FailuresReport

_AGENTS_SHOWN = 3


def failures(report: FailuresReport, limit: int, file: str | None) -> Iterator[str]:
    """Draw the failures, the most expensive first, then the tasks and agents that had them."""
    if not report.failures:
        yield "Nothing went wrong here: no failed tool call, API error or loop."
        return
    for failure in report.failures[: limit or None]:
        yield from (*_failure(failure, file), "")
    if 0 < limit < len(report.failures):
        yield from (
            paint(f"and {len(report.failures) - limit:,} more; --limit 0 shows all", "dim"),
            "",
        )
    kinds = {"loop": "loop", "tool": "failed tool call", "api": "API error"}
    counts = {
        noun: sum(1 if kind == "loop" else one.count for one in report.failures if one.kind == kind)
        for kind, noun in kinds.items()
    }
    found = ", ".join(plural(number, noun) for noun, number in counts.items() if number)
    yield from wrap(f"{found}. Spent on them: {summary(report.totals)}")
    yield from figures.note_lines(report.totals)


def _failure(failure: Failure, file: str | None) -> Iterator[str]:
    spent = figures.cost(failure.totals)
    if failure.totals.cost_usd is None:
        spent = f"{figures.tokens(failure.totals)} tokens"
    kind = {"loop": "loop", "tool": "failed", "api": "API error"}[failure.kind]
    lead = f"{kind} ×{failure.count}"
    about = fit(f"{failure.tool or ''} {failure.example}", columns() - len(lead) - len(spent) - 3)
    gap = " " * (columns() - len(lead) - width(about) - len(spent) - 1)
    yield f"{paint(lead, 'red' if failure.kind == 'loop' else 'yellow')} {about}{gap}{paint(spent, 'bold')}"
    yield from wrap(failure.cause, "  ")
    for agent in failure.agents[:_AGENTS_SHOWN]:
        share = f" ×{agent.count}" * (len(failure.agents) > 1)
        room = (columns() - 8 - len(share)) // min(len(agent.path), 3) - 3
        path = agent.path if len(agent.path) <= 3 else [agent.path[0], "…", agent.path[-1]]
        yield "  in " + paint(" › ".join(fit(label, room) for label in path), "cyan") + share
    if (more := len(failure.agents) - _AGENTS_SHOWN) > 0:
        yield f"  and in {more:,} more"
    yield step_command(failure.agents[0].session, failure.agents[0].step, "  ", file)
