"""A file's data while it is rearranged, with every value still knowing where it was written."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kbc_iac.model.json_values import Json, JsonPath


class ForEachItem(NamedTuple):
    """The item of a `for_each` that one copy is made for."""

    key: str
    value: Json
    # The sensitive variable that each comes from, if one does. The keys of a table are not sensitive.
    key_from: str | None = None
    value_from: str | None = None


@dataclass
class SourceMap:
    """From paths in the rearranged data to the file. A path goes by its longest known start."""

    sources: dict[JsonPath, JsonPath] = field(default_factory=dict)
    items: dict[JsonPath, ForEachItem] = field(default_factory=dict, repr=False)

    def source(self, path: JsonPath) -> JsonPath:
        for length in range(len(path), 0, -1):
            if path[:length] in self.sources:
                return (*self.sources[path[:length]], *path[length:])
        return path

    def each(self, path: JsonPath) -> ForEachItem | None:
        """Of the innermost `for_each`."""
        starts = (path[:length] for length in range(len(path), -1, -1))
        return next((self.items[start] for start in starts if start in self.items), None)


class TrackedValue(NamedTuple):
    """Only what is rearranged is opened, so a large body that nothing touches costs nothing."""

    value: Json
    source: JsonPath
    each: ForEachItem | None = None  # only on the copy itself
    is_open: bool = False  # whether `value` holds `TrackedValue` values

    def fields(self) -> dict[str, "TrackedValue"]:
        if not isinstance(self.value, dict):
            return {}
        if self.is_open:
            return dict(self.value)
        return {name: TrackedValue(value, (*self.source, name)) for name, value in self.value.items()}

    def items(self) -> list["TrackedValue"]:
        if not isinstance(self.value, list):
            return []
        if self.is_open:
            return list(self.value)
        return [TrackedValue(value, (*self.source, index)) for index, value in enumerate(self.value)]

    def with_children(self, children: "dict[str, TrackedValue] | list[TrackedValue]") -> "TrackedValue":
        return TrackedValue(children, self.source, self.each, is_open=True)

    def to_json(self, trace: SourceMap | None = None, path: JsonPath = ()) -> Json:
        """As JSON. Notes in `trace` where its parts came from."""
        if trace:
            trace.sources[path] = self.source
            if self.each:
                trace.items[path] = self.each
        if not self.is_open:
            return self.value
        if isinstance(self.value, list):
            return [item.to_json(trace, (*path, index)) for index, item in enumerate(self.value)]
        return {name: child.to_json(trace, (*path, name)) for name, child in self.value.items()}
