"""Telling from a log's raw bytes, without decoding it, whose edits resemble some text."""

import string
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from maestro.model import FileChange

_LONGEST = 150  # a longer piece is the JSON between two strings
_ALIKE, _TELLING = 0.3, 40  # a share, and a number of letters and digits
_DROPPED = bytes(set(range(256)) - set((string.ascii_letters + string.digits + "\n").encode()))


def _pieces(data: bytes) -> set[bytes]:
    """Cut JSON at the newlines in its strings, keeping only what no writer escapes."""
    data = data.replace(b"\\n", b"\n").replace(b"\\t", b"").replace(b"\\r", b"")
    return set(data.translate(None, _DROPPED).split(b"\n"))


def _weight(pieces: Iterable[bytes]) -> int:
    return sum(size for size in map(len, pieces) if size <= _LONGEST)


class Screen:
    """Compares a text with what logs hold of other paths.

    Attributes:
        searched: The bytes read so far.
    """

    def __init__(self, text: str) -> None:
        self._ours, self.searched = _pieces(msgspec.json.encode(text)), 0
        self._size = _weight(self._ours)
        self._shared: dict[str, set[bytes]] = defaultdict(set)

    def read(
        self, log: str, marks: list[tuple[int, int]], changes: list[tuple[str, FileChange]]
    ) -> None:
        """Take in the records of some changes, each given with its file's name."""
        span, data = (0, 0), b""
        with open(log, "rb") as file:
            for name, change in changes:
                first, last = (bisect_left(marks, (n, -1)) for n in (change.start, change.position))
                start = marks[first - 1][1] if first else 0
                end = marks[last][1] if last < len(marks) else -1
                if (start, end) != span:
                    file.seek(start)
                    span, data = (start, end), file.read(max(end - start, -1))
                    self.searched += len(data)
                for record in _records(data, name):
                    self._compare(change.path, _pieces(record))

    def _compare(self, path: str, theirs: set[bytes]) -> None:
        size = _weight(shared := self._ours & theirs)
        if size >= min(_TELLING, self._size / 2) and size >= _ALIKE * min(
            self._size, _weight(theirs)
        ):
            self._shared[path] |= shared

    def alike(self) -> list[str]:
        """Return the paths with a record that is largely the text, or in it; the closest first."""
        return sorted(self._shared, key=lambda path: (-_weight(self._shared[path]), path))


def _records(data: bytes, name: str) -> Iterator[bytes]:
    """Yield the lines that name a file, or all of them if its name might be escaped there."""
    needle, end = name.encode() if name.isascii() else b"{", 0
    while (at := data.find(needle, end)) >= 0:
        end = data.find(b"\n", at) + 1 or len(data)
        yield data[data.rfind(b"\n", 0, at) + 1 : end]
