"""Three-way merge of JSON: objects by key, lists by their items' names or by alignment, and text by line.

As in git, `base` is the common ancestor of `ours` and `theirs`. The merge never guesses: if it is unclear
which item an edit belongs to, that is a conflict.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

from kbc_iac.compare.equality import canonical, same
from kbc_iac.compare.match_list_items import Originals, name_of, unique_names
from kbc_iac.compare.merge_sequences import agree_in_order, edited_and_deleted, merge_sequences
from kbc_iac.compare.moved_items import conflicting_moves
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, item_ids

_ABSENT = object()
_CODE_FIELDS = ("codes", "script")
Item = TypeVar("Item")


class Merged(NamedTuple):
    value: Json  # where the two sides conflict, this has the value from `ours`
    conflicts: tuple[JsonPath, ...]  # a path names a list item by its id, or else by its index in `ours`


def merge(base: Json, ours: Json, theirs: Json) -> Merged:
    """Merges two edited versions of a JSON value, given the original. Returns the result and any conflicting paths."""
    conflicts: list[JsonPath] = []
    merged = _merge(base, ours, theirs, (), conflicts)
    if not conflicts and not same(base, theirs) and not same(base, ours):
        conflicts = conflicting_moves(base, ours, theirs, merged)
    return Merged(merged, tuple(conflicts))


def includes_changes(base: Json, ours: Json, theirs: Json) -> bool:
    """Says whether our version of a value already contains every change that their version made to the original."""
    merged = merge(base, ours, theirs)
    return not merged.conflicts and same(merged.value, ours)


def interleaved(primary: list[Item], secondary: list[Item]) -> list[Item]:
    """Combines two lists. An extra item of the second follows its predecessor: [a, c] and [a, b] give [a, b, c]."""
    order, known = list(primary), set(primary)
    for index, name in enumerate(secondary):
        if name not in known:
            order.insert(order.index(secondary[index - 1]) + 1 if index else 0, name)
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


def _alike(first: Json, second: Json) -> bool:
    return first is second if first is _ABSENT or second is _ABSENT else same(first, second)


def _merge_objects(
    base: JsonObject, ours: JsonObject, theirs: JsonObject, path: JsonPath, conflicts: list[JsonPath]
) -> JsonObject:
    merged = {}
    for key in interleaved(list(ours), list(theirs)):
        old, our, their = (side.get(key, _ABSENT) for side in (base, ours, theirs))
        merged[key] = _merge(old, our, their, (*path, key), conflicts)
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def _merge_lists(
    base: list[Json], ours: list[Json], theirs: list[Json], path: JsonPath, conflicts: list[JsonPath]
) -> list[Json] | None:
    """Merges two edited versions of a list, matching items by id, name or content. Returns None if it cannot."""
    sides = (base, ours, theirs)
    by_id = [dict(zip(ids, side, strict=True)) for side in sides if (ids := item_ids(side)) is not None]
    if len(by_id) == len(sides):
        return _in_merged_order(_merge_objects(by_id[0], by_id[1], by_id[2], path, conflicts), by_id)
    by_name = _by_name(sides)
    if by_name is None:
        return merge_sequences(base, ours, theirs, partial(_merge_edits_of_one_item, sides))
    if edited_and_deleted(*by_name) or _is_name_reused(*by_name) or _share_a_destination(*by_name):
        return None
    inner: list[JsonPath] = []
    items = _merge_objects(by_name[0], by_name[1], by_name[2], (), inner)
    positions = {name: index for index, name in enumerate(by_name[1])}
    conflicts += [(*path, positions[name], *rest) if name in positions else path for name, *rest in inner]
    return _in_merged_order(items, by_name)


def _by_name(sides: Sequence[list[Json]]) -> list[JsonObject] | None:
    """Turns each version of a list into a dict by original item name. Returns None if a name is missing or repeated."""
    named = [{name: item for item in side if (name := name_of(item))} for side in sides]
    if list(map(len, named)) != list(map(len, sides)):
        return None
    former = _former_names(named[0], named[1]) | _former_names(named[0], named[2])
    renamed = [{former.get(name, name): item for name, item in side.items()} for side in named]
    return renamed if list(map(len, renamed)) == list(map(len, sides)) else None


def _former_names(base: JsonObject, side: JsonObject) -> dict[str, str]:
    """Detects renamed transformation blocks and codes by their unchanged content, and returns {new name: old name}."""

    def by_code(items: JsonObject, others: JsonObject) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name, item in items.items():
            if name not in others and (code := _code_of(item)):
                names.setdefault(code, []).append(name)
        return names

    gone, added = by_code(base, side), by_code(side, base)
    renamed = (code for code in added if len(added[code]) == len(gone.get(code, ())) == 1)
    return {added[code][0]: gone[code][0] for code in renamed}


def _is_name_reused(base: JsonObject, ours: JsonObject, theirs: JsonObject) -> bool:
    """Says whether both sides of a merge changed a block or code, and one side moved its old content to another name.

    That happens when "Step 1" becomes "Step 2", to make room for a new "Step 1".
    """
    new_codes = {
        _code_of(item)
        for side in (ours, theirs)
        for name, item in side.items()
        if name not in base or _code_of(item) != _code_of(base[name])
    }
    versions = {name: {canonical(side.get(name)) for side in (base, ours, theirs)} for name in base}
    changed_by_both = (item for name, item in base.items() if len(versions[name]) == 3)
    return any(code and code in new_codes for code in map(_code_of, changed_by_both))


def _share_a_destination(base: JsonObject, ours: JsonObject, theirs: JsonObject) -> bool:
    """Says whether the two sides of a merge each added a different table mapping with the same destination."""

    def added_by(side: JsonObject, known: JsonObject) -> set[str]:
        items = (item for name, item in side.items() if name not in known)
        return {str(item["destination"]) for item in items if "destination" in item}

    return not added_by(ours, base | theirs).isdisjoint(added_by(theirs, base | ours))


def _code_of(item: JsonObject) -> str | None:
    code = [item.get(field) for field in _CODE_FIELDS]
    return canonical(code) if any(code) else None


def _in_merged_order(items: JsonObject, sides: Sequence[JsonObject]) -> list[Json] | None:
    """Puts the items of a merged list in order. Returns None if the two sides order them in conflicting ways."""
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
    """Merges two edits of one list item. Returns None if they conflict, or if one side replaced the item altogether."""
    if all(isinstance(text, str) for text in (base, ours, theirs)):
        originals = Originals(sides[0])
        is_one_item = originals.edited_into(ours) == originals.edited_into(theirs) == sides[0].index(base)
    else:
        name = name_of(base)
        keeps_name = name is not None and name == name_of(ours) == name_of(theirs)
        is_one_item = keeps_name and all(name in unique_names(side) for side in sides)
    merged = merge(base, ours, theirs) if is_one_item else None
    return None if merged is None or merged.conflicts else merged.value
