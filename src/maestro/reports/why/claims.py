"""Weighing the histories that may be a file's, to find the edit behind each line.

Each line is looked for in the version of the file that brought it in: the commit that ``git blame``
names, or the disk. That version is compared with what each history had made of the file by then. So
no later edit can claim a line, and later rewrites do not hide its writer.
"""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

from maestro.model import FileChange
from maestro.reports.why.align import is_telling
from maestro.reports.why.candidates import Candidates, Kinship
from maestro.reports.why.history import History
from maestro.reports.why.lines import Line
from maestro.reports.why.replay import Replay
from maestro.reports.why.versions import FileVersion

Turn = Callable[[FileChange], Hashable]  # gives the agent and request behind a change

# A history under another path is judged by the characters of telling lines that it has in common
# with the file, and by the share of either that these make up.
_LARGELY = 0.5
_PARTLY = 0.25
_BEYOND_CHANCE = 60
_WELL_BEYOND_CHANCE = 80


class Claim(NamedTuple):
    """An edit that may have written a line."""

    change: FileChange
    sure: bool
    rank: tuple[int, ...] = ()  # the highest wins


def replayed(history: History, turn: Turn, counts: Iterable[int]) -> dict[int, Replay]:
    """Return the file as it was after each of several numbers of a history's edits."""
    wanted = set(counts)
    replay, states = Replay(), {}
    for number, stored in enumerate(history.edits[: max(wanted, default=0)]):
        change = stored.change
        if change.operation != "delete":
            replay.apply(number, stored.edit(), change.operation == "create", turn(change))
        if number + 1 in wanted:
            states[number + 1] = replay.snapshot()
    return states


class _Witness:
    """A history, replayed when that is first needed."""

    def __init__(
        self, history: History, kinship: Kinship, turn: Turn, versions: list[FileVersion]
    ) -> None:
        self.history, self.kinship = history, kinship
        self._turn, self._versions = turn, versions
        self._times = [edit.change.time for edit in history.edits]

    def edits_by(self, time: int) -> int:
        return bisect_right(self._times, time)

    @cached_property
    def states(self) -> dict[int, Replay]:
        deadlines = (time for version in self._versions for time in version.deadlines)
        return replayed(self.history, self._turn, map(self.edits_by, deadlines))


class Claims:
    """The best claim on each line of a file.

    Attributes:
        by_line: By the line's place in the file on disk, counted from 0.
        edits: How many edits the histories that proved to be the file's have.
    """

    def __init__(self, versions: list[FileVersion], candidates: Candidates, turn: Turn) -> None:
        self.by_line: dict[int, Claim] = {}
        self.edits = 0
        self._versions, self._candidates, self._turn = versions, candidates, turn

    def are_all_sure(self) -> bool:
        """Tell whether no line is left for another history to explain."""
        return not any(map(self._unexplained, self._versions))

    def _unexplained(self, version: FileVersion) -> list[int]:
        claims = self.by_line
        return [now for now in version.places if now not in claims or not claims[now].sure]

    def weigh(self, histories: list[tuple[History, Kinship]]) -> None:
        """Let some histories claim lines."""
        for history, kinship in histories:
            witness = _Witness(history, kinship, self._turn, self._versions)
            accepted = [self._hear(witness, version) for version in self._versions]
            if any(accepted) or kinship >= Kinship.SAME_REPOSITORY:
                self.edits += len(history.edits)

    def _hear(self, witness: _Witness, version: FileVersion) -> bool:
        """Take a witness's claims on one version, and tell whether it is about this file at all."""
        accepted, heard = False, 0
        for lateness, deadline in enumerate(version.deadlines):
            if (count := witness.edits_by(deadline)) == heard:
                continue
            heard, state = count, witness.states[count]
            if not _may_explain(state, version):
                continue
            if (is_ours := self._is_this_file(witness, state, version)) is None:
                continue
            accepted = True
            lines = state.recognise(version.lines)
            for now, then in version.places.items():
                self._enter(now, lines[then], witness, is_ours, lateness, version)
        return accepted

    def _enter(
        self,
        place: int,
        line: Line,
        witness: _Witness,
        is_ours: bool,
        lateness: int,
        version: FileVersion,
    ) -> None:
        if line.edit is None:
            return
        change, first_hand = witness.history.edits[line.edit].change, not witness.history.observed
        # Behind a mask, a person may have put a secret of their own.
        sure = line.sure and is_ours and first_hand and "[REDACTED:" not in line.key
        # A commit may come from any checkout, but what is not committed was written in this one.
        nearness = witness.kinship if version.commit is None else 0
        rank = (first_hand, sure, -lateness, nearness, change.time)
        if place not in self.by_line or rank > self.by_line[place].rank:
            self.by_line[place] = Claim(change, sure, rank)

    def _is_this_file(self, witness: _Witness, state: Replay, version: FileVersion) -> bool | None:
        """Tell whether a history is surely the file's (True), perhaps (False), or not (None)."""
        if witness.kinship >= Kinship.SAME_REPOSITORY:
            return True
        shared, smaller_share, larger_share = _in_common(state, version)
        if not shared:
            return None
        if smaller_share >= _LARGELY or (larger_share >= _LARGELY and shared >= _BEYOND_CHANCE):
            return witness.kinship is not Kinship.OTHER_PROJECT
        if witness.kinship is Kinship.SAME_PLACE and self._candidates.has_other_files_of_ours(
            witness.history
        ):
            return True
        if larger_share >= _PARTLY and shared >= _WELL_BEYOND_CHANCE:
            return False
        return None


def _may_explain(state: Replay, version: FileVersion) -> bool:
    """Tell, at less cost than comparing them, whether edits wrote any line that a version brought."""
    wanted = version.wanted_keys
    return any(line.key in wanted or line.partial for line in state.credited_lines())


def _in_common(state: Replay, version: FileVersion) -> tuple[int, float, float]:
    """Return the characters in shared telling lines, and the smaller and larger share that is."""
    ours = {line.key for line in version.lines if is_telling(line.key)}
    theirs = {line.key for line in state.lines if is_telling(line.key)}
    parts = {line.key for line in state.lines if line.partial} & theirs - ours
    found_parts = {part for part in parts if any(part in key for key in ours)}
    shared = sum(map(len, ours & theirs | found_parts))
    if not shared:
        return 0, 0, 0
    smaller, larger = sorted(shared / sum(map(len, side)) for side in (ours, theirs))
    return shared, smaller, larger
