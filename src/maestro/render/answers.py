"""``why``, ``failures`` and ``search``, for a terminal."""

import os
import shlex
from collections.abc import Iterator
from datetime import tzinfo
from itertools import groupby

from msgspec import structs

from maestro.graph.catalog import short_id
from maestro.graph.totals import Totals
from maestro.render import figures
from maestro.render.figures import plural, when
from maestro.render.sessions import summary
from maestro.render.terminal import clean, columns, fit, one_line, pad, paint, tilde, width, wrap
from maestro.reports.failures import Failure, FailuresReport
from maestro.reports.search import Hit, SearchReport
from maestro.reports.why import WhyLine, WhyReport

_CONFIDENCE = {"exact": "green", "likely": "yellow", "none": "dim"}
_AGENTS_SHOWN = 3


def _go(session: str, step: str | None, indent: str, file: str | None = None) -> str:
    """Give the command that shows a step, which may lie in a file that is not indexed."""
    name = file or (session if "/" in session else short_id(session))
    words = [
        "maestro ws timeline",
        shlex.quote(one_line(name)),
        *["--include-children"] * bool(file),
    ]
    return indent + paint(f"{' '.join(words)} --step {step}", "dim")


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
    yield _go(line.session or "", line.step, indent + "  ")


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
    yield _go(failure.agents[0].session, failure.agents[0].step, "  ", file)


def search(report: SearchReport, zone: tzinfo | None = None) -> Iterator[str]:
    """Draw the hits with their words marked."""
    for hit in report.hits:
        lead = f"{when(hit.time, zone)} {hit.kind:<7} "
        yield paint(lead, "dim") + paint(fit(hit.label, columns() - len(lead)), "cyan")
        yield from ("  " + _marked(hit, columns() - 2), _go(hit.session, hit.step, "  "), "")
    some = f"The best {len(report.hits)} of " * (len(report.hits) < report.count)
    yield (
        f"{some}{'the newest ' * report.more}{plural(report.count, 'hit')}"
        if report.count
        else "No hits."
    )


def _marked(hit: Hit, room: int) -> str:
    """Fit a snippet on a line around its first hit. Without colour, the hits are in «»."""
    first = hit.highlights[0][0] if hit.highlights else 0
    at = max(first - room // 4, 0) if width(hit.snippet) + 2 * len(hit.highlights) > room else 0
    parts = [("…" * bool(at), False)]
    for start, end in hit.highlights:
        parts += (hit.snippet[at:start], False), (hit.snippet[start:end], True)
        at = end
    line = ""
    for words, marked in [*parts, (hit.snippet[at:], False)]:
        plain = marked and paint("x", "yellow") == "x"
        words = f"«{clean(words)}»" if plain else clean(words)
        if width(line) + width(words) >= room:
            space = " " * words.startswith(" ")
            return (
                line
                + space
                + paint(fit(words, max(room - width(line) - len(space), 1)), "yellow" * marked)
            )
        line += paint(words, "yellow" * marked)
    return line
