"""Telling which lines of one text are which lines of another, moved or not.

Lines that occur once in each text anchor the rest, as in Heckel's and the patience diff.
"""

import functools
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import NamedTuple

_DISTINCTIVE = 20  # characters from which a line is unlikely to be written twice by chance
_FILLER = re.compile(r"\[REDACTED:[a-z-]+\]|\b(?:else|end|fi|done|pass|try|break|return)\b|</\w+>")
_WORD = re.compile(r"\w")
_DEEPEST = 8


class Pair(NamedTuple):
    """The old line that a new line is, and whether that is beyond reasonable doubt."""

    old: int
    sure: bool


def key_of(line: str) -> str:
    """Return a line as it is compared: whatever its indentation and spacing."""
    return " ".join(line.split())


@functools.lru_cache(maxsize=1 << 16)
def is_telling(key: str) -> bool:
    """Tell whether a line's text says anything of where it came from, as ``}`` does not."""
    return bool(_WORD.search(_FILLER.sub("", key) if len(key) < 40 else key))


def align(old: Sequence[str], new: Sequence[str], same_place: bool = True) -> dict[int, Pair]:
    """Pair new lines with old ones, each at most once.

    Args:
        old: The keys of the earlier lines.
        new: The keys of the later ones.
        same_place: Whether both are known to be one stretch of a file, so that their ends and
            their order are evidence too.
    """
    if same_place and old == new:
        return {at: Pair(at, True) for at in range(len(new))}
    pairing = _Pairing(old, new)
    pairing.stretch(range(len(old)), range(len(new)), same_place, 0)
    pairing.leftovers()
    return pairing.pairs


class _Pairing:
    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        self.old, self.new = old, new
        self.pairs: dict[int, Pair] = {}
        self.taken: set[int] = set()

    def add(self, at: int, old: int, sure: bool) -> None:
        self.pairs[at] = Pair(old, sure)
        self.taken.add(old)

    def stretch(self, olds: range, news: range, same_place: bool, depth: int) -> None:
        anchors = self.unique(olds, news)
        ordered = _in_order(anchors) if same_place else []
        for at, old in anchors:
            self.add(at, old, True)
        ends = [(news.start - 1, olds.start - 1), (news.stop, olds.stop)] * same_place
        self.spread([*anchors, *ends], olds, news)
        for at, old in set(anchors) - set(ordered):
            self.pairs[at] = Pair(old, self.weight_around(at, old) >= _DISTINCTIVE)
        if ordered and depth < _DEEPEST:
            for (top, above), (bottom, below) in pairwise([ends[0], *ordered, ends[1]]):
                if bottom - top > 1 and below - above > 1:
                    self.stretch(range(above + 1, below), range(top + 1, bottom), True, depth + 1)

    def unique(self, olds: range, news: range) -> list[tuple[int, int]]:
        """Return the telling lines that are free, and once each, on both sides."""
        both = set(self.old[olds.start : olds.stop]).intersection(self.new[news.start : news.stop])
        if not both:
            return []
        before, after = (
            _once(self.old, olds, both, self.taken),
            _once(self.new, news, both, self.pairs),
        )
        found = ((at, before.get(key, -1), key) for key, at in after.items())
        return [(at, old) for at, old, key in found if at >= 0 and old >= 0 and is_telling(key)]

    def spread(self, anchors: list[tuple[int, int]], olds: range, news: range) -> None:
        """Pair equal neighbours. One that could go with the lines above or below is in doubt."""
        reached: dict[tuple[int, int], int] = Counter()
        for step in (1, -1):
            for at, old in anchors:
                while (
                    (at := at + step) in news
                    and (old := old + step) in olds
                    and at not in self.pairs
                    and old not in self.taken
                    and self.new[at] == self.old[old]
                ):
                    reached[at, old] += 1
        new_uses, old_uses = Counter(at for at, _ in reached), Counter(old for _, old in reached)
        for (at, old), sides in sorted(reached.items(), key=lambda item: -item[1]):
            if at not in self.pairs and old not in self.taken:
                self.add(at, old, sides > 1 or new_uses[at] == 1 == old_uses[old])

    def weight_around(self, at: int, old: int) -> int:
        """Return the characters in the run of lines that moved along with one."""
        weight = len(self.new[at])
        for step in (1, -1):
            for distance in range(step, 6 * step, step):
                pair = self.pairs.get(at + distance)
                if pair is None or pair.old != old + distance:
                    break
                weight += len(self.new[at + distance])
        return weight

    def leftovers(self) -> None:
        """Pair, in order and in doubt, distinctive lines that occur several times."""
        free: dict[str, list[int]] = defaultdict(list)
        both = {key for key in set(self.old).intersection(self.new) if len(key) >= _DISTINCTIVE}
        for old in reversed(range(len(self.old))) if both else ():
            if self.old[old] in both and old not in self.taken:
                free[self.old[old]].append(old)
        for at, key in enumerate(self.new) if free else ():
            if at not in self.pairs and free.get(key) and is_telling(key):
                self.add(at, free[key].pop(), False)


def _once(
    keys: Sequence[str], span: range, among: set[str], used: Container[int]
) -> dict[str, int]:
    """Return where each of some keys is on a free line, or -1 if it is on several."""
    places: dict[str, int] = {}
    for at in span:
        if (key := keys[at]) in among and at not in used:
            places[key] = -1 if key in places else at
    return places


def _in_order(anchors: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the longest run of anchors that kept their order."""
    tails: list[int] = []
    last: list[int] = []
    before = []
    for number, (_, old) in enumerate(anchors):
        length = bisect_left(tails, old)
        before.append(last[length - 1] if length else -1)
        tails[length : length + 1], last[length : length + 1] = [old], [number]
    run, number = [], last[-1] if last else -1
    while number >= 0:
        run.append(anchors[number])
        number = before[number]
    return run[::-1]
