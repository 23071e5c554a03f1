"""Bringing the index up to date: read what changed, then settle the files it is related to.

All of it is one transaction, so a command that is killed leaves the index as it was.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from msgspec import msgpack

from maestro import paths, pricing, sources
from maestro.index import related_logs, schema, sums, workers
from maestro.index.database import writing
from maestro.index.ownership import Member, settle
from maestro.index.packing import pack, unpack
from maestro.model import Facts, Notice
from maestro.pricing.cards import Card
from maestro.sources.api import Unit

Progress = Callable[[int, int], None]

_LARGE = 24 << 20  # bytes to read before other processes are worth starting
_BATCH = 12 << 20
_OVERHEAD = 30_000  # what opening a unit costs, as a number of bytes


class _Known(NamedTuple):
    id: int
    stamp: str
    present: bool


class _Scanned(NamedTuple):
    unit: Unit
    facts: bytes
    signature: bytes
    models: set[str]
    error: str = ""


class Sync:
    """One update of the index.

    Args:
        db: The index.
        parallel: Whether other processes may be started.
        progress: Told the bytes read so far and in all.
        remember_prices: Whether the price cache in the data folder may be written.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        parallel: bool = False,
        progress: Progress | None = None,
        remember_prices: bool = True,
    ) -> None:
        self.db, self.parallel, self.progress = db, parallel, progress
        self.remember_prices = remember_prices
        self.problems: list[Notice] = []
        self._cards: dict[str, Card | None] = {}
        self._stale = bytearray()

    def run(self, units: Iterable[Unit], scope: str = "") -> None:
        """Read the units that changed, and mark as gone the other files below ``scope``."""
        found = {unit.address: unit for unit in units}
        state, (known, changed, gone) = self._state(), self._plan(found, scope)
        if not (changed or gone or self._outdated()):
            return
        if not known:  # an empty index has nothing to lose in a power cut
            self.db.execute("PRAGMA synchronous = OFF")
        with writing(self.db):
            if self._state() != state:  # another command may have done the work
                known, changed, gone = self._plan(found, scope)
            self._book = pricing.PriceBook(self.remember_prices)
            self.db.executemany("UPDATE files SET present = 0 WHERE id = ?", zip(gone))
            dirty = [*gone, *self._refresh()]
            sizes = [_size(unit) for unit in changed]
            if large := self.parallel and sum(sizes) > _LARGE:
                sources.prepare(changed)
            with workers.pool(large) as spread:
                dirty += self._scan(list(zip(changed, sizes, strict=True)), known, spread)
                self._settle(dirty, spread)

    def restore(self, rows: Iterable[tuple[str, str, Facts]]) -> None:
        """Add what is known of files that no longer exist: path, source and facts."""
        with writing(self.db):
            self._book = pricing.PriceBook(self.remember_prices)
            added = [self._save(_packed(Unit(p, source, ""), facts)) for p, source, facts in rows]
            self._settle(added, map)

    def drop(self, files: list[int]) -> None:
        """Remove all trace of some files, and settle their kin anew."""
        with writing(self.db):
            self._book = pricing.PriceBook(self.remember_prices)
            for file in files:
                self._stale += self._blob("keys", file) or b""
                self.db.execute("DELETE FROM files WHERE id = ?", (file,))
                for table in schema.PER_FILE:
                    self.db.execute(f"DELETE FROM {table} WHERE file = ?", (file,))
            self._settle([], map)

    def _state(self) -> Any:
        return self.db.execute("PRAGMA data_version").fetchone()

    def _plan(
        self, found: dict[str, Unit], scope: str
    ) -> tuple[dict[str, _Known], list[Unit], list[int]]:
        rows = self.db.execute("SELECT path, id, stamp, present FROM files")
        known = {os.fsdecode(row[0]): _Known(*row[1:]) for row in rows}
        changed = [
            unit
            for path, unit in found.items()
            if not (old := known.get(path)) or old.stamp != unit.fingerprint or not old.present
        ]
        gone = [
            old.id
            for path, old in known.items()
            if old.present and path not in found and path.startswith(scope)
        ]
        return known, changed, gone

    def _outdated(self) -> list[tuple[str, str]]:
        """Return the settings that have changed since the stored results were worked out."""
        now = {"prices": pricing.fingerprint(), "patterns": paths.stamp(paths.home("redact.txt"))}
        stored = dict(self.db.execute("SELECT key, value FROM meta"))
        return [(key, value) for key, value in now.items() if stored.get(key) != value]

    def _refresh(self) -> list[int]:
        outdated = self._outdated()
        if not outdated:
            return []
        self.db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", outdated)
        files = [file for (file,) in self.db.execute("SELECT file FROM facts")]
        if files and "patterns" in dict(outdated):
            from maestro.sources import masking

            self.db.execute("PRAGMA secure_delete = ON")
            for file in files:
                facts = masking.for_index(unpack(self._blob("facts", file), Facts))
                self._put("facts", file, pack(facts))
        return files

    def _blob(self, table: str, file: int) -> Any:
        row = self.db.execute(f"SELECT data FROM {table} WHERE file = ?", (file,)).fetchone()
        return row and row[0]

    def _put(self, table: str, file: int, data: bytes | str) -> None:
        self.db.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", (file, data))

    def _scan(
        self, changed: list[tuple[Unit, int]], known: dict[str, _Known], spread: workers.Map
    ) -> Iterator[int]:
        changed.sort(key=lambda pair: -pair[1])  # so that no large file is left for last
        sizes = {unit.address: size for unit, size in changed}
        done, total = 0, sum(sizes.values())
        jobs = (
            ((unit, (old := known.get(unit.address)) and self._blob("facts", old.id)), size)
            for unit, size in changed
        )
        for batch in spread(_scan_batch, workers.batched(jobs, _BATCH)):
            for scanned in batch:
                done += sizes[scanned.unit.address]
                if scanned.error:
                    self.problems.append(Notice(scanned.error, scanned.unit.address))
                    continue
                if old := known.get(scanned.unit.address):
                    self._stale += self._blob("keys", old.id) or b""
                yield self._save(scanned)
            if self.progress:
                self.progress(done, total)

    def _save(self, scanned: _Scanned) -> int:
        unit = scanned.unit
        (file,) = self.db.execute(
            "INSERT INTO files (path, source, stamp, present, member) VALUES (?1, ?2, ?3, ?3 != '', ?4) "
            "ON CONFLICT (path) DO UPDATE SET source = ?2, stamp = ?3, present = ?3 != '' "
            "RETURNING id",
            (os.fsencode(unit.address), unit.source, unit.fingerprint, unit.member),
        ).fetchone()
        self._put("facts", file, scanned.facts)
        self._put("keys", file, scanned.signature)
        self._price(scanned.models)  # now, while the workers are still reading
        return int(file)

    def _price(self, models: Iterable[str]) -> None:
        self._cards.update((model, self._book.card(model)) for model in models)

    def _settle(self, dirty: list[int], spread: workers.Map) -> None:
        signatures = dict(self.db.execute("SELECT file, data FROM keys"))
        groups = related_logs.groups(signatures, dirty, bytes(self._stale))
        weighed = ((group, sum(len(signatures[file]) + 50 for file in group)) for group in groups)
        jobs = (
            ([[*map(self._member, group)] for group in batch], self._cards, self.remember_prices)
            for batch in workers.batched(weighed, 40_000)
        )
        (revision,) = self.db.execute(
            "INSERT INTO meta VALUES ('revision', 1) "
            "ON CONFLICT (key) DO UPDATE SET value = value + 1 RETURNING value"
        ).fetchone()
        for batch in spread(_settle_batch, jobs):
            for file, outline, ledger, edited, warned, rows in batch:
                self._put("outlines", file, outline)
                self._put("ledgers", file, ledger)
                self._put("edited", file, edited)
                self.db.execute(
                    "UPDATE files SET revision = ?, warned = ? WHERE id = ?",
                    (revision, warned, file),
                )
                self.db.execute("DELETE FROM sums WHERE file = ?", (file,))
                self.db.executemany(f"INSERT INTO sums VALUES (?{', ?' * 15})", rows)

    def _member(self, file: int) -> Any:
        return self.db.execute(
            "SELECT id, path, source, present, data FROM files, facts WHERE id = ?1 AND file = ?1",
            (file,),
        ).fetchone()


