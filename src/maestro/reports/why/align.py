"""Telling which lines of one text are which lines of another, moved or not.

Lines that occur once in each text anchor the rest, as in Heckel's and the patience diff.
"""

import functools
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import pairwise

from msgspec import Struct

_DISTINCTIVE = 20  # characters from which a line is unlikely to be written twice by chance
_NEVER_FILLER = 40  # characters from which a line is not searched for filler
_FILLER = re.compile(r"\[REDACTED:[a-z-]+\]|\b(?:else|end|fi|done|pass|try|break|return)\b|</\w+>")
_WORD = re.compile(r"\w")
_DEEPEST = 8  # how often the gaps between anchors are searched for anchors of their own
_NEIGHBOURS = 5  # lines on each side that can vouch for a line that moved


class Pair(Struct, frozen=True, gc=False):
    """The old line that a new line is, and whether that is beyond reasonable doubt."""

    old: int
    sure: bool


_Anchor = tuple[int, int]  # a line's place in the new text, and in the old one


@functools.lru_cache(maxsize=1 << 16)  # the versions of a file have most lines in common
def key_of(line: str) -> str:
    """Return a line as it is compared: whatever its indentation and spacing."""
    return " ".join(line.split())


@functools.lru_cache(maxsize=1 << 16)
def is_telling(key: str) -> bool:
    """Tell whether a line's text says anything of where it came from, as ``}`` does not."""
    if len(key) < _NEVER_FILLER:
        key = _FILLER.sub("", key)
    return bool(_WORD.search(key))


def align(old: Sequence[str], new: Sequence[str], *, same_place: bool = True) -> dict[int, Pair]:
    """Pair new lines with old ones, each at most once.

    Args:
        old: The keys of the earlier lines.
        new: The keys of the later ones.
        same_place: Whether both are known to be one stretch of a file, so that their ends and
            their order are evidence too.

    Returns:
        For the place of each new line that is an old one, which it is.
    """
    if same_place and old == new:
        return {place: Pair(place, sure=True) for place in range(len(new))}
    if not old or not new:
        return {}
    pairing = _Pairing(old, new, same_place)
    pairing.pair_stretch(range(len(old)), range(len(new)), depth=0)
    pairing.pair_repeated_lines()
    return pairing.pairs


