"""Sums over everything reachable, counting what is shared once. No recursion, and cycles end."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from maestro.index.sums import ZERO, add, less
from maestro.model import Tally


def components(links: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    """Yield the strongly connected components, each after all that it leads to (Tarjan)."""
    order: dict[str, int] = {}
    low: dict[str, int] = {}
    stack: list[str] = []
    for start in links:
        if start in order:
            continue
        order[start] = low[start] = len(order)
        path = [(start, iter(links[start]), len(stack))]
        stack.append(start)
        while path:
            node, rest, base = path[-1]
            for other in rest:
                if other not in order:
                    order[other] = low[other] = len(order)
                    path.append((other, iter(links[other]), len(stack)))
                    stack.append(other)
                    break
                if other in low:
                    low[node] = min(low[node], order[other])
            else:
                path.pop()
                if low[node] < order[node]:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
                    continue
                yield (group := stack[base:])
                del stack[base:]
                for member in group:
                    del low[member]


def sum_behind(
    links: Mapping[str, Sequence[str]], holds: Mapping[str, Sequence[int]], lots: Sequence[Tally]
) -> dict[str, Tally]:
    """Return for each node the sum of the distinct lots held by it or by any node it leads to.

    Each node's lots are the bits of one integer. Joining two sets adds only the bits that are new,
    or subtracts those that are shared, whichever are fewer.
    """
    waiting = Counter(other for others in links.values() for other in others)
    bits: dict[str, int] = {}
    sums: dict[str, Tally] = {}

    def of(mask: int) -> Tally:
        parts = []
        while mask:
            parts.append(lots[top := mask.bit_length() - 1])
            mask ^= 1 << top
        return add(parts)

    for group in components(links):
        mask, parts = 0, []
        for node in group:
            for other in links[node]:
                theirs = bits.get(other, 0)
                if not (shared := theirs & mask):
                    parts.append(sums[other] if theirs else ZERO)
                elif 2 * shared.bit_count() < theirs.bit_count():
                    parts.append(less(sums[other], of(shared)))
                else:
                    parts.append(of(theirs ^ shared))
                mask |= theirs
                waiting[other] -= 1
                if not waiting[other]:
                    bits.pop(other, None)
        for lot in {lot for node in group for lot in holds.get(node, ())}:
            if not mask & (bit := 1 << lot):
                mask |= bit
                parts.append(lots[lot])
        total = parts[0] if len(parts) == 1 else add(parts)
        for node in group:
            sums[node] = total
            if waiting[node]:
                bits[node] = mask
    return sums
