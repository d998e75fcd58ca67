"""Finds which items two sequences have in common, as `difflib` does, but fast on long sequences too."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import groupby, pairwise

_DIFFLIB_LIMIT = 250_000  # above this len(before) * len(after), difflib is too slow

_Pair = tuple[int, int]


class Alignment(SequenceMatcher[Hashable]):
    """Matches up the equal items of two sequences for a diff, starting with the items that occur once in each.

    difflib is quadratic, so a gap that is still too large is matched from its end, and then by position.
    The result is always a valid alignment, though it may not have the fewest changes.
    """

    def __init__(self, before: Sequence[Hashable], after: Sequence[Hashable]) -> None:
        super().__init__(None, (), ())
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        blocks = []
        # In a run of consecutive matches, each index minus the match's number stays the same.
        numbered = enumerate(self.matched_indexes())
        for _, run in groupby(numbered, lambda match: [index - match[0] for index in match[1]]):
            pairs = [pair for _, pair in run]
            blocks.append(Match(*pairs[0], len(pairs)))
        return [*blocks, Match(len(self._before), len(self._after), 0)]

    def matched_indexes(self) -> Iterator[_Pair]:
        before, after = self._before, self._after
        anchors = _anchors(before, after) if len(before) * len(after) > _DIFFLIB_LIMIT else []
        for (old, new), (old_end, new_end) in pairwise([(-1, -1), *anchors, (len(before), len(after))]):
            for left, right in _match_gap(before[old + 1 : old_end], after[new + 1 : new_end]):
                yield old + 1 + left, new + 1 + right
            if old_end < len(before):
                yield old_end, new_end


def _match_gap(before: Sequence[Hashable], after: Sequence[Hashable]) -> list[_Pair]:
    if not before or not after:
        return []
    if len(before) * len(after) <= _DIFFLIB_LIMIT:
        blocks = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
        return [(block.a + offset, block.b + offset) for block in blocks for offset in range(block.size)]
    shorter = min(len(before), len(after))
    tail = 0
    while tail < shorter and before[-1 - tail] == after[-1 - tail]:
        tail += 1
    in_place = [(index, index) for index in range(shorter - tail) if before[index] == after[index]]
    return [*in_place, *((len(before) - back, len(after) - back) for back in range(tail, 0, -1))]


def _anchors(before: Sequence[Hashable], after: Sequence[Hashable]) -> list[_Pair]:
    """Pairs the indexes of items that occur once in each sequence, keeping as many as stay in order (patience diff)."""
    counts = Counter(before), Counter(after)
    in_after = {item: index for index, item in enumerate(after) if counts[0][item] == counts[1][item] == 1}
    ends: list[_Pair] = []  # the best last pair for a chain of each length
    previous: dict[_Pair, _Pair | None] = {}
    for pair in ((index, in_after[item]) for index, item in enumerate(before) if item in in_after):
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain = []
    last = ends[-1] if ends else None
    while last:
        chain.append(last)
        last = previous[last]
    return chain[::-1]