class _Pairing:
    def __init__(self, old: Sequence[str], new: Sequence[str], same_place: bool) -> None:
        self.old, self.new, self.same_place = old, new, same_place
        self.pairs: dict[int, Pair] = {}
        self.taken: set[int] = set()  # the old lines that have been paired

    def pair(self, new: int, old: int, sure: bool) -> None:
        self.pairs[new] = Pair(old, sure)
        self.taken.add(old)

    def is_free(self, new: int, old: int) -> bool:
        return new not in self.pairs and old not in self.taken

    def pair_stretch(self, olds: range, news: range, depth: int) -> None:
        """Pair the anchors of a stretch, then their neighbours, then the gaps between them."""
        anchors = self.find_anchors(olds, news)
        self.pairs.update({new: Pair(old, True) for new, old in anchors})
        self.taken.update([old for _, old in anchors])
        top, bottom = (news.start - 1, olds.start - 1), (news.stop, olds.stop)
        self.pair_neighbours([*anchors, top, bottom] if self.same_place else anchors, olds, news)
        in_order = _longest_in_order(anchors) if self.same_place else []
        moved = set(anchors).difference(in_order) if len(in_order) < len(anchors) else ()
        for new, old in moved:
            self.pair(new, old, sure=self.characters_moved_with(new, old) >= _DISTINCTIVE)
        if not in_order or depth == _DEEPEST:
            return
        for (new_above, old_above), (new_below, old_below) in pairwise([top, *in_order, bottom]):
            if new_below - new_above > 1 and old_below - old_above > 1:
                old_gap, new_gap = range(old_above + 1, old_below), range(new_above + 1, new_below)
                if self.taken.issuperset(old_gap):
                    continue
                self.pair_stretch(old_gap, new_gap, depth + 1)

    def find_anchors(self, olds: range, news: range) -> list[_Anchor]:
        """Return the telling lines that are free, and there once, on both sides."""
        both = set(self.old[olds.start : olds.stop]).intersection(self.new[news.start : news.stop])
        if not both:
            return []
        in_old = _single_places(self.old, olds, both, used=self.taken)
        in_new = _single_places(self.new, news, both, used=self.pairs)
        return [
            (new, in_old[key]) for key, new in in_new.items() if key in in_old and is_telling(key)
        ]

    def pair_neighbours(self, anchors: list[_Anchor], olds: range, news: range) -> None:
        """Pair equal neighbours. One that could go with the lines above or below is in doubt."""
        below, above = (self.equal_neighbours(anchors, step, olds, news) for step in (1, -1))
        if not below and not above:
            return
        from_both_sides = set(below).intersection(above)
        options = dict.fromkeys(below + above)
        options_of_new = Counter([new for new, _ in options])
        options_of_old = Counter([old for _, old in options])
        for new, old in below:
            if (new, old) in from_both_sides and self.is_free(new, old):
                self.pair(new, old, sure=True)
        for new, old in options:
            if self.is_free(new, old):
                self.pair(new, old, sure=options_of_new[new] == options_of_old[old] == 1)

    def equal_neighbours(
        self, anchors: list[_Anchor], step: int, olds: range, news: range
    ) -> list[_Anchor]:
        """Return the free lines that go on alike on both sides from each anchor, down or up."""
        found = []
        paired, taken, new_keys, old_keys = self.pairs, self.taken, self.new, self.old
        for new, old in anchors:
            while (new := new + step) not in paired and (old := old + step) not in taken:
                if new not in news or old not in olds or new_keys[new] != old_keys[old]:
                    break
                found.append((new, old))
        return found

    def characters_moved_with(self, new: int, old: int) -> int:
        """Return the length of the run of lines that moved along with one."""
        characters = len(self.new[new])
        for step in (1, -1):
            for distance in range(step, (_NEIGHBOURS + 1) * step, step):
                neighbour = self.pairs.get(new + distance)
                if neighbour is None or neighbour.old != old + distance:
                    break
                characters += len(self.new[new + distance])
        return characters

    def pair_repeated_lines(self) -> None:
        """Pair, in order and in doubt, the distinctive lines that are still free."""
        free: dict[str, list[int]] = defaultdict(list)
        for old in sorted(set(range(len(self.old))) - self.taken, reverse=True):
            if len(self.old[old]) >= _DISTINCTIVE:
                free[self.old[old]].append(old)
        for new, key in enumerate(self.new if free else ()):
            if key in free and new not in self.pairs and free[key] and is_telling(key):
                self.pair(new, free[key].pop(), sure=False)


def _single_places(
    keys: Sequence[str], span: range, among: set[str], used: Container[int]
) -> dict[str, int]:
    """Return where each of some keys is, if it is on exactly one free line."""
    places: dict[str, int] = {}
    repeated = set()
    for place in span:
        if (key := keys[place]) in among and place not in used:
            if key in places:
                repeated.add(key)
            places[key] = place
    for key in repeated:
        del places[key]
    return places


def _longest_in_order(anchors: list[_Anchor]) -> list[_Anchor]:
    """Return the longest run of anchors that kept their order, found by patience sorting."""
    olds = [old for _, old in anchors]
    if olds == sorted(olds):
        return anchors
    lowest_ends: list[int] = []  # for each length of a run, the lowest old place it can end in
    last_of_run: list[int] = []  # and the number of the anchor that it then ends in
    previous: list[int | None] = []  # for each anchor, the one before it in its run
    for number, old in enumerate(olds):
        length = bisect_left(lowest_ends, old)
        previous.append(last_of_run[length - 1] if length else None)
        if length == len(lowest_ends):
            lowest_ends.append(old)
            last_of_run.append(number)
        else:
            lowest_ends[length], last_of_run[length] = old, number
    run = []
    link = last_of_run[-1] if last_of_run else None
    while link is not None:
        run.append(anchors[link])
        link = previous[link]
    return run[::-1]
