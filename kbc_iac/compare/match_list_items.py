"""Tells which item of one list is which item of another, where the items have no ids."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

from kbc_iac.model.json_values import Json, JsonPath, children, leaves, map_leaves, serialized
from kbc_iac.model.secrets import is_cipher, secret_name

# A table mapping goes by its source and destination; a block, a code or a column by its name;
# a filter by its column; a processor by its definition; and a job of the Generic Extractor by its endpoint and type.
_NAMING_FIELDS = (
    "key",
    "name",
    "source",
    "destination",
    "tableId",
    "table",
    "column",
    "definition",
    "endpoint",
    "dataType",
)
_WORD = re.compile(r"\w+")


def name_of(item: Json) -> str | None:
    """What the item goes by, as text. Two items with different names are never taken for one."""
    naming = _naming_fields(item)
    return serialized(naming) if naming else None


def unique_names(items: Sequence[Json]) -> list[str | None]:
    """Each item's name, or None where it has none or shares it."""
    names = [name_of(item) for item in items]
    counts = Counter(names)
    return [name if counts[name] == 1 else None for name in names]


def same_items(ours: Sequence[Json], theirs: Sequence[Json]) -> dict[int, int]:
    """For each of our items that is certainly one of theirs, its position there.

    It has the same name, or the same content, or the same place and most of the content. Secrets do not count,
    since a file has a placeholder where Keboola has a cipher.
    """
    ours, theirs = ([map_leaves(item, _without_secret) for item in side] for side in (ours, theirs))
    pairs: dict[int, int] = {}
    for marks in (unique_names, _contents):
        taken = set(pairs.values())
        free: dict[str | None, list[int]] = {}
        for index, mark in enumerate(marks(theirs)):
            free.setdefault(None if index in taken else mark, []).append(index)
        for index, mark in enumerate(marks(ours)):
            if mark and index not in pairs and free.get(mark):
                pairs[index] = free[mark].pop(0)
    originals = Originals(theirs)
    free_places = set(range(len(theirs))).difference(pairs.values())
    in_place = (index for index in free_places if index < len(ours) and index not in pairs)
    return pairs | {index: index for index in in_place if originals.edited_into(ours[index]) == index}


def same_place(path: JsonPath, ours: Json, theirs: Json) -> JsonPath | None:
    """Where the value at `path` in `ours` is in `theirs`. None if its position there holds another of our items."""
    place: list[str | int] = []
    for step in path:
        their_step = step
        if isinstance(step, int) and isinstance(theirs, list):
            pairs = same_items(ours, theirs)
            if step not in pairs and step in pairs.values():
                return None
            their_step = pairs.get(step, step)
        place.append(their_step)
        ours, theirs = dict(children(ours))[step], dict(children(theirs)).get(their_step)
    return tuple(place)


class Originals:
    """The items of a list before an edit. Finds the one that a new item may have been made from."""

    def __init__(self, items: Sequence[Json]) -> None:
        self._items = items
        self._traits = [_traits(item) for item in items]

    def closest(self, item: Json) -> int | None:
        """The position of the one that it resembles more than any other, if it has at least half of that one."""
        traits = _traits(item)
        shared = [len(traits & original) for original in self._traits]
        most = max(shared, default=0)
        if not most or shared.count(most) > 1:
            return None
        index = shared.index(most)
        return index if 2 * most >= len(self._traits[index]) else None

    def sources_of(self, item: Json) -> set[int]:
        """Each that it may be: the closest, and those with a part of its name, such as its `source`."""
        naming, closest = _traits(_naming_fields(item)), self.closest(item)
        return {index for index, traits in enumerate(self._traits) if index == closest or naming & traits}

    def edited_into(self, item: Json) -> int | None:
        """Like `closest`, but it must have the same name, or none, and more than half of that one."""
        index = self.closest(item)
        if index is None or name_of(item) != name_of(self._items[index]):
            return None
        return index if 2 * len(_traits(item) & self._traits[index]) > len(self._traits[index]) else None


def _contents(items: Sequence[Json]) -> list[str | None]:
    return list(map(serialized, items))


def _without_secret(value: Json) -> Json:
    return "" if is_cipher(value) or secret_name(value) else value


def _naming_fields(item: Json) -> dict[str, Json]:
    if not isinstance(item, dict):
        return {}
    if isinstance(item.get("id"), str | int):
        return {"id": str(item["id"])}
    return {field: item[field] for field in _NAMING_FIELDS if item.get(field)}


def _traits(item: Json) -> set[Hashable]:
    """The words of a text, or the values of an object with the keys that lead to them."""
    if isinstance(item, str):
        return set(_WORD.findall(item))
    return {
        (*(step for step in path if isinstance(step, str)), value)
        for path, value in leaves(item)
        if value != ""
    }
