"""Three-way merge of JSON: objects by key, lists by their items' names or by alignment, and text by line.

It never guesses. Where it cannot tell which item an edit belongs to, it reports a conflict.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

from kbc_iac.compare.equality import canonical, same
from kbc_iac.compare.match_list_items import Originals, name_of, unique_names
from kbc_iac.compare.merge_sequences import agree_in_order, merge_sequences, revived
from kbc_iac.compare.moved_items import conflicting_moves
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, item_ids

_ABSENT = object()
_CODE_FIELDS = ("codes", "script")
Item = TypeVar("Item")


class Merged(NamedTuple):
    value: Json  # holds `ours` wherever the two changed the same thing
    conflicts: tuple[JsonPath, ...]  # list items go by id where they have one, else by their index in `ours`


def merge(base: Json, ours: Json, theirs: Json) -> Merged:
    """`ours`, with the changes that `theirs` made to `base`."""
    conflicts: list[JsonPath] = []
    merged = _merge(base, ours, theirs, (), conflicts)
    if not conflicts and not same(base, theirs) and not same(base, ours):
        conflicts = conflicting_moves(base, ours, theirs, merged)
    return Merged(merged, tuple(conflicts))


def includes_changes(base: Json, ours: Json, theirs: Json) -> bool:
    """Whether `ours` already has every change that `theirs` made to `base`."""
    merged = merge(base, ours, theirs)
    return not merged.conflicts and same(merged.value, ours)


def interleaved(primary: list[Item], other: list[Item]) -> list[Item]:
    """`primary`, with each name that only `other` has put after the one that it follows there."""
    order, known = list(primary), set(primary)
    for index, name in enumerate(other):
        if name not in known:
            order.insert(order.index(other[index - 1]) + 1 if index else 0, name)
    return order


def _merge(base: Json, ours: Json, theirs: Json, path: JsonPath, conflicts: list[JsonPath]) -> Json:
    if _alike(ours, theirs) or _alike(base, theirs):
        return ours
    if _alike(base, ours):
        return theirs
    sides = ([] if base is _ABSENT else base, ours, theirs)
    merged: Json = None
    if all(isinstance(side, dict) or side == [] for side in sides):
        merged = _merge_objects(dict(sides[0]), dict(ours), dict(theirs), path, conflicts)
    elif all(isinstance(side, list) or side == {} for side in sides):
        merged = _merge_lists(list(sides[0]), list(ours), list(theirs), path, conflicts)
    elif all(isinstance(side, str) for side in sides):
        lines = merge_sequences(base.split("\n"), ours.split("\n"), theirs.split("\n"))
        merged = None if lines is None else "\n".join(lines)
    if merged is None:
        conflicts.append(path)
        return ours
    return merged


def _alike(one: Json, other: Json) -> bool:
    return one is other if one is _ABSENT or other is _ABSENT else same(one, other)


def _merge_objects(
    base: JsonObject, ours: JsonObject, theirs: JsonObject, path: JsonPath, conflicts: list[JsonPath]
) -> JsonObject:
    merged = {
        key: _merge(
            base.get(key, _ABSENT), ours.get(key, _ABSENT), theirs.get(key, _ABSENT), (*path, key), conflicts
        )
        for key in interleaved(list(ours), list(theirs))
    }
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def _merge_lists(
    base: list[Json], ours: list[Json], theirs: list[Json], path: JsonPath, conflicts: list[JsonPath]
) -> list[Json] | None:
    """None if the lists conflict as a whole."""
    sides = (base, ours, theirs)
    by_id = [dict(zip(ids, side, strict=True)) for side in sides if (ids := item_ids(side)) is not None]
    if len(by_id) == len(sides):
        return _in_merged_order(_merge_objects(by_id[0], by_id[1], by_id[2], path, conflicts), by_id)
    by_name = _by_name(sides)
    if by_name is None:
        return merge_sequences(base, ours, theirs, partial(_merge_edits_of_one_item, sides))
    if revived(*by_name) or _is_name_reused(*by_name) or _share_a_destination(*by_name):
        return None
    found: list[JsonPath] = []
    items = _merge_objects(by_name[0], by_name[1], by_name[2], (), found)
    positions = {name: index for index, name in enumerate(by_name[1])}
    conflicts += [(*path, positions[name], *rest) if name in positions else path for name, *rest in found]
    return _in_merged_order(items, by_name)


def _by_name(sides: Sequence[list[Json]]) -> list[JsonObject] | None:
    """Each side's items under their names in the base, or None unless every item has a name of its own."""
    named = [{name: item for item in side if (name := name_of(item))} for side in sides]
    if list(map(len, named)) != list(map(len, sides)):
        return None
    former = _former_names(named[0], named[1]) | _former_names(named[0], named[2])
    renamed = [{former.get(name, name): item for name, item in side.items()} for side in named]
    return renamed if list(map(len, renamed)) == list(map(len, sides)) else None


