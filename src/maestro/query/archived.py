"""Which logs the archive has as they are now, and which are about to be deleted without that."""

import contextlib
import os

from maestro import clock
from maestro.errors import BundleError
from maestro.model import Notice
from maestro.query.workspace import Workspace
from maestro.sources import bundle_zip
from maestro.sources.lines import load_file

_KEPT_DAYS = 30  # what Claude Code and Gemini CLI default to
_NOTICE_DAYS = 7


def live_stamps(space: Workspace, task: str) -> dict[str, str]:
    """Return the present state of each of a task's logs."""
    catalog, units = space.catalog, space.units
    files = {file for node in catalog.members[task] for file in catalog.own_files(node.id)}
    live = (file for file in sorted(files & units.keys()) if units[file].source != "bundle")
    return {catalog.outlines[file].path: units[file].stamp.partition("?")[0] for file in live}


def is_archived(space: Workspace, task: str) -> bool:
    """Tell whether the archive has a task, and all that its logs say now."""
    wanted = live_stamps(space, task).items()
    for unit in filter(None, map(space.units.get, space.catalog.files.get(task, ()))):
        if unit.source == "bundle":
            with contextlib.suppress(OSError, BundleError), bundle_zip.opened(unit.path) as bundle:
                if bundle.manifest.root == task and wanted <= bundle.manifest.stamps.items():
                    return True
    return False


def endangered(space: Workspace) -> list[Notice]:
    """Warn of the tasks that an agent will soon delete and that are not archived."""
    catalog, now, tasks = space.catalog, clock.now(), set()
    days: dict[str, float] = {}
    for file, unit in space.units.items():
        if unit.source in ("claude", "gemini") and unit.stamp:
            home = unit.path.rpartition(f"{os.sep}projects{os.sep}")[0]
            if home not in days:
                chosen = load_file(f"{home}/settings.json").get("cleanupPeriodDays") if home else 0
                days[home] = (
                    chosen if isinstance(chosen, int | float) and chosen > 0 else _KEPT_DAYS
                )
            age = now - int(unit.stamp.split(":")[1]) // 1_000_000
            if age > max(days[home] - _NOTICE_DAYS, days[home] / 2) * clock.DAY:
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