def _size(unit: Unit) -> int:
    """Estimate the work of reading a unit, in bytes."""
    return 1 if unit.facts else _OVERHEAD + unit.size


def _packed(unit: Unit, facts: Facts) -> _Scanned:
    models = {step.model for step in facts.steps.values() if not step.basis}
    return _Scanned(unit, pack(facts), related_logs.signature(facts), models)


def _scan_batch(jobs: list[tuple[Unit, bytes | None]]) -> list[_Scanned]:
    results = []
    for unit, earlier in jobs:
        known = unpack(earlier, Facts) if earlier else None
        try:
            facts = sources.scan(unit, known)
            results.append(_packed(unit, facts))
        except Exception as error:  # a reader's fault costs its unit, never the index
            results.append(_Scanned(unit, b"", b"", set(), sources.why_unreadable(error)))
    return results


def _settle_batch(job: tuple[list[list[Any]], dict[str, Card | None], bool]) -> list[Any]:
    groups, cards, remember = job

    def card(model: str) -> Card | None:
        if model not in cards:
            cards[model] = pricing.PriceBook(remember).card(model)
        return cards[model]

    results = []
    for group in groups:
        members = [
            Member(id_, printable(path), source, bool(present), unpack(data, Facts))
            for id_, path, source, present, data in group
        ]
        for file, outline, ledger in settle(members, card):
            edited = "\n".join({change.path for change in ledger.changes})
            rows = [(file, *bucket[:4], *bucket.tally) for bucket in sums.buckets(ledger)]
            packed = msgpack.encode(outline), pack(ledger)
            results.append((file, *packed, edited, bool(outline.notices), rows))
    return results


def printable(path: bytes) -> str:
    """Return a stored path as text that can be shown, even if it is not UTF-8."""
    return path.decode(errors="replace")
