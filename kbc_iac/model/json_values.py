"""JSON values, and paths into them."""

import hashlib
import json
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

# Keboola stores any JSON, so a body's shape is checked where it is read, not by its type.
Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
JsonPath: TypeAlias = tuple[str | int, ...]
# A path from `ignore`. `*` matches any one step, and a list item is named by its id or its index.
Pointer: TypeAlias = tuple[str, ...]

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False)


def dig(value: Json, *path: str | int) -> Json:
    """Returns the value at `path`, or None if there is none."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def objects_in(value: Json) -> Iterator[tuple[int, JsonObject]]:
    """Yields each object in a list, with its index. Other items are skipped, and a non-list yields nothing."""
    if isinstance(value, list):
        yield from ((index, item) for index, item in enumerate(value) if isinstance(item, dict))


def leaves(value: Json, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Json]]:
    """Yields every scalar in the value, at any depth, with its path."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    else:
        yield path, value


def map_leaves(value: Json, convert: Callable[[Json], Json]) -> Json:
    """Returns a copy of nested JSON in which every scalar has been passed through a function."""
    if isinstance(value, dict):
        return {key: map_leaves(item, convert) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(item, convert) for item in value]
    return convert(value)


def with_value(data: Json, path: JsonPath, value: Json) -> Json:
    """Returns a copy of nested JSON with the value at one path replaced. Unchanged branches are shared, not copied."""
    if not path:
        return value
    copy = data.copy()
    copy[path[0]] = with_value(data[path[0]], path[1:], value)
    return copy


def with_entry(data: Json, path: JsonPath, value: Json) -> Json:
    """Like `with_value`, but makes the mappings on the way. None removes the entry, and the mappings left empty."""
    if not path:
        return value
    step = path[0]
    child = with_entry(dig(data, step), path[1:], value)
    if isinstance(data, list):
        return with_value(data, (step,), child)
    if child is None or (value is None and child == {}):
        return {name: item for name, item in (data or {}).items() if name != step}
    return {**(data or {}), step: child}


def without_keys(fields: JsonObject, *keys: str) -> JsonObject:
    return {key: value for key, value in fields.items() if key not in keys}


def item_ids(items: list[Json]) -> list[str] | None:
    """Returns the `id` of each item as text, or None unless every item has a unique one."""
    ids = [
        str(item["id"]) for item in items if isinstance(item, dict) and isinstance(item.get("id"), str | int)
    ]
    return ids if len(set(ids)) == len(items) else None


def children(value: Json) -> Iterator[tuple[str | int, Json]]:
    """Yields an object's keys and values, or a list's items with their ids (or indexes, if they have no ids)."""
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list):
        yield from zip(item_ids(value) or range(len(value)), value, strict=True)


def by_index(value: Json, path: JsonPath) -> JsonPath:
    """Replaces the ids in a path with list indexes: `("rows", "items")` becomes `("rows", 0)`."""
    steps = []
    for step in path:
        if isinstance(value, list) and step in (ids := item_ids(value) or []):
            step = ids.index(str(step))
        steps.append(step)
        value = dig(value, step)
    return tuple(steps)


def by_id(value: Json, path: JsonPath) -> JsonPath:
    """Replaces the list indexes in a path with ids, where the items have them. It undoes `by_index`."""
    steps = []
    for step in path:
        ids = item_ids(value) if isinstance(value, list) else None
        steps.append(ids[step] if ids and isinstance(step, int) else step)
        value = dig(value, step)
    return tuple(steps)


def pointer_text(pointer: Pointer) -> str:
    return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in pointer)


def serialized(value: Json) -> str:
    """Returns compact JSON with sorted keys. Use it to compare values exactly: in Python, `True == 1`."""
    return _ENCODER.encode(value)


def digest(value: Json) -> str:
    return hashlib.sha256(serialized(value).encode()).hexdigest()[:32]
