"""Checking a bundle against its manifest."""

import hashlib
from collections.abc import Iterator

from msgspec import Struct, structs

from maestro.errors import BundleError
from maestro.graph.totals import Totals, totals
from maestro.index import sums
from maestro.model import Report
from maestro.sources.bundle import container, reader
from maestro.sources.bundle.container import MANIFEST, Bundle


class Alteration(Struct):
    """A member, or a figure of the totals, that is not as the manifest says."""

    name: str
    problem: str


class VerifyReport(Report):
    """A bundle's state. ``totals`` is worked out anew, and None if its records cannot be read."""

    path: str
    ok: bool
    digest: str
    root: str
    files: int
    totals: Totals | None
    altered: list[Alteration]


def verify(path: str) -> VerifyReport:
    """Check every hash and recompute the totals.

    Raises:
        BundleError: It is unsafe, too large, or too damaged to have a manifest.
    """
    with container.opened(path) as opened:
        manifest, altered, whole = opened.manifest, list(_members(opened)), None
        try:
            facts = reader.facts_of(opened, opened.unchecked, text=False)
        except BundleError as error:
            altered = altered or [Alteration("records", str(error).removeprefix(f"{path}: "))]
        else:
            whole = totals(sums.tally(facts.steps.values(), facts.tools.values()))
            altered += (
                Alteration(f"totals.{name}", f"stated as {stated}, but the records give {value}")
                for name, value in structs.asdict(whole).items()
                if (stated := manifest.totals.get(name)) != value
            )
    return VerifyReport(
        path, not altered, opened.digest, manifest.root, len(manifest.files), whole, altered
    )


def _members(opened: Bundle) -> Iterator[Alteration]:
    present = {name for name in opened.zip.namelist() if not name.endswith("/")}
    for name, stated in opened.manifest.files.items():
        try:
            if hashlib.sha256(opened.unchecked(name)).hexdigest() != stated:
                yield Alteration(name, "changed")
        except BundleError:
            yield Alteration(name, "damaged" if name in present else "missing")
    for name in sorted(present - opened.manifest.files.keys() - {MANIFEST}):
        yield Alteration(name, "added")
