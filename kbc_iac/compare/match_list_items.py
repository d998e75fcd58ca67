"""Works out which items of two lists are the same item, by their id, name or content."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Sequence

from kbc_iac.model.json_values import Json, JsonPath, children, leaves, map_leaves, serialized
from kbc_iac.model.secrets import is_cipher, secret_name

SCRIPT_FIELDS = ("script", "code_content")  # each is a list of statements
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
    """Builds a name for a list item from its id, or from fields such as `source`. Returns None if it has neither."""
    naming = _naming_fields(item)
    return serialized(naming) if naming else None


def unique_names(items: Sequence[Json]) -> list[str | None]:
    """Returns a name that identifies each list item, or None for an item whose name is missing or not unique."""
    names = [name_of(item) for item in items]
    counts = Counter(names)
    return [name if counts[name] == 1 else None for name in names]


def pair_by_label(first: Sequence[str | None], second: Sequence[str | None], pairs: dict[int, int]) -> None:
    """Matches equal labels in two lists, and adds their indexes to `pairs`. Items already paired are skipped."""
    taken = set(pairs.values())
    free: defaultdict[str | None, deque[int]] = defaultdict(deque)
    for index, label in enumerate(second):
        if label is not None and index not in taken:
            free[label].append(index)
    for index, label in enumerate(first):
        if index not in pairs and free[label]:
            pairs[index] = free[label].popleft()


def same_items(first: Sequence[Json], second: Sequence[Json]) -> dict[int, int]:
    """Finds the items that are certainly the same in two lists, and returns {index in first: index in second}.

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
    """Finds the path that a value from one document has in another document, even if list items have moved.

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
    """Remembers a list's items from before an edit, and finds which of them an edited item came from."""

    def __init__(self, items: Sequence[Json]) -> None:
        self._items = items
        self._traits = [_traits(item) for item in items]

    def closest(self, item: Json) -> int | None:
        """Finds the index of the original most like an edited item. Returns None on a tie, or if under half is left."""
        traits = _traits(item)
        shared = [len(traits & original) for original in self._traits]
        most = max(shared, default=0)
        if not most or shared.count(most) > 1:
            return None
        index = shared.index(most)
        return index if 2 * most >= len(self._traits[index]) else None

    def sources_of(self, item: Json) -> set[int]:
        """Finds the originals an item may come from: the most similar, and any that share a field like `source`."""
        naming = _traits(_naming_fields(item))
        closest = self.closest(item)
        return {index for index, traits in enumerate(self._traits) if index == closest or naming & traits}

    def edited_into(self, item: Json) -> int | None:
        """Finds the original that an item is surely an edit of: same name, and more than half of the content kept."""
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
    """Breaks an item into pieces for measuring similarity: the words of a string, or the fields of an object."""
    if isinstance(item, str):
        return set(_WORD.findall(item))
    filled = ((path, value) for path, value in leaves(item) if value != "")
    return {(*(step for step in path if isinstance(step, str)), value) for path, value in filled}
