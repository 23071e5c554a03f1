"""Where something was said."""

import contextlib
import heapq
import re
import sqlite3
import unicodedata

from msgspec import Struct

from maestro import clock
from maestro.errors import MaestroError, UsageError
from maestro.graph.catalog import handle
from maestro.graph.filters import Filters
from maestro.graph.workspace import Workspace
from maestro.index import database, reading, text
from maestro.index.text import Passage, TextIndex
from maestro.index.update import Progress
from maestro.model import Notice, Report

RANKED = 10_000  # of more matches than this, the newest are ranked
MAX_QUERY = 2000
_SNIPPET = 240
_WEIGHTS = {"prompt": 1.5, "reply": 1.0, "command": 0.9, "path": 0.8}


class Hit(Struct):
    """A passage that has every term. ``highlights`` are starts and ends within ``snippet``."""

    session: str
    label: str
    task: str
    source: str
    project: str | None
    step: str  # what ``wsession timeline --step`` takes
    time: str | None
    kind: str  # prompt, reply, command or path
    snippet: str
    highlights: list[tuple[int, int]]


class SearchReport(Report):
    """Hits, the best first. ``count`` ignores the limit; with ``more`` there are yet older ones."""

    query: str
    hits: list[Hit]
    count: int
    more: bool


def search(
    space: Workspace,
    query: str,
    filters: Filters,
    limit: int = 20,
    progress: Progress | None = None,
) -> SearchReport:
    """Find the prompts, replies, commands and paths that have all of some words.

    Args:
        space: Where to look.
        query: Any text. Words between double quotes must stand together.
        filters: The period, project and source.
        limit: The most hits to give, or 0 for all.
        progress: Told how far the text index has come, if it must be built.

    Raises:
        UsageError: The query is longer than any passage worth finding.
    """
    if len(query) > MAX_QUERY:
        raise UsageError(f"the query is over {MAX_QUERY:,} characters: search for a part of it")
    query = query.encode(errors="replace").decode().replace("\0", " ")
    file = database.MEMORY if space.index.path == database.MEMORY else text.path()
    try:
        return _search(space, file, query, filters, limit, progress)
    except sqlite3.Error as error:
        if not reading.is_damage(error):
            raise MaestroError(f"{file}: {error}; free some space or set MAESTRO_HOME") from None
    database.remove(file)
    report = _search(space, file, query, filters, limit, progress)
    report.warnings.append(Notice("the text index was damaged, so it was built again", file))
    return report


def _search(
    space: Workspace, file: str, query: str, filters: Filters, limit: int, progress: Progress | None
) -> SearchReport:
    from maestro.reports import passages

    terms = [a.strip() or b for a, b in re.findall(r'(?<!\S)"([^"]*\w[^"]*)"(?!\S)|(\S+)', query)]
    if not terms:
        return SearchReport(query, [], 0, False, warnings=space.problems)
    nodes = None
    if filters.by_node:
        nodes = [id_ for id_, node in space.catalog.nodes.items() if filters.admits(node)]
    with contextlib.closing(TextIndex(file)) as texts:
        warnings = [*space.problems, *passages.refresh(space, texts, progress)]
        texts.db.execute("BEGIN")
        for prefixes in (False, True):
            if found := texts.find(terms, prefixes, filters[:2], nodes, RANKED + 1):
                break
        best = heapq.nlargest(max(10 * limit, 200) if limit else RANKED, found[:RANKED])
        scored = [*zip(best, texts.passages(id_ for _, id_ in best), strict=True)]

    def merit(entry: tuple[tuple[float, int], Passage]) -> tuple[int, float, int]:
        (score, _), passage = entry
        lower = passage.text.lower()
        as_typed = sum(term.lower() in lower for term in terms) + (" ".join(terms).lower() in lower)
        return as_typed, score * _WEIGHTS[passage.kind], passage.time

    pattern = _pattern(terms, prefixes)
    ranked = [
        one for _, one in sorted(scored, key=merit, reverse=True) if one.node in space.catalog.nodes
    ]
    hits = [_hit(space, passage, pattern) for passage in ranked[: limit or None]]
    return SearchReport(
        query, hits, min(len(found), RANKED), len(found) > RANKED, warnings=warnings
    )


def _fold(words: str) -> str:
    """Take the accents off Latin letters, leaving every character in its place."""
    return re.sub(
        "[\u00c0-\u024f\u1e00-\u1eff]", lambda m: unicodedata.normalize("NFD", m[0])[0], words
    )


def _pattern(terms: list[str], prefixes: bool) -> re.Pattern[str]:
    letter, options = f"[^\\W_{text.UNSPACED}]", []
    for term in sorted(terms, key=len, reverse=True):
        if words := re.findall(f"{letter}+|[{text.UNSPACED}]", _fold(term)):
            before = f"(?<!{letter})" * bool(re.match(letter, words[0]))
            after = f"(?!{letter})" * bool(re.match(letter, words[-1]) and not prefixes)
            options.append(before + r"[\W_]{0,20}".join(map(re.escape, words)) + after)
        else:
            options.append(re.escape(term))
    return re.compile("|".join(options), re.IGNORECASE)


def _hit(space: Workspace, passage: Passage, pattern: re.Pattern[str]) -> Hit:
    whole = " ".join(passage.text.split())
    folded = _fold(whole)
    first = pattern.search(folded)
    start = max(first.start() - _SNIPPET // 4, 0) if first and len(whole) > _SNIPPET else 0
    if first and start:
        start = whole.find(" ", start, first.start()) + 1 or start
    end, lead = start + _SNIPPET, "…" * bool(start)
    spans = [match.span() for match in pattern.finditer(folded, start, end)]
    catalog = space.catalog
    node, caller = catalog.nodes[passage.node], catalog.callers.get(passage.node)
    return Hit(
        node.id,
        catalog.label(caller.start if caller and node.hidden else node.id),
        catalog.task_of[node.id],
        node.source,
        node.project or None,
        handle(passage.anchor),
        clock.iso(passage.time),
        passage.kind,
        lead + whole[start:end] + "…" * (end < len(whole)),
        [(a - start + len(lead), b - start + len(lead)) for a, b in spans],
    )
