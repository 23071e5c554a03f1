"""The templates, and the ways in which text from logs gets into them. All of it stays text."""

import functools
import os
import re
from datetime import tzinfo
from typing import Any

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from maestro import clock, paths
from maestro.graph.catalog import handle, short_id
from maestro.graph.tool_gist import error_of, gist
from maestro.graph.totals import dollars
from maestro.model import as_text
from maestro.render import figures
from maestro.render.terminal import clean
from maestro.reports.timeline import diff_lines
from maestro.web import links

LONGEST = 20_000  # characters of one text that a page shows
_FOLDER = os.path.dirname(__file__)
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable(["link", "image", "autolink", "reference"])
)


def cut(text: str) -> str:
    """Shorten a long text, and say so."""
    more = len(text) - LONGEST
    return f"{text[:LONGEST]}\n… {more:,} more characters" if more > 0 else text


def markdown(text: str) -> Markup:
    """Render Markdown, without its HTML, links and images."""
    html = _MARKDOWN.render(clean(cut(text)))
    return Markup(re.sub(r'<(t[hd]) style="text-align:(\w+)">', r'<\1 class="\2">', html))


def marked(text: str, spans: list[tuple[int, int]]) -> Markup:
    """Highlight some stretches of a text."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    parts = (clean(text[edges[n] : edges[n + 1]]) for n in range(len(edges) - 1))
    return Markup().join(Markup("<mark>%s</mark>") % p if n % 2 else p for n, p in enumerate(parts))


def brief(text: str, most: int = 160) -> str:
    """Put the start of a text on one line."""
    line = " ".join(text[: 4 * most].split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def within(text: str, project: str | None) -> str:
    """Take a project's folder off the paths in a text."""
    folder = re.escape((project or "").rstrip("/\\"))
    return re.sub(rf"(?<![\w/.-]){folder}[/\\](?=[\w.])", "", text) if folder else text


@jinja2.pass_context
def _when(context: Any, moment: str | int | None, form: str = "%Y-%m-%d %H:%M") -> str:
    zone: tzinfo | None = context.get("zone")
    return figures.when(clock.iso(moment) if isinstance(moment, int) else moment, zone, form)


def _finalize(value: Any) -> Any:
    return "" if value is None else clean(value) if type(value) is str else value


@functools.cache
def environment() -> jinja2.Environment:
    """Return the templates, compiled."""
    env = jinja2.Environment(
        loader=jinja2.FileSystemLoader(f"{_FOLDER}/templates"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_finalize,
        undefined=jinja2.StrictUndefined,
    )
    numbers = (
        figures.cost,
        figures.tokens,
        figures.money,
        figures.count,
        figures.plural,
        figures.duration,
    )
    texts = (
        markdown,
        marked,
        brief,
        cut,
        within,
        as_text,
        gist,
        handle,
        short_id,
        diff_lines,
        error_of,
    )
    env.filters.update({f.__name__: f for f in (*numbers, *texts, dollars, figures.notes)})
    env.filters.update(when=_when, name=lambda path: paths.last_part(path or ""))
    env.globals.update(url=links.url, anchor=links.anchor)
    for name in env.list_templates():
        env.get_template(name)
    return env


def render(template: str, **values: Any) -> str:
    """Fill a template."""
    return (
        environment()
        .get_template(template)
        .render({"zone": None, "state": "", "query": {}} | values)
    )


@functools.cache
def asset(name: str) -> str:
    """Return the style sheet or the script."""
    with open(f"{_FOLDER}/static/{name}", encoding="utf-8") as file:
        return file.read()
