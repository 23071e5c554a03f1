"""Which logs the archive has as they are now, and which are about to be deleted without that."""

import contextlib

from maestro import clock, paths, sources
from maestro.errors import BundleError
from maestro.graph.workspace import Workspace
from maestro.model import Notice
from maestro.sources.bundle import container

_NOTICE_DAYS = 7


def live_stamps(space: Workspace, task: str) -> dict[str, str]:
    """Return the present state of each of a task's logs."""
    catalog, units = space.catalog, space.units
    files = {file for node in catalog.members[task] for file in catalog.own_files(node.id)}
    live = (
        file
        for file in sorted(files & units.keys())
        if not sources.traits(units[file].source).is_archive
    )
    return {catalog.outlines[file].path: units[file].fingerprint.partition("?")[0] for file in live}


def is_archived(space: Workspace, task: str) -> bool:
    """Tell whether the archive has a task, and all that its logs say now."""
    wanted = live_stamps(space, task).items()
    for unit in filter(None, map(space.units.get, space.catalog.files.get(task, ()))):
        if sources.traits(unit.source).is_archive:
            with contextlib.suppress(OSError, BundleError), container.opened(unit.path) as bundle:
                stored = bundle.manifest.stamps
                same = (paths.is_same_stamp(stored.get(log, ""), now) for log, now in wanted)
                if bundle.manifest.root == task and all(same):
                    return True
    return False


def endangered(space: Workspace) -> list[Notice]:
    """Warn of the tasks that an agent will soon delete and that are not archived."""
    catalog, now, tasks = space.catalog, clock.now(), set()
    for file, unit in space.units.items():
        retention_days = sources.traits(unit.source).retention_days
        if retention_days and (stamp := paths.stamp(unit.path)):
            days = retention_days(unit)
            age = now - paths.modified_in(stamp) // 1_000_000
            if age > max(days - _NOTICE_DAYS, days / 2) * clock.DAY:
                nodes = catalog.outlines[file].nodes
                tasks |= {catalog.task_of[node.id] for node in nodes if not node.absent}
    if count := sum(not is_archived(space, task) for task in tasks):
        some = "1 task has" if count == 1 else f"{count:,} tasks have"
        return [
            Notice(
                f"{some} logs near deletion by their agent, and not archived: run maestro archive"
            )
        ]
    return []
