"""Which edit, agent and request led to each line of a file."""

import os
import re
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from maestro import clock, paths, redact
from maestro.errors import MaestroError, TargetError, UsageError
from maestro.graph.catalog import handle
from maestro.graph.requests import Requests
from maestro.graph.totals import Totals, totals
from maestro.graph.workspace import Workspace
from maestro.model import FileChange, Notice, Report
from maestro.reports.why.align import is_telling, key_of
from maestro.reports.why.history import History, Strand
from maestro.reports.why.replay import Replay, split
from maestro.sources import masking

MAX_FILE = 16 << 20
Confidence = Literal["exact", "likely", "none"]


class Place(NamedTuple):
    """A file, and perhaps some of its lines, counted from 1."""

    path: str
    first: int = 0
    last: int = 0

    @classmethod
    def parse(cls, text: str) -> "Place":
        """Read ``FILE``, ``FILE:LINE`` or ``FILE:LINE-LINE``. A column after the line is ignored.

        Raises:
            UsageError: The lines are no range.
        """
        match = re.fullmatch(r"(.+?):(\d{1,9})(?:-(\d{1,9})|:\d*:?)?", text, re.DOTALL)
        if not match or os.path.isfile(text):
            return cls(os.path.abspath(os.path.expanduser(text)))
        first, last = int(match[2]), int(match[3] or match[2])
        if not 0 < first <= last:
            raise UsageError(f"{text} names no lines: they count from 1, as in FILE:3 or FILE:3-9")
        return cls(os.path.abspath(os.path.expanduser(match[1])), first, last)


class Asker(Struct):
    """A session or agent on the way from a request to an edit."""

    session: str
    label: str
    agent: str | None
    time: str | None


class WhyLine(Struct):
    """A line and its origin. ``prompts`` and ``chain`` run from the human request to the editor."""

    line: int
    text: str
    confidence: Confidence = "none"
    prompts: list[str] = []
    chain: list[Asker] = []
    session: str | None = None
    source: str | None = None
    step: str | None = None  # what ``wsession timeline --step`` takes
    model: str | None = None
    time: str | None = None
    recorded_path: str | None = None
    request_totals: Totals | None = None


class WhyReport(Report):
    """Some lines of a file, and the number of recorded edits that were replayed."""

    path: str
    edits: int
    lines: list[WhyLine]


class _Claim(NamedTuple):
    rank: tuple[float, ...]
    change: FileChange
    sure: bool


def why(space: Workspace, place: Place, root: str | None = None) -> WhyReport:
    """Trace lines of a file to the edits that wrote them.

    Args:
        space: Where to look.
        place: The file and its lines.
        root: Its project's folder, if that is known.

    Raises:
        MaestroError: The file is missing, binary or too large, or has no such line.
    """
    text = _content(place.path)
    lines = split(shown := _masked(place.path, text))
    if place.first > len(lines):
        raise TargetError(f"{place.path} has {len(lines)} lines, so there is no line {place.first}")
    history = History(space, place.path, root or _root(place.path))
    blame = _Blame(history, Requests(space), text, shown)
    wanted = range(max(place.first - 1, 0), min(place.last or len(lines), len(lines)))
    blame.weigh(history.nearby())
    if not all(map(blame.is_sure, wanted)):
        blame.weigh(history.elsewhere(text, None if blame.created else blame.since))
    found = [blame.describe(at, lines[at]) for at in wanted]
    warnings = [*space.problems, *dict.fromkeys(history.warnings)]
    if not blame.edits and not warnings:
        warnings.append(Notice("no edit of this file is on record", place.path))
    return WhyReport(place.path, blame.edits, found, warnings=warnings)


def as_left(space: Workspace, path: str) -> WhyReport:
    """Trace a recorded path as its edits left it, without reading the disk. Lines may be missing."""
    history = History(space, path, path)
    blame = _Blame(history, Requests(space), "", "")
    texts = [blame.rebuild(strand) for strand in history.strands({path})[:1]]
    shown = split(_masked(path, "".join(texts)))
    lines = [blame.describe(at, text) for at, text in enumerate(shown)]
    return WhyReport(path, blame.edits, lines, warnings=[*dict.fromkeys(history.warnings)])


def _masked(path: str, text: str) -> str:
    return redact.mask_file(text) if redact.names_secret_file(path) else redact.current().text(text)


def _content(path: str) -> str:
    if not os.path.isfile(path):
        raise TargetError(f"{path} is not a file: maestro files lists those that agents changed")
    if os.path.getsize(path) > MAX_FILE:
        raise MaestroError(f"{path} is larger than {MAX_FILE >> 20} MB, the most that why reads")
    if "\0" in (text := paths.read_typed(path)):
        raise MaestroError(f"{path} is not text, so it has no lines to trace")
    return text


