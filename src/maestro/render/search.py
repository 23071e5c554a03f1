"""``search``, for a terminal."""

from collections.abc import Iterator
from datetime import tzinfo

from maestro.render.figures import plural, when
from maestro.render.steps import step_command
from maestro.render.terminal import clean, columns, fit, paint, width
from maestro.reports.search import Hit, SearchReport


def search(report: SearchReport, zone: tzinfo | None = None) -> Iterator[str]:
    """Draw the hits with their words marked."""
    for hit in report.hits:
        lead = f"{when(hit.time, zone)} {hit.kind:<7} "
        yield paint(lead, "dim") + paint(fit(hit.label, columns() - len(lead)), "cyan")
        yield from (
            "  " + _marked(hit, columns() - 2),
            step_command(hit.session, hit.step, "  "),
            "",
        )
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
