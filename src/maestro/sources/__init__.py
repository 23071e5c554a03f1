"""One reader per format, each turning a unit into the same facts.

Readers are imported when they are needed, so that a command with nothing new to read loads none.
"""

import os
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any

from maestro import paths, store
from maestro.errors import BundleError, TargetError
from maestro.model import Facts, Notice
from maestro.sources import locate, scout_jobs
from maestro.sources.locate import AGENTS, Unit

if TYPE_CHECKING:
    from maestro.sources.base import LineReader


def places() -> list[tuple[str, str]]:
    """Return each source with each folder in which it is looked for."""
    found = [(source, root) for source in AGENTS for root in locate.roots(source)]
    found += [("scout", root) for root in scout_jobs.stores()]
    return found + [("breadcrumbs", root) for root in store.known()] + [("bundle", archive())]


def archive() -> str:
    """Return the folder of the user's archived bundles."""
    return paths.home("archive")


def why_unreadable(error: OSError | BundleError) -> str:
    """Say why a unit cannot be read, without its path."""
    cause = error.strerror if isinstance(error, OSError) else str(error).partition(".zip: ")[2]
    return f"cannot be read: {cause or error}"


def discover(problems: list[Notice]) -> Iterator[Unit]:
    """Yield everything there is to read on this machine."""
    for source, root in places():
        if source in AGENTS:
            yield from locate.logs(source, root, problems)
        elif source == "bundle":
            kept = (entry.path for entry in store.entries(root) if entry.name.endswith(".zip"))
            yield from (Unit(path, source, paths.stamp(path)) for path in kept)
        else:
            yield from scout_jobs.units(root) if source == "scout" else locate.recorded(root)


def _line_reader(source: str) -> "type[LineReader[Any, Any]]":
    module = import_module(f"maestro.sources.{source}")
    reader: type[LineReader[Any, Any]] = getattr(module, f"{source.title()}Reader")
    return reader


def _read_whole(unit: Unit, earlier: Facts | None, text: bool, stop: int | None = None) -> Facts:
    facts: Facts = import_module(f"maestro.sources.{unit.source}").read(
        unit.path, earlier, text, stop
    )
    return facts


def prepare(units: Iterable[Unit]) -> None:
    """Load what scanning some units needs, so that workers forked afterwards need not each do so."""
    for module in {unit.source for unit in units}:
        import_module(f"maestro.sources.{module}")
    import_module("maestro.sources.masking").for_index(Facts())


def scan(unit: Unit, earlier: Facts | None) -> Facts:
    """Read a unit for the index: figures and links, and no text but redacted prompts and labels.

    Args:
        unit: What to read.
        earlier: What it held last time. Reading goes on from there if it has only grown.

    Raises:
        OSError: The unit cannot be read just now.
        BundleError: It is a bundle, and damaged.
    """
    from maestro.sources import base, masking

    done = len(earlier.prompts) if earlier else 0
    if unit.source not in AGENTS:
        facts = unit.facts or _read_whole(unit, earlier, text=False)
    elif earlier and base.only_grew(unit.path, earlier):
        facts = _line_reader(unit.source)(unit.path, earlier).read()
    else:
        facts = _line_reader(unit.source)(unit.path, Facts()).read()
        if earlier:
            _keep_billed(earlier, facts)
    return masking.for_index(facts, done if facts is earlier else 0)


def _keep_billed(earlier: Facts, facts: Facts) -> None:
    """Keep the calls that a rewritten log no longer shows: they were made all the same."""
    lost = earlier.tools.keys() - facts.tools.keys()
    if lost or earlier.steps.keys() - facts.steps.keys():
        facts.changes += [change for change in earlier.changes if change.tool in lost]
        facts.prompts += [prompt for prompt in earlier.prompts if prompt.node not in facts.nodes]
        facts.steps, facts.tools = earlier.steps | facts.steps, earlier.tools | facts.tools
        facts.nodes = earlier.nodes | facts.nodes


def read(unit: Unit, start: tuple[int, int] = (0, 0), stop: int | None = None) -> Facts:
    """Read a unit with all its text, not yet redacted.

    Args:
        unit: What to read.
        start: The mark to begin at, in formats that have marks.
        stop: The position of the last record that is needed.
    """
    if unit.source not in AGENTS:
        return _read_whole(unit, None, True, stop)
    facts = Facts(records=start[0], offset=start[1])
    return _line_reader(unit.source)(unit.path, facts, text=True).read(stop)


def identify(target: str) -> list[Unit]:
    """Return the units behind a path that a user named, its own first; none if it names no work."""
    path = os.path.abspath(os.path.expanduser(target))
    folder = path.removesuffix(f"{os.sep}session.json")
    if os.path.isfile(described := os.path.join(folder, "session.json")):
        return [
            Unit(described, "breadcrumbs", paths.stamp(described)),
            *locate.recorded(os.path.dirname(folder)),
        ]
    from maestro.sources import sniff

    if os.path.isfile(path) and sniff.is_zip(path):
        from maestro.sources import bundle, masking

        facts = masking.for_index(bundle.read(path, None, text=False))
        return [Unit(path, "bundle", paths.stamp(path), facts)]
    if (source := sniff.agent_of(path) if os.path.isfile(path) else None) is None:
        return _scout(target, path)
    folder, stem = os.path.dirname(path), os.path.basename(path).partition(".")[0]
    nearby = (f"{folder}/{stem}", f"{os.path.dirname(folder)}/subagents/{stem}")
    children = [unit for root in nearby for unit in locate.logs(source, root, [])]
    return [Unit(path, source, paths.stamp(path)), *children]


def _scout(target: str, path: str) -> list[Unit]:
    from maestro.sources import sniff

    job = path.removesuffix(".info").removesuffix(".files")
    if not (scout_jobs.exists(job) and scout_jobs.is_job(job)):
        jobs = scout_jobs.find_job(target, scout_jobs.stores()) if target.count("/") == 2 else []
        job = next((one for one in jobs if scout_jobs.is_job(one)), "")
    chat = job or scout_jobs.find_chat(target, os.getcwd())
    if not chat:
        return []
    if not job and not sniff.is_chat(chat):
        raise TargetError(f"{target} is not a log, chat, job or bundle that Maestro can read")
    from maestro.sources import scout

    return scout.behind(chat)
