"""Tracks where each value was written, while `for_each` and `overrides` rearrange a file's data."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from kbc_iac.model.json_values import Json, JsonPath
from kbc_iac.syntax.read.document import Document
from kbc_iac.templates.instance import Instance


class ForEachItem(NamedTuple):
    """The item of a `for_each` that one copy is made for."""

    key: str
    value: Json
    # The sensitive variable, if any, that the key or the value comes from. The keys of a table are not sensitive.
    key_from: str | None = None
    value_from: str | None = None


class InInstanceFile(str):
    """The first step of a path to a value that an instance has written under `resources`, and not the module."""

    __slots__ = ("around", "document", "each")
    document: Document
    around: Instance | None  # the instance whose module holds that file; None if the project does
    each: ForEachItem | None  # what `${each...}` stands for there

    @classmethod
    def of(cls, document: Document, around: Instance | None, each: ForEachItem | None) -> Self:
        step = cls(document.file)
        step.document, step.around, step.each = document, around, each
        return step


def instance_file(source: JsonPath) -> InInstanceFile | None:
    return source[0] if source and isinstance(source[0], InInstanceFile) else None


@dataclass
class SourceMap:
    """Maps a path in the data after `for_each` and `overrides` back to the path where it was written in the file."""

    sources: dict[JsonPath, JsonPath] = field(default_factory=dict)
    items: dict[JsonPath, ForEachItem] = field(default_factory=dict, repr=False)
    has_instance_values: bool = False  # whether an instance's override has written any of it

    def source(self, path: JsonPath) -> JsonPath:
        for length in range(len(path), 0, -1):
            if path[:length] in self.sources:
                return (*self.sources[path[:length]], *path[length:])
        return path

    def each(self, path: JsonPath) -> ForEachItem | None:
        """Returns the item of the innermost `for_each` around this path."""
        if self.has_instance_values and (written_in := instance_file(self.source(path))):
            return written_in.each
        if not self.items:
            return None
        for length in range(len(path), -1, -1):
            if item := self.items.get(path[:length]):
                return item
        return None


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

    def without(self, *names: str) -> "TrackedValue":
        return self.with_children({name: child for name, child in self.fields().items() if name not in names})

    def as_copy(self, each: ForEachItem) -> "TrackedValue":
        """Marks a part, as it is written, as the copy for one item of its `for_each`."""
        if not (file := instance_file(self.source)):
            return self._replace(each=each)
        # It may be merged into a part of the module, whose own values must keep their own item.
        return self._replace(source=(InInstanceFile.of(file.document, file.around, each), *self.source[1:]))

    def to_json(self, source_map: SourceMap | None = None, path: JsonPath = ()) -> Json:
        """Returns the value as plain JSON. If given a source map, it adds where each piece was written."""
        if source_map:
            source_map.sources[path] = self.source
            source_map.has_instance_values |= instance_file(self.source) is not None
            if self.each:
                source_map.items[path] = self.each
        if not self.is_wrapped:
            return self.value
        if isinstance(self.value, list):
            return [item.to_json(source_map, (*path, index)) for index, item in enumerate(self.value)]
        return {name: child.to_json(source_map, (*path, name)) for name, child in self.value.items()}
