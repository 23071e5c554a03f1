"""Keeping each task as a bundle of its own, so that it outlives its logs."""

import hashlib
import os
import re

from maestro import paths
from maestro.errors import BundleError
from maestro.graph.catalog import short_id
from maestro.graph.filters import Filters
from maestro.graph.messages import Corpus
from maestro.graph.workspace import Workspace
from maestro.index.update import Progress
from maestro.keep.bundling import Packer
from maestro.model import Notice, Report
from maestro.reports.archived import is_archived, live_stamps
from maestro.sources.bundle import archive_folder


class ArchiveReport(Report):
    """The tasks that were written, and the number that were there already."""

    folder: str
    archived: list[str]
    unchanged: int
    bytes: int


def archive(
    space: Workspace, target: str | None, filters: Filters, progress: Progress | None = None
) -> ArchiveReport:
    """Archive a target's task, or every task that passes the filters, unless that is done."""
    catalog = space.catalog
    tasks = [
        task
        for task in ([catalog.task_of[space.resolve(target)]] if target else catalog.members)
        if any(not node.absent and filters.admits(node) for node in catalog.members[task])
        and filters.covers(catalog.last_active(task))
    ]
    due = [task for task in tasks if not is_archived(space, task)]
    report = ArchiveReport(
        archive_folder(), [], len(tasks) - len(due), 0, warnings=[*space.problems]
    )
    for number, task in enumerate(due, 1):
        paths.make_private(report.folder)
        try:
            report.bytes += os.path.getsize(_write(space, task, report.warnings))
            report.archived.append(task)
        except BundleError as error:
            report.warnings.append(Notice(f"task {short_id(task)} was not archived: {error}"))
        if progress:
            progress(number, len(due))
    return report


def _write(space: Workspace, task: str, warnings: list[Notice]) -> str:
    name = re.sub(r"[^\w-]", "_", short_id(task), flags=re.ASCII)[:40]
    path = f"{archive_folder()}{os.sep}{name}-{hashlib.sha256(task.encode()).hexdigest()[:16]}.zip"
    corpus, catalog = Corpus(space, task), space.catalog
    with paths.replacing(path) as file:
        packer = Packer(corpus, file)
        ids = [node.id for node in catalog.members[task]]
        for id_ in ids:
            packer.node(id_, [*catalog.edges.get(id_, ()), *catalog.delegations.get(id_, ())])
        ends = {edge.end for id_ in ids for edge in catalog.edges.get(id_, ())} - set(ids)
        for missing in (catalog.nodes[id_] for id_ in sorted(ends) if catalog.nodes[id_].absent):
            packer.stand_in(missing)
        if corpus.texts.unreadable:  # what is there may be better, and next time may be too
            raise BundleError(corpus.texts.warnings[-1].message)
        packer.close(totals=packer.finish(), stamps=live_stamps(space, task))
        file.flush()
        os.fsync(file.fileno())  # it may soon be the only copy
    warnings += corpus.texts.warnings
    return path
