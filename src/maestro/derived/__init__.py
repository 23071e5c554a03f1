"""What needs the text of logs, derived once on first need and kept up as they grow.

``table`` lists the derivations, and says how to add one. Warnings go to the workspace's problems.
"""

import contextlib
import os
import sqlite3
from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec import msgpack

from maestro import __version__
from maestro.derived import freshness
from maestro.errors import MaestroError
from maestro.graph.workspace import Workspace
from maestro.index import database, reading, text
from maestro.index.packing import pack, unpack
from maestro.index.text import TextIndex
from maestro.model import Notice

T = TypeVar("T")


def records(
    space: Workspace,
    derivation: str,
    record: type[T],
    *,
    nodes: Iterable[str] | None = None,
    tags: Iterable[str] | None = None,
) -> dict[str, list[T]]:
    """Return one derivation's records, up to date and in order, for each node that has any.

    Args:
        space: The work.
        derivation: Its name in the table.
        record: The type of its records, or one with only their first fields.
        nodes: The ids of the nodes that are wanted. No other log is then read.
        tags: Leave out the stretches in which no record has one of these.

    Raises:
        MaestroError: The tier cannot be written.
    """
    wanted = None if nodes is None else list(nodes)
    tagged = None if tags is None else list(tags)

    def load(texts: TextIndex) -> dict[str, list[T]]:
        found: dict[str, list[T]] = {}
        for node, data in texts.records(derivation, wanted, tagged):
            found.setdefault(node, []).extend(unpack(data, list[record]))  # type: ignore[valid-type]
        if freshness.is_ahead(texts, space):
            return {node: some for node, some in found.items() if node in space.catalog.nodes}
        return found

    return ask(space, load, wanted)


def tags(space: Workspace, derivation: str, start: str = "") -> list[str]:
    """Return every tag that a derivation has given, over all work, or those with some start."""
    return ask(space, lambda texts: texts.tags(derivation, start))


def remembered(
    space: Workspace,
    name: str,
    result: type[T],
    bases: dict[str, str],
    compute: Callable[[list[str]], Iterable[tuple[str, T]]],
    *,
    whole: bool,
) -> dict[str, T]:
    """Return what a report works out of each of some nodes, computing only what is not kept.

    Args:
        space: The work.
        name: Tells this kind of result from any other.
        result: Its type. It is stored, so any text in it must come from derived records.
        bases: For each node, all that its result depends on beside its own records.
        compute: Yields the results of the nodes that it is given.
        whole: The nodes are much of all work, so the whole tier is brought up to date.

    Raises:
        MaestroError: The tier cannot be written.
    """
    if space.index.path == database.MEMORY:
        return dict(compute(list(bases)))
    nodes, decode = None if whole else list(bases), msgpack.Decoder(result).decode

    def load(texts: TextIndex) -> dict[str, T]:
        kept = texts.results(name, nodes)
        return {node: decode(data) for node, basis, data in kept if bases.get(node) == basis}

    found = ask(space, load, nodes)
    fresh = dict(compute([node for node in bases if node not in found]))

    def store(texts: TextIndex) -> None:
        rows = ((node, bases[node], msgpack.encode(value)) for node, value in fresh.items())
        with texts.writing():
            texts.keep_results(name, rows)

    if fresh:
        ask(space, store, [])
    return found | fresh


def last_answer(
    space: Workspace, name: str, basis: bytes, result: type[T], compute: Callable[[], T]
) -> T:
    """Answer a question about many nodes as the last time, if neither they nor its basis changed.

    Args:
        space: The work.
        name: The question. One answer is kept for each.
        basis: A digest of all else that the answer depends on.
        result: The answer's type. All text in it must be redacted.
        compute: Works it out.
    """
    basis += f" {space.index.identity()} {space.index.revision()} {__version__}".encode()

    def load(texts: TextIndex) -> T | None:
        data = texts.answer(name, basis)
        return None if data is None else unpack(data, result)

    def keep(texts: TextIndex) -> None:
        with texts.writing():
            if not freshness.is_ahead(texts, space) and not texts.unfinished():
                texts.keep_answer(name, basis, pack(answer))

    if (kept := ask(space, load)) is not None:
        return kept
    answer = compute()
    ask(space, keep)
    return answer


def ask(space: Workspace, question: Callable[[TextIndex], T], nodes: list[str] | None = None) -> T:
    """Answer a question of the second tier, once that is up to date.

    Args:
        space: The work.
        question: It runs a second time if the tier proves damaged.
        nodes: Bring only these up to date.

    Raises:
        MaestroError: The tier cannot be written.
    """
    file = _file_for(space)
    try:
        return _attempt(space, file, question, nodes)
    except Exception as error:
        if not reading.is_damage(error):
            if isinstance(error, sqlite3.OperationalError):
                remedy = "free some space or set MAESTRO_HOME"
                raise MaestroError(f"{file}: {error}; {remedy}") from None
            raise
    if file != database.MEMORY:
        text.remove(file)
    answer = _attempt(space, file, question, nodes)
    space.problems.append(Notice("the text index was damaged, so it was built again", file))
    return answer


def _file_for(space: Workspace) -> str:
    file = text.path()
    if space.index.path == database.MEMORY:
        return database.MEMORY
    if os.path.exists(file) and not os.access(file, os.W_OK):
        message = "the text index cannot be written, so the logs were read anew"
        space.problems.append(Notice(message, file))
        return database.MEMORY
    return file


def _attempt(
    space: Workspace, file: str, question: Callable[[TextIndex], T], nodes: list[str] | None
) -> T:
    if file == database.MEMORY:
        texts = space.index.texts_in_memory()
        _bring_up_to_date(texts, space, nodes)
        return question(texts)
    with contextlib.closing(TextIndex(file)) as texts:
        _bring_up_to_date(texts, space, nodes)
        texts.freeze()
        return question(texts)


def _bring_up_to_date(texts: TextIndex, space: Workspace, nodes: list[str] | None) -> None:
    if freshness.is_current(texts, space) or _has_derived(texts, space, nodes):
        return
    from maestro.derived import update

    warnings = update.bring_up_to_date(texts, space, nodes)
    space.problems += [one for one in warnings if one not in space.problems]
    space.derived_at.update(dict.fromkeys(nodes or (), space.index.revision()))


def _has_derived(texts: TextIndex, space: Workspace, nodes: list[str] | None) -> bool:
    """Tell whether an earlier question of this workspace has brought some nodes up to date."""
    if not nodes or not freshness.has_settings(texts):  # as in a tier that is new
        return False
    return set(map(space.derived_at.get, nodes)) == {space.index.revision()}
