"""Lines two sequences up, in little time at any size."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import groupby, pairwise

_AFFORDABLE = 250_000  # pairs of items: difflib's time grows with their number, and faster

_Pair = tuple[int, int]


class Alignment(SequenceMatcher[Hashable]):
    """difflib's matcher, which is quadratic, on the gaps between items that occur once on each side.

    A gap that is still too large is matched from its ends, and then by position. The result is always
    a true alignment, though maybe not the shortest.
    """

    def __init__(self, before: Sequence[Hashable], after: Sequence[Hashable]) -> None:
        super().__init__(None, (), ())
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        blocks = []
        # Along one run of matches, both positions rise with the count.
        for _, run in groupby(enumerate(self._pairs()), lambda one: (one[1][0] - one[0], one[1][1] - one[0])):
            pairs = [pair for _, pair in run]
            blocks.append(Match(*pairs[0], len(pairs)))
        return [*blocks, Match(len(self._before), len(self._after), 0)]

    def _pairs(self) -> Iterator[_Pair]:
        before, after = self._before, self._after
        anchors = _anchors(before, after) if len(before) * len(after) > _AFFORDABLE else []
        for (old, new), (old_end, new_end) in pairwise([(-1, -1), *anchors, (len(before), len(after))]):
            for left, right in _in_gap(before[old + 1 : old_end], after[new + 1 : new_end]):
                yield old + 1 + left, new + 1 + right
            if old_end < len(before):
                yield old_end, new_end


def _in_gap(before: Sequence[Hashable], after: Sequence[Hashable]) -> list[_Pair]:
    if not before or not after:
        return []
    if len(before) * len(after) <= _AFFORDABLE:
        blocks = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
        return [(block.a + offset, block.b + offset) for block in blocks for offset in range(block.size)]
    shorter, tail = min(len(before), len(after)), 0
    while tail < shorter and before[-1 - tail] == after[-1 - tail]:
        tail += 1
    in_place = [(index, index) for index in range(shorter - tail) if before[index] == after[index]]
    return [*in_place, *((len(before) - back, len(after) - back) for back in range(tail, 0, -1))]


def _anchors(before: Sequence[Hashable], after: Sequence[Hashable]) -> list[_Pair]:
    """The longest chain of unique items that keeps its order, as in a patience diff."""
    counts = Counter(before), Counter(after)
    places = {item: index for index, item in enumerate(after) if counts[0][item] == counts[1][item] == 1}
    ends: list[_Pair] = []  # the best last pair for a chain of each length
    previous: dict[_Pair, _Pair | None] = {}
    for pair in ((index, places[item]) for index, item in enumerate(before) if item in places):
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain, last = [], ends[-1] if ends else None
    while last:
        chain.append(last)
        last = previous[last]
    return chain[::-1]
