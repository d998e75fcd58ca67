"""JSON values, and paths into them."""

import hashlib
import json
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

# Keboola stores any JSON, so a body's shape is checked where it is read, not by its type.
Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
JsonPath: TypeAlias = tuple[str | int, ...]
# Steps into a configuration's document. `*` matches any one step; a list item goes by its id or its index.
Pointer: TypeAlias = tuple[str, ...]

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False)


def dig(value: Json, *path: str | int) -> Json:
    """The value at `path`, or None where the path leads nowhere."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def objects_in(value: Json) -> Iterator[tuple[int, JsonObject]]:
    """The objects in what should be a list of objects, with their positions."""
    if isinstance(value, list):
        yield from ((index, item) for index, item in enumerate(value) if isinstance(item, dict))


def leaves(value: Json, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Json]]:
    """Every scalar, with its path."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    else:
        yield path, value


def map_leaves(value: Json, convert: Callable[[Json], Json]) -> Json:
    """A copy with every scalar converted."""
    if isinstance(value, dict):
        return {key: map_leaves(item, convert) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(item, convert) for item in value]
    return convert(value)


def item_ids(items: list[Json]) -> list[str] | None:
    """The ids of a list's items as text, if each has one of its own."""
    ids = [
        str(item["id"]) for item in items if isinstance(item, dict) and isinstance(item.get("id"), str | int)
    ]
    return ids if len(set(ids)) == len(items) else None


def children(value: Json) -> Iterator[tuple[str | int, Json]]:
    """A list's items go by id where they have one."""
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list):
        yield from zip(item_ids(value) or range(len(value)), value, strict=True)


def by_index(value: Json, path: JsonPath) -> JsonPath:
    """A path that names list items by id, with their positions instead."""
    steps = []
    for step in path:
        if isinstance(value, list) and step in (ids := item_ids(value) or []):
            step = ids.index(str(step))
        steps.append(step)
        value = dig(value, step)
    return tuple(steps)


def pointer_text(pointer: Pointer) -> str:
    return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in pointer)


def serialized(value: Json) -> str:
    """One text for each value. Unlike `==`, it keeps `true` apart from `1`."""
    return _ENCODER.encode(value)


def digest(value: Json) -> str:
    return hashlib.sha256(serialized(value).encode()).hexdigest()[:32]
