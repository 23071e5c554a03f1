"""Finding the files that must be settled together, because they may hold the same call.

Each file has the CRC-32 of its keys and node ids. A chance match only makes a group larger.
"""

import sys
from array import array
from collections.abc import Iterable
from itertools import chain
from zlib import crc32

from maestro.model import Facts


def signature(facts: Facts) -> bytes:
    """Return the hashes by which a file is matched with others."""
    related = {
        name for n in facts.nodes.values() if not n.absent for name in (n.id, n.parent) if name
    }
    related.update(f"run {bill.run}" for bill in facts.bills)
    related.update(key for _, key in facts.holds)
    hashes = array("I", map(crc32, map(str.encode, chain(facts.steps, facts.tools, related))))
    if sys.byteorder == "big":
        hashes.byteswap()
    return hashes.tobytes()


def groups(signatures: dict[int, bytes], changed: Iterable[int], stale: bytes) -> list[list[int]]:
    """Return every group of related files that has a changed one in it.

    Args:
        signatures: Of every file in the index.
        changed: The files to start from.
        stale: Hashes that changed or removed files no longer have; their holders are affected too.
    """
    rest = {file: memoryview(data).cast("I") for file, data in signatures.items()}
    found = {file: rest.pop(file) for file in changed if file in rest}
    fresh = [*found.values(), memoryview(stale).cast("I")]
    while rest and (wanted := set(chain.from_iterable(fresh))):
        hits = [file for file, hashes in rest.items() if not wanted.isdisjoint(hashes)]
        fresh = [found.setdefault(file, rest.pop(file)) for file in hits]

    group_of: dict[int, list[int]] = {}
    holder: dict[int, int] = {}
    for file, hashes in found.items():
        mine = dict.fromkeys(hashes, file)
        group = group_of[file] = [file]
        for other in {holder[shared] for shared in holder.keys() & mine.keys()}:
            if (theirs := group_of[other]) is not group:
                small, group = sorted((theirs, group), key=len)
                group += small
                group_of.update(dict.fromkeys(small, group))
        holder.update(mine)
    return list({id(group): group for group in group_of.values()}.values())
