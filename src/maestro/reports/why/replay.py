"""Replaying one file's edits, so that each line remembers the edit that wrote it.

People change the file between edits, and many logs give only fragments of it. So the text held
here is a best guess, which is set right whenever a log, or at last the disk, shows the whole.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from maestro.model import Edit, Hunk
from maestro.reports.why.align import align, is_telling, key_of

_REMEMBERED = 5000  # lines that have left the file, and may come back with a branch or a stash
_SHORTEST_PART = 3


class Line(Struct, frozen=True, gc=False):
    """A line, and the number of the edit that wrote it if any did."""

    text: str
    key: str
    edit: int | None = None
    sure: bool = True
    partial: bool = False  # the edge of a replacement: there may be more on its line


class _Splice(NamedTuple):
    """Lines that one edit took out at one place, and where those that it put in now are."""

    removed: list[Line]
    added: list[Line]
    sure: bool


def split(text: str) -> list[str]:
    """Return a text's lines without their ends."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def _lines(texts: Iterable[str], edit: int | None = None, sure: bool = True) -> list[Line]:
    return [Line(text, " ".join(text.split()), edit, sure) for text in texts]  # key_of, inlined


def _keys(lines: list[Line]) -> list[str]:
    return [line.key for line in lines]


def _as(line: Line, origin: Line, sure: bool) -> Line:
    return Line(line.text, line.key, origin.edit, origin.sure and sure, line.partial)


