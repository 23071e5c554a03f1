"""Removing Maestro's own copies of some work. An agent's files are never touched."""

import contextlib
import glob
import os

from msgspec import Struct

from maestro import clock, paths, sources
from maestro.breadcrumbs import storage
from maestro.errors import TargetError
from maestro.graph.catalog import short_id
from maestro.graph.workspace import Workspace
from maestro.index import database, text
from maestro.index.removal import remove_units
from maestro.model import Notice, Report
from maestro.sources.bundle import archive_folder


class Forgotten(Struct):
    """A task, or a part of one, that goes."""

    id: str
    label: str
    last_active: str | None


class ForgetReport(Report):
    """What goes, or with ``removed`` what went.

    ``files`` are archives and breadcrumbs. ``logs`` are agents' own, which stay and are read again.
    """

    sessions: list[Forgotten]
    files: list[str]
    index_entries: list[str]
    logs: list[str]
    removed: bool = False


def plan(space: Workspace, target: str | None, before: int) -> ForgetReport:
    """Work out what would go: a target with all below it, or the tasks that ended before a time.

    Raises:
        TargetError: The target is only a part of an archived task.
    """
    catalog = space.catalog
    if target is None:
        tops = [task for task in catalog.members if 0 < catalog.last_active(task) < before]
    else:
        tops = [space.resolve(target)]
    ids = set(tops)
    for id_, edge in catalog.callers.items():  # parents come before their children
        if edge.start in ids:
            ids.add(id_)
    rows = [
        Forgotten(id_, catalog.label(id_), clock.iso(catalog.last_active(catalog.task_of[id_])))
        for id_ in tops
    ]
    report = ForgetReport(rows, [], [], [], warnings=list(space.problems))
    for file in sorted({file for id_ in ids for file in catalog.files.get(id_, ())}):
        outline, unit = catalog.outlines[file], space.units.get(file)
        real = [node for node in outline.nodes if not node.absent]
        held = {node.id for node in real if not node.secondhand} or {node.id for node in real}
        if held.isdisjoint(ids):
            continue
        if (
            not held <= ids
            and sources.traits(outline.source).is_archive
            and outline.nodes[0].id not in ids
        ):
            whole = short_id(outline.nodes[0].id)
            if target is not None and unit:
                raise TargetError(f"{target} is archived as a part of task {whole}: forget that")
        elif held <= ids or sources.traits(outline.source).is_archive:
            report.index_entries.append(outline.path)
            if unit and sources.traits(unit.source).is_ours:
                report.files.append(unit.path)
            elif unit:
                report.logs.append(outline.path)
        else:
            report.warnings.append(
                Notice("it holds other sessions too, so it stays in the index", outline.path)
            )
    forks = (e for edges in catalog.edges.values() for e in edges if e.until and e.end in ids)
    for fork in sorted({edge.start for edge in forks} - ids):
        said = f"session {short_id(fork)} is a fork, and keeps its copy of this: forget it too"
        report.warnings.append(Notice(said))
    for aside in glob.glob(glob.escape(paths.home("index.db")) + ".damaged-*") if tops else ():
        report.warnings.append(Notice("this damaged index may hold prompts too: delete it", aside))
    return report


def carry_out(space: Workspace, report: ForgetReport) -> ForgetReport:
    """Remove what a plan lists, and the text index, which the next search builds again."""
    for path in report.files:
        _remove(path)
    wanted = set(report.index_entries)
    files = [file for file, one in space.catalog.outlines.items() if one.path in wanted]
    database.remove(text.path())
    if not remove_units(space.index, files):
        said = "another command has the index open, so its journal is cleared only when that ends"
        report.warnings.append(Notice(said, space.index.path))
    report.removed = True
    return report


def _remove(path: str) -> None:
    """Remove an archive, a session file or a folder's breadcrumbs, and the folders left empty."""
    is_folder = os.path.isdir(path)
    for file in (
        [f"{path}/{name}" for name in storage.breadcrumb_names(path)] if is_folder else [path]
    ):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(file)
    if not paths.is_within(path, archive_folder()):
        with contextlib.suppress(OSError):
            for folder in list(paths.ancestors(path))[:3] if is_folder else [os.path.dirname(path)]:
                os.rmdir(folder)
