"""Three-way merge of items that have no names, such as SQL statements and lines of text.

It lines the sides up as git does. An alignment sees a move as one item removed and another added,
so the result is then checked for what that can hide.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.compare.equality import canonical, same
from kbc_iac.compare.match_list_items import Originals
from kbc_iac.model.json_values import Json

# Combines the edits that both sides made in one item's place, or gives None.
MergeItem = Callable[[Json, Json, Json], Json]


def merge_sequences(
    base: list[Json], ours: list[Json], theirs: list[Json], merge_item: MergeItem = lambda *_: None
) -> list[Json] | None:
    """None if they conflict."""
    sides = (base, ours, theirs)
    texts = [[canonical(item) for item in side] for side in sides]
    merged: list[Json] = []
    combined: set[str] = set()  # the items that `merge_item` has accounted for
    for old, mine, yours in _hunks(texts):
        for was, left, right in _pieces(base[old], ours[mine], theirs[yours]):
            if same(left, right) or same(was, right):
                merged += left
            elif same(was, left):
                merged += right
            elif len(was) == len(left) == len(right) == 1 and (item := merge_item(*was, *left, *right)):
                merged.append(item)
                combined.update(map(canonical, (*was, *left, *right, item)))
            else:
                return None
    if not _is_as_meant([*texts, list(map(canonical, merged))], combined):
        return None
    by_text = [
        {text: item for text, item in zip(own, side, strict=True) if text not in combined}
        for own, side in zip(texts, sides, strict=True)
    ]
    return None if revived(*by_text) else merged


def revived(
    base: Mapping[str, Json], ours: Mapping[str, Json], theirs: Mapping[str, Json]
) -> dict[str, set[int]]:
    """Each new item that may be an edited or renamed form of some that both sides lack, with their positions."""
    removed = {index for index, name in enumerate(base) if name not in ours and name not in theirs}
    if not removed:
        return {}
    originals, added = Originals(list(base.values())), {**ours, **theirs}
    made_from = {name: originals.sources_of(item) for name, item in added.items() if name not in base}
    for name in made_from.keys() & ours.keys() & theirs.keys():  # both sides made the same edit
        removed -= made_from[name]
    return {name: sources & removed for name, sources in made_from.items() if sources & removed}


def right_counts(base: int, ours: int, theirs: int) -> set[int]:
    """How often an item may be in a merge, given how often each side has it."""
    mine, yours = ours - base, theirs - base
    if mine * yours <= 0:
        return {base + mine + yours}
    # Both added it, or both removed it: that is one change, or two if the item repeats anyway.
    return {base + max(mine, yours, key=abs), *([base + mine + yours] if base else [])}


def agree_in_order(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether the names that both have come in the same order."""
    shared = set(one) & set(other)
    return [name for name in one if name in shared] == [name for name in other if name in shared]


def _is_as_meant(texts: Sequence[list[str]], combined: set[str]) -> bool:
    """Whether the last list, the merged one, has each item as often as the sides meant, and in their order."""
    counts = [Counter(side) for side in texts]
    # An empty line or a closing bracket comes and goes with the code around it.
    counted = (text for text in set().union(*counts) - combined if any(map(str.isalnum, text)))
    if not all(counts[3][text] in right_counts(*(count[text] for count in counts[:3])) for text in counted):
        return False
    base, ours, theirs, merged = (
        [text for text in side if all(count[text] == 1 for count in counts)] for side in texts
    )
    return (merged, base) in ((ours, theirs), (theirs, ours)) or ours == theirs == merged


def _pieces(*hunk: list[Json]) -> Iterator[tuple[list[Json], ...]]:
    """Where nothing was added or removed, edits to neighbours do not get in each other's way."""
    if len(set(map(len, hunk))) == 1:
        yield from (([was], [left], [right]) for was, left, right in zip(*hunk, strict=True))
    else:
        yield hunk


def _hunks(texts: Sequence[list[str]]) -> Iterator[tuple[slice, slice, slice]]:
    """Cuts the three sides around each item that both sides left alone."""
    base, ours, theirs = texts
    in_ours, in_theirs = _survivors(base, ours), _survivors(base, theirs)
    anchors = [
        (index, in_ours[index], in_theirs[index]) for index in sorted(in_ours.keys() & in_theirs.keys())
    ]
    old = mine = yours = 0
    for old_end, mine_end, yours_end in [*anchors, (len(base), len(ours), len(theirs))]:
        yield slice(old, old_end), slice(mine, mine_end), slice(yours, yours_end)
        old, mine, yours = old_end + 1, mine_end + 1, yours_end + 1
        yield slice(old_end, old), slice(mine_end, mine), slice(yours_end, yours)


def _survivors(base: list[str], side: list[str]) -> dict[int, int]:
    blocks = Alignment(base, side).get_matching_blocks()
    return {block.a + offset: block.b + offset for block in blocks for offset in range(block.size)}
