"""Opening the index, keeping it up to date, and finding what a target names."""

import os
import sqlite3
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from maestro import paths, sources
from maestro.errors import MaestroError, TargetError
from maestro.index import database, reading
from maestro.index.reading import Index, Store
from maestro.index.update import Progress, Sync
from maestro.model import Facts, Notice
from maestro.sources.api import Unit

if TYPE_CHECKING:
    from maestro.graph.catalog import Catalog
    from maestro.graph.task_graph import Graph

T = TypeVar("T")
LATEST = "latest"


class Workspace:
    """An up-to-date body of recorded work to ask questions of.

    Attributes:
        store: The index or team database.
        problems: Warnings that arose while it was brought up to date.
        named: The node that the target's path stands for, if the target is a path.
        parallel: Whether a question that reads many logs may start other processes.
        progress: Told how far such a question has come.
    """

    def __init__(
        self,
        store_: Store,
        problems: Iterable[Notice] = (),
        parallel: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.store, self.problems = store_, list(problems)
        self.parallel, self.progress = parallel, progress
        self.named: dict[str, str] = {}

    @property
    def index(self) -> Index:
        """Return the local index, for questions that need the logs themselves."""
        assert isinstance(self.store, Index)
        return self.store

    @cached_property
    def catalog(self) -> "Catalog":
        """Return all nodes and edges."""
        from maestro.graph.catalog import Catalog

        return Catalog(self.store.outlines())

    @cached_property
    def units(self) -> dict[int, Unit]:
        """Return the files that can still be read."""
        return self.index.units()

    def is_empty(self) -> bool:
        """Tell whether this machine has never had anything to read."""
        return isinstance(self.store, Index) and not self.store.revisions()

    def warnings(self) -> list[Notice]:
        """Return the warnings that concern all work."""
        return [*self.problems, *self.store.notices()]

    def resolve(self, target: str | None, among: Callable[[str], bool] | None = None) -> str:
        """Return the id of the node that a target names.

        Args:
            target: An id or its start, a path, or ``latest``, which None means too.
            among: Which tasks ``latest`` may stand for.

        Raises:
            TargetError: It names nothing, or more than one thing.
        """
        catalog = self.catalog
        if target in self.named:
            return self.named[target]
        if target is not None and target != LATEST:
            if "://" in target:  # and is not repeated, since it may hold a password
                raise TargetError("a URL is no target: a database's goes after --db")
            try:
                return catalog.find(target)
            except TargetError:
                if os.path.isdir(target):
                    raise TargetError(f"{target} is a folder: name a log in it") from None
                raise
        tasks = [
            task
            for task, members in catalog.members.items()
            if not all(node.absent for node in members) and (among is None or among(task))
        ]
        if not tasks:
            raise TargetError(nothing_found())

        def recency(task: str) -> tuple[bool, int, str]:
            asked = any(
                n.request or n.records or n.kind != "session" for n in catalog.members[task]
            )
            return asked, catalog.last_active(task), task

        return max(tasks, key=recency)

    def graph(self, target: str | None) -> "Graph":
        """Return the graph behind a target."""
        from maestro.graph.task_graph import Graph

        return Graph(self.store, self.catalog, self.resolve(target))

    def name(self, target: str, unit: Unit) -> None:
        """Make a target stand for the first node of a file."""
        outline = self.index.outline(unit.address)
        # A bundle's first node is its root, even if that is only a stand-in.
        nodes = [node for node in outline.nodes if not node.absent] if outline else []
        nodes = outline.nodes[:1] if outline and sources.traits(unit.source).is_archive else nodes
        if not nodes:
            why = "; ".join(
                [*(n.message for n in self.problems), *(outline.notices if outline else ())]
            )
            raise TargetError(f"{target} holds no session" + (f": {why}" if why else ""))
        stem = os.path.basename(unit.path).partition(".")[0]
        self.named[target] = next((node.id for node in nodes if node.id == stem), nodes[0].id)


def nothing_found() -> str:
    """Say where logs were looked for, and what to do."""
    usual_folders: dict[str, str] = {}
    for source, root in sources.places():
        if not sources.traits(source).is_archive:
            usual_folders.setdefault(source, root.replace(os.path.expanduser("~"), "~", 1))
    return (
        f"no agent logs or breadcrumbs were found in {', '.join(usual_folders.values())}. "
        "Run an agent, see with maestro doctor where they are looked for, or try maestro demo"
    )


def ask(
    question: Callable[[Workspace], T],
    target: str | None = None,
    *,
    parallel: bool = False,
    progress: Progress | None = None,
) -> T:
    """Answer a question of the work that a target lies in.

    A path outside the places that are indexed is read into an index that is thrown away, so that
    looking at somebody's bundle or log leaves the user's own figures alone.

    Args:
        question: Given the workspace. It runs a second time if the index proves damaged.
        target: What the question will be about, if about one thing.
        parallel: Whether a large scan may start other processes.
        progress: Told how far a scan has come.
    """
    named = sources.identify(target) if target and target != LATEST else []
    problems: list[Notice] = []
    # Scout-AI's files say themselves what lies behind them, and a bundle is whole.
    apart = bool(named) and sources.traits(named[0].source).self_contained
    units = [] if apart else list(sources.discover(problems))
    if named and not any(unit.address == named[0].address for unit in units):
        return ask_of(named, question, target, parallel=parallel)

    def answer(space: Workspace) -> T:
        if named and target:
            space.name(target, named[0])
        return question(space)

    return ask_index(units, answer, problems, parallel=parallel, progress=progress)


def ask_of(
    units: list[Unit],
    question: Callable[[Workspace], T],
    target: str | None = None,
    *,
    parallel: bool = False,
) -> T:
    """Answer a question of some units alone; a target stands for the first of them."""
    index = Index(database.MEMORY)
    try:
        sync = Sync(index.db, parallel, remember_prices=False)
        sync.run(units)
        space = Workspace(index, sync.problems)
        if target:
            space.name(target, units[0])
        return question(space)
    finally:
        index.close()


def ask_index(
    units: list[Unit],
    question: Callable[[Workspace], T],
    problems: list[Notice],
    *,
    scope: str = "",
    parallel: bool = False,
    progress: Progress | None = None,
) -> T:
    """Bring the user's index up to date with the units below ``scope``, and answer a question."""

    def attempt(path: str, saved: list[tuple[str, str, Facts]]) -> T:
        index = Index(path)
        try:
            sync = Sync(index.db, parallel, progress)
            if saved:
                sync.restore(saved)
            sync.run(units, scope)
            index.freeze()
            return question(Workspace(index, [*problems, *sync.problems], parallel, progress))
        finally:
            index.close()

    path = paths.home("index.db")
    if not _writable(path):
        problems.append(Notice("the index cannot be written, so all logs were read anew", path))
        return attempt(database.MEMORY, [])
    identity = paths.inode(path)
    try:
        return attempt(path, [])
    except Exception as error:
        if not reading.is_damage(error):
            if isinstance(error, sqlite3.OperationalError):
                raise MaestroError(
                    f"{path}: {error}; free some space or set MAESTRO_HOME"
                ) from None
            raise
    if identity != paths.inode(path):  # another command has replaced it
        return attempt(path, [])
    saved, notice = reading.set_aside(path)
    problems.append(notice)
    return attempt(path, saved)


def _writable(path: str) -> bool:
    try:
        paths.make_private(os.path.dirname(path))
    except OSError:
        return False
    return all(os.access(p, os.W_OK) for p in (os.path.dirname(path), path) if os.path.exists(p))
