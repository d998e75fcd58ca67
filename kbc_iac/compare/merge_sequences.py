"""Three-way merge of lists whose items have no names, such as SQL statements and lines of text.

The sides are aligned as git aligns them. Alignment sees a moved item as one removed and one added, so the
result is then checked for lost, duplicated and misordered items.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.compare.equality import canonical, same
from kbc_iac.compare.match_list_items import Originals
from kbc_iac.model.json_values import Json

# Merges (base, ours, theirs) for one item that both sides edited, or returns None for a conflict.
MergeItem = Callable[[Json, Json, Json], Json]


def merge_sequences(
    base: list[Json], ours: list[Json], theirs: list[Json], merge_item: MergeItem = lambda *_: None
) -> list[Json] | None:
    """Merges two edited versions of a list, given the original. Returns None if their changes conflict."""
    sides = (base, ours, theirs)
    texts = [[canonical(item) for item in side] for side in sides]
    merged: list[Json] = []
    combined: set[str] = set()  # the inputs and results of `merge_item`, which the checks below skip
    for in_base, in_ours, in_theirs in _hunks(texts):
        for old, left, right in _split_hunk(base[in_base], ours[in_ours], theirs[in_theirs]):
            if same(left, right) or same(old, right):
                merged += left
            elif same(old, left):
                merged += right
            elif len(old) == len(left) == len(right) == 1 and (item := merge_item(*old, *left, *right)):
                merged.append(item)
                combined.update(map(canonical, (*old, *left, *right, item)))
            else:
                return None
    if not _keeps_counts_and_order([*texts, list(map(canonical, merged))], combined):
        return None
    by_text = [
        {text: item for text, item in zip(keys, side, strict=True) if text not in combined}
        for keys, side in zip(texts, sides, strict=True)
    ]
    return None if edited_and_deleted(*by_text) else merged


def edited_and_deleted(
    base: Mapping[str, Json], ours: Mapping[str, Json], theirs: Mapping[str, Json]
) -> dict[str, set[int]]:
    """Finds merge conflicts where one side may have edited or renamed an item that the other side deleted.

    Returns the new name of each such item, with the indexes of the original items that it may have come from.
    """
    removed = {index for index, name in enumerate(base) if name not in ours and name not in theirs}
    if not removed:
        return {}
    originals = Originals(list(base.values()))
    edited = {**ours, **theirs}
    made_from = {name: originals.sources_of(item) for name, item in edited.items() if name not in base}
    for name in made_from.keys() & ours.keys() & theirs.keys():  # both sides made the same edit
        removed -= made_from[name]
    return {name: sources & removed for name, sources in made_from.items() if sources & removed}


def allowed_counts(base: int, ours: int, theirs: int) -> set[int]:
    """Works out how many copies of an item a three-way merge may end with, from its count in each version."""
    our_change, their_change = ours - base, theirs - base
    with_both = base + our_change + their_change
    if our_change * their_change <= 0:
        return {with_both}
    # Both sides added copies, or both removed some. That is one change, or may be two if `base` had the item.
    return {base + max(our_change, their_change, key=abs), *([with_both] if base else [])}


def agree_in_order(first: Sequence[str], second: Sequence[str]) -> bool:
    """Says whether the names that are in both lists come in the same order in each."""
    shared = set(first) & set(second)
    return [name for name in first if name in shared] == [name for name in second if name in shared]


def _keeps_counts_and_order(texts: Sequence[list[str]], combined: set[str]) -> bool:
    """Says whether a merged list is sound: no item was lost, duplicated or put out of order."""
    counts = [Counter(side) for side in texts]  # base, ours, theirs and merged
    # Empty lines and lone brackets are not counted, since they come and go with the code around them.
    counted = (text for text in set().union(*counts) - combined if any(map(str.isalnum, text)))
    if not all(counts[3][text] in allowed_counts(*(count[text] for count in counts[:3])) for text in counted):
        return False
    once_in_each = {text for text in texts[0] if all(count[text] == 1 for count in counts)}
    base, ours, theirs, merged = ([text for text in side if text in once_in_each] for side in texts)
    return (merged, base) in ((ours, theirs), (theirs, ours)) or ours == theirs == merged


def _split_hunk(*hunk: list[Json]) -> Iterator[tuple[list[Json], ...]]:
    """Splits a changed stretch into single items if all versions are equally long, so that adjacent edits can merge."""
    if len(set(map(len, hunk))) == 1:
        yield from (([old], [left], [right]) for old, left, right in zip(*hunk, strict=True))
    else:
        yield hunk


def _hunks(texts: Sequence[list[str]]) -> Iterator[list[slice]]:
    """Cuts three versions of a list into matching slices, alternating between changed stretches and unchanged items."""
    base, ours, theirs = texts
    in_ours, in_theirs = (dict(Alignment(base, side).matched_indexes()) for side in (ours, theirs))
    unchanged = [(index, in_ours[index], in_theirs[index]) for index in in_ours if index in in_theirs]
    for previous, current in pairwise([(-1, -1, -1), *unchanged, (len(base), len(ours), len(theirs))]):
        yield [slice(start + 1, end) for start, end in zip(previous, current, strict=True)]
        yield [slice(index, index + 1) for index in current]
