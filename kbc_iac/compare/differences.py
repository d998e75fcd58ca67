"""Lists the differences between two JSON documents, field by field."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.compare.equality import canonical, same
from kbc_iac.compare.match_list_items import SCRIPT_FIELDS, name_of, pair_by_label, unique_names
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, item_ids
from kbc_iac.model.plan import Difference

_EXPRESSIONS = ("condition", "source")
_KINDS: dict[str, Literal["added", "removed"]] = {
    "dictionary_item_added": "added",
    "dictionary_item_removed": "removed",
}


class _Step(NamedTuple):
    """One step of a path into a document: a key or list index, marked if the item there was added or removed."""

    name: str | int
    side: str = ""  # "before" if removed, "after" if added, and empty if on both sides


def differences(
    before: JsonObject, after: JsonObject, *, follow_moves: bool = False
) -> tuple[Difference, ...]:
    """Lists what was added, removed, changed or reordered, in the order of the documents.

    An item with an id is always followed to its new place in a list. `follow_moves` follows one with a name too.
    """
    if same(before, after):
        return ()
    from deepdiff import DeepDiff  # slow to import, and most plans change nothing

    pairing = _Pairing(follow_moves)
    old, new = pairing.pair(before, after, ())
    tree = DeepDiff(old, new, view="tree", ignore_private_variables=False, threshold_to_diff_deeper=0)
    numbered = [
        pairing.difference(_KINDS.get(report, "changed"), level.t1, level.t2)
        for report, levels in tree.items()
        for level in levels
    ]
    in_order = sorted([*numbered, *pairing.reorders], key=lambda pair: pair[0])
    return tuple(difference for _, difference in in_order)


class _Pairing:
    """Prepares two documents for the deepdiff library, so that it compares list items by identity, not by position.

    Lists become objects keyed by item, and equal parts are dropped. Each value to be reported as a whole is
    replaced by its index in `_values`; sorting by that index puts the differences in document order.
    """

    def __init__(self, follow_moves: bool) -> None:
        self._follow_moves = follow_moves
        self._values: list[tuple[JsonPath, Json]] = []
        self.reorders: list[tuple[int, Difference]] = []

    def pair(self, before: Json, after: Json, path: JsonPath) -> tuple[Json, Json]:
        if _is_reported_whole(before, after, path):
            return self._number(path, before), self._number(path, after)
        old: dict[_Step, Json] = {}
        new: dict[_Step, Json] = {}
        for step, sides in self._children(before, after, path):
            where = (*path, step.name)
            if step.side:
                (old if step.side == "before" else new)[step] = self._number(where, sides[0])
            elif not same(*sides):
                old[step], new[step] = self.pair(sides[0], sides[1], where)
        return old, new

    def difference(
        self, kind: Literal["added", "removed", "changed"], old: int, new: int
    ) -> tuple[int, Difference]:
        number = new if kind == "added" else old
        before = None if kind == "added" else self._values[old][1]
        after = None if kind == "removed" else self._values[new][1]
        return number, Difference(kind, self._values[number][0], before, after)

    def _number(self, path: JsonPath, value: Json) -> int:
        self._values.append((path, value))
        return len(self._values) - 1

    def _children(
        self, before: Json, after: Json, path: JsonPath
    ) -> Iterator[tuple[_Step, tuple[Json, ...]]]:
        if isinstance(before or after, dict):
            return _by_name(before or {}, after or {})
        old_ids, new_ids = item_ids(before or []), item_ids(after or [])
        if old_ids is None or new_ids is None:
            return self._without_ids(before or [], after or [], path)
        old, new = dict(zip(old_ids, before, strict=True)), dict(zip(new_ids, after, strict=True))
        self._note_order(path, [name for name in old if name in new], [name for name in new if name in old])
        return _by_name(old, new)

    def _without_ids(
        self, before: list[Json], after: list[Json], path: JsonPath
    ) -> Iterator[tuple[_Step, tuple[Json, ...]]]:
        aligned = list(_paired(before, after, range(len(before)), range(len(after)), (canonical, name_of)))
        pairs = {old: new for old, new in aligned if old is not None and new is not None}
        if self._follow_moves:
            pairs = _wherever_they_are(before, after, pairs)
            self._note_order(path, [pairs[old] for old in sorted(pairs)], sorted(pairs.values()))
        origins = {new: old for old, new in pairs.items()}
        for old, new in aligned:
            if old is not None and old not in pairs:
                yield _Step(old, "before"), (before[old],)
            if new in origins:
                yield _Step(new), (before[origins[new]], after[new])
            elif new is not None:
                yield _Step(new, "after"), (after[new],)

    def _note_order(self, path: JsonPath, old: Sequence[str | int], new: Sequence[str | int]) -> None:
        if old != new:
            self.reorders.append((len(self._values) - 1, Difference("reordered", path, old, new)))


def _is_reported_whole(before: Json, after: Json, path: JsonPath) -> bool:
    if not all(isinstance(side, dict | list) for side in (before, after)):
        return True
    if before and after and type(before) is not type(after):
        return True
    is_expression = path[:2] in (("configuration", "phases"), ("configuration", "tasks")) and len(path) > 3
    return bool(path) and (path[-1] in SCRIPT_FIELDS or (is_expression and path[-1] in _EXPRESSIONS))


def _by_name(before: JsonObject, after: JsonObject) -> Iterator[tuple[_Step, tuple[Json, ...]]]:
    for name, value in after.items():
        yield (_Step(name), (before[name], value)) if name in before else (_Step(name, "after"), (value,))
    yield from ((_Step(name, "before"), (value,)) for name, value in before.items() if name not in after)


def _wherever_they_are(before: list[Json], after: list[Json], aligned: dict[int, int]) -> dict[int, int]:
    """Pairs the items of the same name, and then equal namesakes. The rest keep their partners in the alignment."""
    pairs: dict[int, int] = {}

    def keep(candidates: dict[int, int]) -> None:
        taken = set(pairs.values())
        pairs.update({old: new for old, new in candidates.items() if old not in pairs and new not in taken})

    pair_by_label(unique_names(before), unique_names(after), pairs)
    keep({old: new for old, new in aligned.items() if same(before[old], after[new])})
    contents = [[name_of(item) and canonical(item) for item in side] for side in (before, after)]
    pair_by_label(contents[0], contents[1], pairs)
    keep(aligned)
    return pairs


def _paired(
    before: list[Json],
    after: list[Json],
    olds: range,
    news: range,
    keys: Sequence[Callable[[Json], Hashable]],
) -> Iterator[tuple[int | None, int | None]]:
    """Pairs the indexes of items that are alike by the first key, then the rest by the next, and last by position."""
    if not keys:
        yield from zip_longest(olds, news)
        return
    matcher = Alignment([keys[0](before[old]) for old in olds], [keys[0](after[new]) for new in news])
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        other_keys = keys[1:] if tag == "replace" else ()
        yield from _paired(before, after, olds[old_start:old_end], news[new_start:new_end], other_keys)