def _root(path: str) -> str:
    folder, here = os.path.dirname(path), os.getcwd()
    root = paths.project_root(folder)
    unmarked = root == folder and not os.path.exists(f"{root}/.git")
    return here if unmarked and paths.is_within(path, here) else root


class _Blame:
    """The best claim on each line, among the strands that may be the file's."""

    def __init__(self, history: History, requests: Requests, text: str, masked: str) -> None:
        self.history, self.requests, self.text, self.masked = history, requests, text, masked
        self.claims: dict[int, _Claim] = {}
        self.edits, self.since, self.created = 0, 0, False
        self._described: dict[int, WhyLine] = {}

    def is_sure(self, at: int) -> bool:
        return at in self.claims and self.claims[at].sure

    def weigh(self, strands: list[Strand]) -> None:
        for strand in strands:
            replay, text = self._replay(strand)
            here = self.history.is_here(strand.path)
            likeness = 1.0 if here else self._likeness(strand, replay, text)
            if not likeness:
                continue
            self.edits += len(strand.changes)
            self.since = max(self.since, strand.changes[0].time)
            self.created |= strand.changes[0].operation == "create" and not strand.observed
            replay.see(text)
            for at, line in enumerate(replay.lines):
                if line.edit is not None:
                    change = strand.changes[line.edit]
                    sure = line.sure and likeness >= 0.5 and not strand.observed
                    rank = (not strand.observed, sure, here, likeness, change.time)
                    if at not in self.claims or rank > self.claims[at].rank:
                        self.claims[at] = _Claim(rank, change, sure)

    def rebuild(self, strand: Strand) -> str:
        """Take a strand's last state as the file, and return its text."""
        lines, self.edits = self._replay(strand)[0].lines, len(strand.changes)
        for at, line in enumerate(lines):
            if line.edit is not None:
                self.claims[at] = _Claim((), strand.changes[line.edit], line.sure)
        return "".join(line.text + "\n" for line in lines)

    def _replay(self, strand: Strand) -> tuple[Replay, str]:
        """Replay a strand, and return with it the file's text in the form to compare it with."""
        # An archive's edits are redacted, and then everything must be.
        masked = b"[REDACTED:" in msgspec.msgpack.encode([c.edit for c in strand.changes])
        replay, redactor = Replay(), redact.current()
        for number, change in enumerate(strand.changes):
            if change.edit and change.operation != "delete":
                edit = masking.edit(change.edit, change.path, redactor) if masked else change.edit
                prompt = self.requests.prompt(change.node, change.time, change.position)
                replay.apply(number, edit, change.operation == "create", (change.node, id(prompt)))
        return replay, self.masked if masked else self.text

    def _likeness(self, strand: Strand, replay: Replay, text: str) -> float:
        """Judge by content whether edits made under another path were made to this file.

        Returns:
            0 if not, less than a half if perhaps, and else up to 1.
        """
        ours = set(filter(is_telling, map(key_of, split(text))))
        theirs = set(filter(is_telling, (line.key for line in replay.lines)))
        parts = {line.key for line in replay.lines if line.partial} - ours
        shared = sum(map(len, (ours & theirs) | {p for p in parts & theirs if p in text}))
        if not shared:
            return 0
        least, most = sorted(shared / sum(map(len, side)) for side in (ours, theirs))
        project = self.requests.catalog.nodes[strand.changes[-1].node].project
        namesake = paths.last_part(project) == os.path.basename(self.history.root)
        renamed = not strand.path.endswith(os.path.basename(self.history.path))
        if least >= 0.5 or (most >= 0.5 and (shared >= 60 or (namesake and not renamed))):
            return 0.5 + min(least, 1) / 2
        return 0.25 if most >= 0.25 and (shared >= 80 or (namesake and not renamed)) else 0

    def describe(self, at: int, text: str) -> WhyLine:
        if at not in self.claims:
            return WhyLine(at + 1, text)
        _, change, sure = self.claims[at]
        if id(change) not in self._described:
            self._described[id(change)] = _origin(self.requests, change)
        return msgspec.structs.replace(
            self._described[id(change)],
            line=at + 1,
            text=text,
            confidence="exact" if sure else "likely",
        )


def _origin(requests: Requests, change: FileChange) -> WhyLine:
    catalog = requests.catalog
    links = requests.chain(change.node, change.time, change.position)
    return WhyLine(
        0,
        "",
        prompts=[link.text for link in links],
        chain=[
            Asker(id_, catalog.label(id_), catalog.nodes[id_].agent or None, clock.iso(time))
            for id_, time, _ in links
        ],
        session=change.node,
        source=catalog.nodes[change.node].source,
        step=handle(change.maker),
        model=requests.model(change.node, change.maker),
        time=clock.iso(change.time),
        recorded_path=change.path,
        request_totals=totals(requests.cost(links[0])) if links else None,
    )
