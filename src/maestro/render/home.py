"""What is running now and the plans' limits, for a terminal."""

from collections.abc import Iterator

from maestro import clock, sources
from maestro.render import figures
from maestro.render.status_line import window
from maestro.render.terminal import Cell, paint, table
from maestro.reports.live.home import Home, Running
from maestro.reports.live.status import LimitRow

_NEARLY_USED = 80  # percent


def present(report: Home) -> Iterator[str]:
    """Draw the running tasks and the limits, where there are any."""
    if report.running:
        yield paint("Running now", "bold")
        heads = ("ID", "SOURCE", "TASK", "NOW", ">CONTEXT", ">COST")
        yield from table(heads, map(_running, report.running), flexible=heads.index("TASK"))
        yield ""
    if report.limits:
        yield paint("Plan limits", "bold")
        yield from table(
            ("AGENT", "WINDOW", ">USED", "RESETS", "AS OF"), map(_limit, report.limits)
        )
        yield ""


def _running(task: Running) -> list[Cell]:
    return [
        Cell(task.short_id, "cyan"),
        Cell(task.source, "dim"),
        Cell(task.label),
        _activity(task),
        Cell(figures.count(task.context_tokens) if task.context_tokens else "-"),
        Cell(figures.cost(task.totals)),
    ]


def _activity(task: Running) -> Cell:
    if task.loop:
        return Cell(f"loop ×{task.loop.repeats}", "red")
    doing = f"in {task.tool[:12]}" if task.tool else f"{_since(task.last_active)} ago"
    return Cell(f"{doing}, {figures.plural(task.agents, 'agent')}" if task.agents else doing)


def _limit(limit: LimitRow) -> list[Cell]:
    left = (clock.parse(limit.resets_at) - clock.now()) / 1000
    if not limit.resets_at:
        resets, style = "-", ""
    elif left <= 0:
        resets, style = "has reset since", "dim"
    else:
        resets = f"in {figures.duration(left)}"
        style = "yellow" if limit.used_percent >= _NEARLY_USED else ""
    return [
        Cell(sources.traits(limit.source).label),
        Cell(window(limit.window_minutes)),
        Cell(f"{limit.used_percent:.0f}%", style),
        Cell(resets),
        Cell(f"{_since(limit.time)} ago"),
    ]


def _since(time: str | None) -> str:
    return figures.duration(max(clock.now() - clock.parse(time), 0) / 1000)
