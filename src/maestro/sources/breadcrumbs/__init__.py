"""Breadcrumb stores, of this and the earlier Maestro."""

import os
import time
from collections.abc import Iterator

from maestro import paths
from maestro.breadcrumbs import owner, storage
from maestro.model import Facts, Notice
from maestro.sources.api import Environment, Span, Traits, Unit
from maestro.sources.formats import finding

_SECOND = 10**9  # in nanoseconds, as the two below
_FINE_CLOCK = 30_000_000
_COARSE_CLOCK = 2 * _SECOND  # of file systems that keep no fractions, such as FAT


def depth_folders(session_folder: str) -> Iterator[Unit]:
    """Yield a session's folders of breadcrumbs, each known by its own time of change."""
    for folder in storage.depth_folders(session_folder):
        unit = finding.file_unit(folder, SOURCE.name)
        if not unit.fingerprint:
            continue
        # A file added within the clock's resolution would leave that time as it is.
        modified, now = paths.modified_in(unit.fingerprint), time.time_ns()
        resolution = _FINE_CLOCK if modified % _SECOND else _COARSE_CLOCK
        if 0 <= now - modified < resolution:
            unit = unit._replace(fingerprint=f"{unit.fingerprint}?{now}")
        yield unit


class BreadcrumbSource:
    """Finds and reads breadcrumbs. A unit is a session file, or the folder of one depth."""

    name = "breadcrumbs"
    version = 2
    traits = Traits(
        label="Breadcrumbs", is_agent=False, is_recording=True, is_ours=True, is_common=True
    )

    def roots(self, env: Environment) -> list[str]:
        """Return every store that was written to or looked at."""
        return storage.known()

    def discover(self, root: str, problems: list[Notice]) -> Iterator[Unit]:
        """Yield the sessions of a store, and their folders of breadcrumbs."""
        for session in storage.entries(root):
            contents = storage.entries(session.path)
            is_held = any(entry.name == owner.FILE for entry in contents)
            for path in storage.session_files_among(contents):
                unit = finding.file_unit(path, self.name)
                if is_held and unit.fingerprint and owner.has_died(session.path):
                    unit = unit._replace(fingerprint=f"{unit.fingerprint} dead")
                yield unit
            yield from depth_folders(session.path)

    def identify(self, target: str) -> list[Unit]:
        """Return a session named by its file or its folder, then all of its store."""
        folder = finding.absolute(target).removesuffix(os.sep + storage.SESSION_FILE)
        path = os.path.join(folder, storage.SESSION_FILE)
        if not os.path.isfile(path):
            return []
        return [finding.file_unit(path, self.name), *self.discover(os.path.dirname(folder), [])]

    def scan(self, unit: Unit, earlier: Facts | None) -> Facts:
        """Read a unit's figures."""
        from maestro.sources.breadcrumbs import units

        return units.read(unit.path, earlier, text=False)

    def read(self, unit: Unit, span: Span) -> Facts:
        """Read a unit with its text, from its start."""
        from maestro.sources.breadcrumbs import units

        return units.read(unit.path, None, text=True, span=span)


SOURCE = BreadcrumbSource()
