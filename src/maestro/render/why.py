"""``why``, for a terminal."""

import os
from collections.abc import Iterator
from itertools import groupby

from msgspec import structs

from maestro.graph.totals import Totals
from maestro.render import figures
from maestro.render.figures import plural, when
from maestro.render.sessions import summary
from maestro.render.steps import step_command
from maestro.render.terminal import clean, columns, fit, pad, paint, tilde, width, wrap
from maestro.reports.why import WhyLine, WhyReport

_CONFIDENCE = {"exact": "green", "likely": "yellow", "none": "dim"}


def _code(line: WhyLine, room: int) -> str:
    text = clean(line.text[:1000]).expandtabs(4).rstrip()
    indent = min(len(text) - len(text.lstrip()), room // 2)
    return " " * indent + (
        text.lstrip() if indent + width(text.lstrip()) <= room else fit(text, room - indent)
    )


def _story(line: WhyLine, indent: str) -> Iterator[str]:
    for depth, (asker, prompt) in enumerate(zip(line.chain, line.prompts, strict=True)):
        who = "Request" if not depth else f"Delegated to {asker.agent or 'an agent'}"
        spent = summary(line.request_totals) if line.request_totals and not depth else ""
        about = (who, asker.time and when(asker.time), spent)
        yield from wrap(" · ".join(filter(None, about)), indent, "dim")
        yield from wrap(fit(prompt, 400), indent + "  ", "" if depth else "bold")
    yield from wrap(
        " · ".join(filter(None, ("Edit", when(line.time), line.source, line.model))), indent, "dim"
    )
    yield step_command(line.session or "", line.step, indent + "  ")


def why_lines(report: WhyReport) -> Iterator[str]:
    """Draw some lines, each run of them with its whole story."""
    digits = len(str(report.lines[-1].line)) if report.lines else 1
    runs = groupby(report.lines, lambda line: (line.step, line.confidence))
    for number, (_, run) in enumerate(runs):
        lines = list(run)
        first, span = lines[0], f"{lines[0].line}" + f"-{lines[-1].line}" * (len(lines) > 1)
        yield from [""] * bool(number)
        name = fit(os.path.basename(report.path), 50)
        yield f"{paint(f'{name}:{span}', 'cyan')} {paint(first.confidence, _CONFIDENCE[first.confidence])}"
        for line in lines:
            yield paint(f"  {line.line:>{digits}} │ ", "dim") + _code(line, columns() - digits - 5)
        yield ""
        if first.confidence == "none":
            yield from wrap("No recorded edit wrote this: a person did, or a command.", "  ")
        else:
            yield from _story(first, "  ")
    yield from _price_note(report)


def why_file(report: WhyReport) -> Iterator[str]:
    """Draw a whole file with a number beside each line, then the requests by number."""
    stories: dict[object, tuple[int, WhyLine]] = {}
    digits = len(str(len(report.lines)))
    yield paint(fit(tilde(report.path), columns(), keep_end=True), "cyan")
    for line in report.lines:
        lead = ""
        if line.confidence != "none":
            key = line.session, *((asker.session, asker.time) for asker in line.chain)
            number = stories.setdefault(key, (len(stories) + 1, line))[0]
            lead = f"[{number}]{'?' if line.confidence == 'likely' else ' '}{when(line.time, form='%b %d %H:%M')}"
        margin = paint(pad(lead, 17, right=True), _CONFIDENCE[line.confidence])
        yield f"{margin} {paint(f'{line.line:>{digits}} │', 'dim')} {_code(line, columns() - digits - 21)}".rstrip()
    for number, line in stories.values():
        yield from ("", paint(f"[{number}]", "green"), *_story(line, "  "))
    exact, likely = (sum(one.confidence == c for one in report.lines) for c in ("exact", "likely"))
    yield ""
    rest = f"{len(report.lines) - exact - likely} by no recorded edit"
    yield f"{plural(len(report.lines), 'line')}: {exact} exact, {likely} likely (?), {rest}"
    yield from _price_note(report)


def _price_note(report: WhyReport) -> list[str]:
    spent = {
        (line.chain[0].session, line.chain[0].time): line.request_totals
        for line in report.lines
        if line.request_totals
    }
    columns_ = zip(*map(structs.astuple, spent.values()), strict=True)
    whole = [sum(figure or 0 for figure in column) for column in columns_]
    return figures.note_lines(Totals(*whole)) if whole else []
