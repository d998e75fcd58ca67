"""Tracks where each value was written, while `for_each` and `overrides` rearrange a file's data."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kbc_iac.model.json_values import Json, JsonPath


class ForEachItem(NamedTuple):
    """The item of a `for_each` that one copy is made for."""

    key: str
    value: Json
    # The sensitive variable, if any, that the key or the value comes from. The keys of a table are not sensitive.
    key_from: str | None = None
    value_from: str | None = None


@dataclass
class SourceMap:
    """Maps a path in the data after `for_each` and `overrides` back to the path where it was written in the file."""

    sources: dict[JsonPath, JsonPath] = field(default_factory=dict)
    items: dict[JsonPath, ForEachItem] = field(default_factory=dict, repr=False)

    def source(self, path: JsonPath) -> JsonPath:
        for length in range(len(path), 0, -1):
            if path[:length] in self.sources:
                return (*self.sources[path[:length]], *path[length:])
        return path

    def each(self, path: JsonPath) -> ForEachItem | None:
        """Returns the item of the innermost `for_each` around this path."""
        starts = (path[:length] for length in range(len(path), -1, -1))
        return next((self.items[start] for start in starts if start in self.items), None)


class TrackedValue(NamedTuple):
    """A value together with the path where it was written in the file. For speed, children are wrapped on demand."""

    value: Json
    source: JsonPath = ()
    each: ForEachItem | None = None  # set on the copy itself, and not on its children
    is_wrapped: bool = False  # whether the children in `value` are `TrackedValue` values

    def fields(self) -> dict[str, "TrackedValue"]:
        if not isinstance(self.value, dict):
            return {}
        if self.is_wrapped:
            return dict(self.value)
        return {name: TrackedValue(value, (*self.source, name)) for name, value in self.value.items()}

    def items(self) -> list["TrackedValue"]:
        if not isinstance(self.value, list):
            return []
        if self.is_wrapped:
            return list(self.value)
        return [TrackedValue(value, (*self.source, index)) for index, value in enumerate(self.value)]

    def with_children(self, children: "dict[str, TrackedValue] | list[TrackedValue]") -> "TrackedValue":
        return TrackedValue(children, self.source, self.each, True)

    def to_json(self, source_map: SourceMap | None = None, path: JsonPath = ()) -> Json:
        """Returns the value as plain JSON. If given a source map, it adds where each piece was written."""
        if source_map:
            source_map.sources[path] = self.source
            if self.each:
                source_map.items[path] = self.each
        if not self.is_wrapped:
            return self.value
        if isinstance(self.value, list):
            return [item.to_json(source_map, (*path, index)) for index, item in enumerate(self.value)]
        return {name: child.to_json(source_map, (*path, name)) for name, child in self.value.items()}
