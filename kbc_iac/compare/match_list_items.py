"""Works out which items of two lists are the same item, by their id, name or content."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Sequence

from kbc_iac.model.json_values import Json, JsonPath, children, leaves, map_leaves, serialized
from kbc_iac.model.secrets import is_cipher, secret_name

# The fields that identify an item with no id: a table mapping's source and destination, a block's, code's or
# column's name, a filter's column, a processor's definition, and a Generic Extractor job's endpoint and type.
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
    """Returns an item's id or identifying fields, such as `source` and `destination`, as text, or None."""
    naming = _naming_fields(item)
    return serialized(naming) if naming else None


def unique_names(items: Sequence[Json]) -> list[str | None]:
    """Returns `name_of` for each item, with None in place of a name that several items share."""
    names = [name_of(item) for item in items]
    counts = Counter(names)
    return [name if counts[name] == 1 else None for name in names]


def pair_by_label(first: Sequence[str | None], second: Sequence[str | None], pairs: dict[int, int]) -> None:
    """Adds to `pairs` each unpaired index in `first`, with the earliest free index in `second` that has its label."""
    taken = set(pairs.values())
    free: defaultdict[str | None, deque[int]] = defaultdict(deque)
    for index, label in enumerate(second):
        if label is not None and index not in taken:
            free[label].append(index)
    for index, label in enumerate(first):
        if index not in pairs and free[label]:
            pairs[index] = free[label].popleft()


def same_items(first: Sequence[Json], second: Sequence[Json]) -> dict[int, int]:
    """Maps the index of each item in `first` to its index in `second`, where the match is certain.

    Two items match if they have the same name, or the same content, or the same index and mostly the same
    content. Secrets are left out of the comparison, since a file has a placeholder where Keboola has a cipher.
    """
    first, second = ([map_leaves(item, _without_secret) for item in side] for side in (first, second))
    pairs: dict[int, int] = {}
    pair_by_label(unique_names(first), unique_names(second), pairs)
    pair_by_label(list(map(serialized, first)), list(map(serialized, second)), pairs)
    originals = Originals(second)
    free_places = set(range(len(second))).difference(pairs.values())
    in_place = (index for index in free_places if index < len(first) and index not in pairs)
    return pairs | {index: index for index in in_place if originals.edited_into(first[index]) == index}


def matching_path(path: JsonPath, first: Json, second: Json) -> JsonPath | None:
    """Translates a path in `first` to the same value's path in `second`, following list items that moved.

    Returns None if an item on the path has no match, and its index in `second` belongs to another item.
    """
    matched: list[str | int] = []
    for step in path:
        matched_step = step
        if isinstance(step, int) and isinstance(second, list):
            pairs = same_items(first, second)
            if step not in pairs and step in pairs.values():
                return None
            matched_step = pairs.get(step, step)
        matched.append(matched_step)
        first, second = dict(children(first))[step], dict(children(second)).get(matched_step)
    return tuple(matched)


class Originals:
    """Keeps a list's items from before an edit, to find which of them an edited item came from."""

    def __init__(self, items: Sequence[Json]) -> None:
        self._items = items
        self._traits = [_traits(item) for item in items]

    def closest(self, item: Json) -> int | None:
        """Returns the index of the one original most like `item`, if `item` keeps at least half of its content."""
        traits = _traits(item)
        shared = [len(traits & original) for original in self._traits]
        most = max(shared, default=0)
        if not most or shared.count(most) > 1:
            return None
        index = shared.index(most)
        return index if 2 * most >= len(self._traits[index]) else None

    def sources_of(self, item: Json) -> set[int]:
        """Returns the indexes that `item` may come from: the closest, and any with an equal field such as `source`."""
        naming, closest = _traits(_naming_fields(item)), self.closest(item)
        return {index for index, traits in enumerate(self._traits) if index == closest or naming & traits}

    def edited_into(self, item: Json) -> int | None:
        """Returns `closest(item)`, but only if the name is unchanged and more than half of the content is kept."""
        index = self.closest(item)
        if index is None or name_of(item) != name_of(self._items[index]):
            return None
        return index if 2 * len(_traits(item) & self._traits[index]) > len(self._traits[index]) else None


def _without_secret(value: Json) -> Json:
    return "" if is_cipher(value) or secret_name(value) else value


def _naming_fields(item: Json) -> dict[str, Json]:
    if not isinstance(item, dict):
        return {}
    if isinstance(item.get("id"), str | int):
        return {"id": str(item["id"])}
    return {field: item[field] for field in _NAMING_FIELDS if item.get(field)}


def _traits(item: Json) -> set[Hashable]:
    """Returns what similarity is measured by: a text's words, or an object's values with their keys."""
    if isinstance(item, str):
        return set(_WORD.findall(item))
    return {
        (*(step for step in path if isinstance(step, str)), value)
        for path, value in leaves(item)
        if value != ""
    }