def _former_names(base: JsonObject, side: JsonObject) -> dict[str, str]:
    """A block or a code was only renamed if it holds exactly the code of one that is gone."""

    def by_code(items: JsonObject, others: JsonObject) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name, item in items.items():
            if name not in others and (code := _code_of(item)):
                names.setdefault(code, []).append(name)
        return names

    gone = by_code(base, side)
    return {
        names[0]: gone[code][0]
        for code, names in by_code(side, base).items()
        if len(names) == len(gone.get(code, ())) == 1
    }


def _is_name_reused(base: JsonObject, ours: JsonObject, theirs: JsonObject) -> bool:
    """Whether both sides changed a code, and on one its old content has another name now.

    That is so when "Step 1" becomes "Step 2", to make room for a new "Step 1".
    """
    arrived = {
        _code_of(item)
        for side in (ours, theirs)
        for name, item in side.items()
        if name not in base or _code_of(item) != _code_of(base[name])
    }
    in_dispute = (
        item
        for name, item in base.items()
        if len({canonical(side.get(name)) for side in (base, ours, theirs)}) == 3
    )
    return any(code and code in arrived for code in map(_code_of, in_dispute))


def _share_a_destination(base: JsonObject, ours: JsonObject, theirs: JsonObject) -> bool:
    """Whether the two sides added different tables under one destination."""
    mine, yours = (
        {
            str(item["destination"])
            for name, item in side.items()
            if "destination" in item and name not in known
        }
        for side, known in ((ours, base | theirs), (theirs, base | ours))
    )
    return not mine.isdisjoint(yours)


def _code_of(item: JsonObject) -> str | None:
    code = [item.get(field) for field in _CODE_FIELDS]
    return canonical(code) if any(code) else None


def _in_merged_order(items: JsonObject, sides: Sequence[JsonObject]) -> list[Json] | None:
    """None if both sides changed the order, or added one item in different places."""
    base, ours, theirs = map(list, sides)
    in_both = set(ours) & set(theirs)
    ours_before, theirs_before = (
        {name: before for before, name in pairwise([None, *filter(in_both.__contains__, side)])}
        for side in (ours, theirs)
    )
    if agree_in_order(ours, theirs):
        order = interleaved(ours, theirs)
    elif any(ours_before[name] != theirs_before[name] for name in in_both.difference(base)):
        return None
    elif agree_in_order(base, theirs):
        order = interleaved(ours, theirs)
    elif agree_in_order(base, ours):
        order = interleaved(theirs, ours)
    else:
        return None
    return [items[name] for name in order if name in items]


def _merge_edits_of_one_item(sides: Sequence[list[Json]], base: Json, ours: Json, theirs: Json) -> Json:
    """For an item whose place both sides changed. None unless it is still that item on both, and the edits combine."""
    if all(isinstance(text, str) for text in (base, ours, theirs)):
        originals = Originals(sides[0])
        is_one_item = originals.edited_into(ours) == originals.edited_into(theirs) == sides[0].index(base)
    else:
        name = name_of(base)
        is_one_item = (
            name is not None
            and name == name_of(ours) == name_of(theirs)
            and all(name in unique_names(side) for side in sides)
        )
    merged = merge(base, ours, theirs) if is_one_item else None
    return None if merged is None or merged.conflicts else merged.value
