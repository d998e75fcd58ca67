"""A selector names one item of a list by some of its fields, as `{destination: orders}` does in an override."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import combinations

from kbc_iac.compare.equality import identical
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, serialized

# What people call an item by, the best first. Any other field comes after these.
_NAMING_FIELDS = (
    *("key", "id", "name", "destination", "source", "tableId", "table", "outputTable", "column"),
    *("definition", "endpoint", "goto", "event"),
)
_MOST_FIELDS = 12  # pairs are tried among this many


def has_fields(value: Json, selector: Json) -> bool:
    """Says whether a value equals the selector. A mapping, at any depth, may have further fields."""
    if isinstance(selector, dict) and isinstance(value, dict):
        return all(name in value and has_fields(value[name], selector[name]) for name in selector)
    return identical(value, selector)


def choose_selector(item: JsonObject, edited: Json, is_unique: Callable[[Json], bool]) -> JsonObject | None:
    """Returns a short selector for an item, if there is one. It prefers fields that the edit leaves alone."""

    def rank(path: JsonPath) -> tuple[bool, bool, bool, int]:
        value = dig(item, *path)
        is_naming = path[0] in _NAMING_FIELDS
        is_changed = edited is not None and not identical(value, dig(edited, *path))
        place = _NAMING_FIELDS.index(str(path[0])) if is_naming else 0
        return not is_naming, is_changed, not isinstance(value, str), place

    paths = sorted(_field_paths(item), key=rank)
    naming = [path for path in paths if path[0] in _NAMING_FIELDS]
    choices = (
        chosen
        for among in (naming, paths)
        for size in (1, 2)
        for chosen in combinations(among[:_MOST_FIELDS], size)
    )
    selectors = (_with_fields(item, chosen) for chosen in (*choices, paths) if chosen)
    return next(filter(is_unique, selectors), None)


def _field_paths(fields: JsonObject, path: JsonPath = ()) -> Iterator[JsonPath]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _field_paths(value, (*path, name))
        elif "${secret." not in serialized(value) and not name.startswith("#"):
            yield *path, name


def _with_fields(item: JsonObject, paths: Sequence[JsonPath]) -> JsonObject:
    selector: JsonObject = {}
    for *parents, name in paths:
        parent = reduce(lambda fields, step: fields.setdefault(str(step), {}), parents, selector)
        parent[str(name)] = dig(item, *parents, name)
    return selector
