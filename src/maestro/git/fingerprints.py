"""Lines as numbers, so that what an agent wrote can be compared with what a commit added.

A fingerprint ignores white space. Its lowest bit says whether the line is distinctive: long enough
that two people are unlikely to write it by chance.
"""

from collections.abc import Iterable
from zlib import crc32

DISTINCTIVE_LENGTH = 12  # one more than "if err != nil {" has without its spaces
_WHITE_SPACE = b" \t\r\f\v"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def of_bytes(data: bytes) -> list[int]:
    """Return the fingerprint of each line that is not blank."""
    lines = data.removeprefix(_BYTE_ORDER_MARK).translate(None, _WHITE_SPACE).split(b"\n")
    return [crc32(line) << 1 | (len(line) >= DISTINCTIVE_LENGTH) for line in lines if line]


def of_text(text: str) -> list[int]:
    """Return the fingerprint of each line that is not blank."""
    return of_bytes(text.encode(errors="replace"))


def distinctive(fingerprints: Iterable[int]) -> set[int]:
    """Return the fingerprints of the distinctive lines."""
    return {fingerprint for fingerprint in fingerprints if fingerprint & 1}
