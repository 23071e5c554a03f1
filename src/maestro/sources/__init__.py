"""One reader per format, each turning a unit into the same facts."""

import os
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any

from maestro import paths
from maestro.model import Facts, Notice
from maestro.sources import locate
from maestro.sources.locate import AGENTS, Unit

if TYPE_CHECKING:
    from maestro.sources.base import LineReader

SOURCES = AGENTS


def places() -> list[tuple[str, str]]:
    """Return each source with each folder in which it is looked for."""
    return [(source, root) for source in AGENTS for root in locate.roots(source)]


def is_indexed(unit: Unit) -> bool:
    """Tell whether a unit is one that ``discover`` finds."""
    roots = locate.roots(unit.source) if unit.source in AGENTS else []
    inside = [root for root in roots if paths.is_within(unit.path, root)]
    return any(found.path == unit.path for r in inside for found in locate.logs(unit.source, r, []))


def discover(problems: list[Notice]) -> Iterator[Unit]:
    """Yield everything there is to read on this machine."""
    for source in AGENTS:
        for root in locate.roots(source):
            yield from locate.logs(source, root, problems)


def line_reader(source: str) -> "type[LineReader[Any, Any]]":
    """Return the reader of a coding agent's logs."""
    module = import_module(f"maestro.sources.{source}")
    reader: type[LineReader[Any, Any]] = getattr(module, f"{source.title()}Reader")
    return reader


def scan(unit: Unit, earlier: Facts | None) -> Facts:
    """Read a unit for the index: figures and links, and no text but redacted prompts and labels.

    Args:
        unit: What to read.
        earlier: What it held last time. Reading goes on from there if it has only grown.

    Raises:
        OSError: The unit cannot be read just now.
    """
    from maestro.sources import base, masking

    if earlier and base.only_grew(unit.path, earlier):
        done = len(earlier.prompts)
        return masking.for_index(line_reader(unit.source)(unit.path, earlier).read(), done)
    facts = masking.for_index(line_reader(unit.source)(unit.path, Facts()).read())
    if earlier:
        _keep_billed(earlier, facts)
    return facts


def _keep_billed(earlier: Facts, facts: Facts) -> None:
    """Keep the calls that a rewritten log no longer shows: they were made all the same."""
    lost = earlier.tools.keys() - facts.tools.keys()
    facts.changes += [change for change in earlier.changes if change.tool in lost]
    gone = [s.node for key, s in earlier.steps.items() if key not in facts.steps]
    facts.steps = earlier.steps | facts.steps
    facts.tools = earlier.tools | facts.tools
    if gone or lost:
        facts.prompts += [p for p in earlier.prompts if p.node not in facts.nodes]
        facts.nodes = earlier.nodes | facts.nodes


def read(unit: Unit, start: tuple[int, int] = (0, 0), stop: int | None = None) -> Facts:
    """Read a unit with all its text, not yet redacted.

    Args:
        unit: What to read.
        start: The mark to begin at, in formats that allow it.
        stop: The position of the last record that is needed.
    """
    return line_reader(unit.source)(
        unit.path, Facts(records=start[0], offset=start[1]), text=True
    ).read(stop)


def identify(path: str) -> list[Unit]:
    """Return the units behind a path that a user named, that file first."""
    from maestro.sources import sniff

    path = os.path.abspath(os.path.expanduser(path))
    source = sniff.agent_of(path) if os.path.isfile(path) else None
    if source is None:
        return []
    stem = os.path.basename(path).partition(".")[0]
    folder = os.path.dirname(path)
    nearby: Iterable[str] = (f"{folder}/{stem}", f"{os.path.dirname(folder)}/subagents/{stem}")
    children = [unit for root in nearby for unit in locate.logs(source, root, [])]
    return [Unit(path, source, paths.stamp(path)), *children]
