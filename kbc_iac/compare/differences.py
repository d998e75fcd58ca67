"""Lists the differences between two JSON documents, field by field."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.compare.equality import canonical, same
from kbc_iac.compare.match_list_items import SCRIPT_FIELDS, name_of, pair_by_label, unique_names
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, item_ids
from kbc_iac.model.plan import Difference

_EXPRESSIONS = ("condition", "source")


def differences(
    before: JsonObject, after: JsonObject, *, follow_moves: bool = False
) -> tuple[Difference, ...]:
    """Lists what was added, removed, changed or reordered, in the order of the documents.

    An item with an id is always followed to its new place in a list. `follow_moves` follows one with a name too.
    """
    return tuple(_Differ(follow_moves).compare(before, after, ()))


class _Differ(NamedTuple):
    follow_moves: bool

    def compare(self, before: Json, after: Json, path: JsonPath) -> Iterator[Difference]:
        if same(before, after):
            return
        if _is_reported_whole(before, after, path):
            yield Difference("changed", path, before, after)
        elif isinstance(before or after, dict):
            yield from self._by_name(before or {}, after or {}, path)
        else:
            yield from self._lists(before or [], after or [], path)

    def _by_name(self, before: JsonObject, after: JsonObject, path: JsonPath) -> Iterator[Difference]:
        for name, value in after.items():
            if name in before:
                yield from self.compare(before[name], value, (*path, name))
            else:
                yield Difference("added", (*path, name), None, value)
        for name, value in before.items():
            if name not in after:
                yield Difference("removed", (*path, name), value, None)

    def _lists(self, before: list[Json], after: list[Json], path: JsonPath) -> Iterator[Difference]:
        old_ids, new_ids = item_ids(before), item_ids(after)
        if old_ids is None or new_ids is None:
            yield from self._without_ids(before, after, path)
            return
        old, new = dict(zip(old_ids, before, strict=True)), dict(zip(new_ids, after, strict=True))
        yield from _order(path, [name for name in old if name in new], [name for name in new if name in old])
        yield from self._by_name(old, new, path)

    def _without_ids(self, before: list[Json], after: list[Json], path: JsonPath) -> Iterator[Difference]:
        aligned = list(_paired(before, after, range(len(before)), range(len(after)), (canonical, name_of)))
        pairs = {old: new for old, new in aligned if old is not None and new is not None}
        if self.follow_moves:
            pairs = _wherever_they_are(before, after, pairs)
            yield from _order(path, [pairs[old] for old in sorted(pairs)], sorted(pairs.values()))
        origins = {new: old for old, new in pairs.items()}
        for old, new in aligned:
            if old is not None and old not in pairs:
                yield Difference("removed", (*path, old), before[old], None)
            if new in origins:
                yield from self.compare(before[origins[new]], after[new], (*path, new))
            elif new is not None:
                yield Difference("added", (*path, new), None, after[new])


def _order(path: JsonPath, old: Sequence[str | int], new: Sequence[str | int]) -> Iterator[Difference]:
    if old != new:
        yield Difference("reordered", path, old, new)


def _is_reported_whole(before: Json, after: Json, path: JsonPath) -> bool:
    if not all(isinstance(side, dict | list) for side in (before, after)):
        return True
    if before and after and type(before) is not type(after):
        return True
    is_expression = path[:2] in (("configuration", "phases"), ("configuration", "tasks")) and len(path) > 3
    return bool(path) and (path[-1] in SCRIPT_FIELDS or (is_expression and path[-1] in _EXPRESSIONS))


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