class Replay:
    """One file as the edits so far have left it.

    Attributes:
        lines: Its lines, or the fragments that are known.
    """

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self._lost: dict[str, Line] = {}
        self._splices: list[_Splice] = []
        self._number = 0
        self._previous: tuple[Hashable, int, list[Line]] = (None, -1, [])

    def see(self, text: str) -> None:
        """Take a text as the file's whole content. What is new in it, no recorded edit wrote."""
        if (texts := split(text)) == [line.text for line in self.lines if not line.partial]:
            self.lines = [line for line in self.lines if not line.partial]
            return
        found = _lines(texts)
        self._complete(found)
        pairs = align(_keys(self.lines), _keys(found))
        kept = {pair.old for pair in pairs.values()}
        gone = [line for at, line in enumerate(self.lines) if at not in kept]
        for at, (old, sure) in pairs.items():
            found[at] = _as(found[at], self.lines[old], sure)
        strange = [at for at in range(len(found)) if at not in pairs]
        if back := self._lost.keys() & {found[at].key for at in strange}:
            lost = [line for key, line in self._lost.items() if key in back]
            keys = [found[at].key for at in strange]
            for at, (old, sure) in align(_keys(lost), keys, False).items():
                if sure and is_telling(lost[old].key):
                    found[strange[at]] = _as(found[strange[at]], lost[old], False)
        self._lose(gone)
        self.lines = found

    def apply(self, number: int, edit: Edit, created: bool, turn: Hashable) -> None:
        """Replay an edit.

        Args:
            number: What its lines will remember.
            edit: What it did.
            created: Whether it says that it made the file.
            turn: The agent and request behind it. One turn's cut and paste is a move.
        """
        self._number, self._splices = number, []
        if edit.before == "" and created:
            self.lines = []
        elif edit.before is not None:
            self.see(edit.before)
        if not self._by_replacing(edit):
            if edit.after is not None and (edit.before is not None or not edit.hunks):
                # Without the text before, lines that a person had added cannot be told apart.
                sure = edit.before is not None or (created and not self.lines)
                self._splice(0, len(self.lines), split(edit.after), sure)
            else:
                self._by_hunks(edit.hunks)
        self._follow_moves(turn)
        if edit.after is not None:
            self.see(edit.after)

    def _lose(self, lines: Iterable[Line]) -> None:
        self._lost.update({line.key: line for line in lines if line.edit is not None})
        if len(self._lost) > 2 * _REMEMBERED:
            self._lost = dict(list(self._lost.items())[-_REMEMBERED:])

    def _complete(self, found: list[Line]) -> None:
        """Widen each part of a line to the one whole line that has it."""
        if not any(line.partial for line in self.lines):
            return
        whole = {line.key for line in found}
        unknown = whole - {line.key for line in self.lines}
        for at, line in enumerate(self.lines):
            if line.partial and line.key not in whole and len(line.key) >= _SHORTEST_PART:
                holders = [key for key in unknown if line.key in key]
                if len(holders) == 1 and is_telling(line.key):
                    self.lines[at] = replace(line, key=holders[0], sure=False)

    def _splice(self, start: int, stop: int, texts: list[str], sure: bool = True) -> None:
        """Put new lines in the place of old ones. Those that are the same keep their writer."""
        old, new = self.lines[start:stop], _lines(texts, self._number, sure)
        pairs = align(_keys(old), _keys(new))
        for at, pair in pairs.items():
            new[at] = _as(new[at], old[pair.old], pair.sure)
        kept = {pair.old for pair in pairs.values()}
        removed = [line for at, line in enumerate(old) if at not in kept]
        added = [line for at, line in enumerate(new) if at not in pairs]
        self._splices.append(_Splice(removed, added, sure))
        self.lines[start:stop] = new

    def _by_replacing(self, edit: Edit) -> bool:
        """Replay an edit's replacements, unless another of its forms is the better witness."""
        if not edit.replacements or (edit.hunks and not _bears_out(edit)):
            return False
        if edit.after is not None and not edit.hunks:
            return False
        for old, new, everywhere in edit.replacements:
            self._replace(old.replace("\r\n", "\n"), new.replace("\r\n", "\n"), everywhere)
        return True

    def _replace(self, old: str, new: str, everywhere: bool) -> None:
        text = "".join(line.text + "\n" for line in self.lines)
        if not old or old not in text:
            start = self._find(split(old), None, 0)[0]
            self._splice(start, start + len(split(old)), split(new))
            for at in {start, start + len(split(new)) - 1} if old and new else ():
                self.lines[at] = replace(self.lines[at], partial=True)
            return
        places = [text.index(old)]
        while everywhere and (place := text.find(old, places[-1] + len(old))) >= 0:
            places.append(place)
        sure = everywhere or text.count(old) == 1
        for place in reversed(places):
            begin, end = text.rfind("\n", 0, place) + 1, place + len(old)
            head = text[begin:place] + new
            if text[end - 1] != "\n" or head[-1:] not in ("", "\n"):
                end = text.find("\n", end) + 1 or end
            first, written = text.count("\n", 0, begin), head + text[place + len(old) : end]
            self._splice(first, first + text.count("\n", begin, end), split(written), sure)
            text = text[:begin] + written + text[end:]

    def _by_hunks(self, hunks: list[Hunk]) -> None:
        shift = reached = 0
        for hunk in hunks:
            expected = [line[1:] for line in hunk.lines if line[:1] != "+"]
            hint = None if hunk.start is None else max(hunk.start - 1, 0) + shift
            reached, sure = self._find(expected, hint, reached)
            removed, added = 0, list[str]()
            for line in [*hunk.lines, " "]:
                if line[:1] == "-":
                    removed += 1
                elif line[:1] == "+":
                    added.append(line[1:].removesuffix("\r"))
                else:
                    if removed or added:
                        self._splice(reached, reached + removed, added, sure)
                    reached, shift = reached + len(added) + 1, shift + len(added) - removed
                    removed, added = 0, []
            reached -= 1

    def _find(self, texts: list[str], hint: int | None, after: int) -> tuple[int, bool]:
        """Return where some lines are, and if that is certain. If they are not, make them be."""
        wanted, keys = [key_of(text) for text in texts], _keys(self.lines)
        if not wanted:
            return len(keys) if hint is None else min(hint, len(keys)), True
        size = len(wanted)
        places = [
            i for i, key in enumerate(keys) if key == wanted[0] and keys[i : i + size] == wanted
        ]
        if places and hint is not None:
            return (place := min(places, key=lambda i: abs(i - hint))), len(
                places
            ) == 1 or place == hint
        if places:
            return next((i for i in places if i >= after), places[0]), len(places) == 1
        found, pairs = _lines(texts), align(keys, wanted, False)
        for at, (old, sure) in pairs.items():
            found[at] = _as(found[at], self.lines[old], sure)
        taken = {pair.old for pair in pairs.values()}
        middle = sorted(taken)[len(taken) // 2] if taken else len(keys)
        above = [line for at, line in enumerate(self.lines[:middle]) if at not in taken]
        below = [line for at, line in enumerate(self.lines) if at >= middle and at not in taken]
        self.lines = above + found + below
        return len(above), True

    def _follow_moves(self, turn: Hashable) -> None:
        """Give back to their writers the lines that were moved, in one edit or in two."""
        removed = [line for splice in self._splices for line in splice.removed]
        added = [line for splice in self._splices for line in splice.added]
        last_turn, last_number, cut = self._previous
        same_turn = turn == last_turn
        self._previous = turn, self._number, [] if added else removed
        self._lose(removed)
        if same_turn and not added:
            added = [line for line in self.lines if line.edit == last_number]
        elif same_turn:
            removed = cut + removed
        if not (removed and added):
            return
        pairs = align(_keys(removed), _keys(added), False)
        origins = {id(added[at]): (removed[old], sure) for at, (old, sure) in pairs.items()}
        for at, line in enumerate(self.lines):
            if id(line) in origins:
                origin, sure = origins[id(line)]
                self.lines[at] = _as(line, origin, True) if sure else replace(line, sure=False)


def _bears_out(edit: Edit) -> bool:
    """Tell whether the replacements give what the hunks show. A person may have amended them."""
    if (text := edit.before) is None:
        return False
    for old, new, everywhere in edit.replacements:
        if old not in text:
            return False
        text = text.replace(old, new, -1 if everywhere else 1)
    added = [line[1:] for hunk in edit.hunks for line in hunk.lines if line[:1] == "+"]
    result = set(split(text))
    return result.issuperset(added) or set(map(key_of, result)).issuperset(map(key_of, added))
