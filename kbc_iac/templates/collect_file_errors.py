"""Collects the problems of one file at the right lines, and leaves out errors that only follow from another."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error, located
from kbc_iac.model.json_values import JsonObject, JsonPath, dig
from kbc_iac.syntax.read.document import Document
from kbc_iac.templates.expandable_lists import FileLayout
from kbc_iac.templates.included_file import IncludedFile
from kbc_iac.templates.instance import Instance
from kbc_iac.templates.source_paths import ForEachItem, InInstanceFile, SourceMap, instance_file


@dataclass(eq=False)
class FileReport:
    """Collects one file's errors and warnings. It traces paths in the expanded data back to lines in the file."""

    document: Document
    layout: FileLayout = field(default_factory=FileLayout, repr=False)
    expanded_data: JsonObject | None = field(default=None, repr=False)  # as one environment sees it
    source_map: SourceMap = field(default_factory=SourceMap)
    instance: Instance | None = None  # if the file is in a module
    diagnostics: list[Diagnostic] = field(default_factory=list)
    is_usable: bool = True  # whether the file is sound enough to compile
    references: dict[JsonPath, str] = field(default_factory=dict, repr=False)  # texts for the second pass
    written_keys: dict[JsonPath, str] = field(default_factory=dict)  # keys with placeholders, as written
    failed: set[JsonPath] = field(default_factory=set)  # values whose placeholders could not be filled in
    included: dict[JsonPath, IncludedFile] = field(default_factory=dict)  # values that are one `${file...}`

    @property
    def unfilled_data(self) -> JsonObject:
        return self.expanded_data or self.document.data

    @property
    def is_as_written(self) -> bool:
        """Whether the data is the file's own: no `for_each`, override or instance has had a part in it."""
        return self.unfilled_data is self.document.data and not self.instance

    def source_path(self, path: JsonPath) -> JsonPath:
        return self.source_map.source(self._unfilled(path))

    def each(self, path: JsonPath) -> ForEachItem | None:
        return self.source_map.each(self._unfilled(path)) if self.source_map.sources else None

    def instance_file(self, path: JsonPath) -> InInstanceFile | None:
        """Returns the instance's file if the value is written there, under `resources`."""
        return instance_file(self.source_path(path)) if self.source_map.has_instance_values else None

    def key_origin(self, path: JsonPath) -> JsonPath:
        """Returns a path that was written in the same file as the last key. An override may have changed its value."""
        document, mapping = self.written_at(path[:-1])
        return path[:-1] if path[-1] in (dig(document.data, *mapping) or ()) else path

    def written_at(self, path: JsonPath) -> tuple[Document, JsonPath]:
        return self.split_source(self.source_path(path))

    def split_source(self, source: JsonPath) -> tuple[Document, JsonPath]:
        file = instance_file(source)
        return (file.document, source[1:]) if file else (self.document, source)

    def _unfilled(self, path: JsonPath) -> JsonPath:
        if not self.written_keys:
            return path
        return tuple(self.written_keys.get(path[: index + 1], step) for index, step in enumerate(path))

    def place(self, path: JsonPath) -> Place:
        document, source = self.written_at(path)
        return self.with_instance(document.place(source))

    def with_instance(self, place: Place) -> Place:
        return place.for_instance(self.instance.name) if self.instance else place

    def findings(self) -> list[Diagnostic]:
        """Returns the diagnostics. In a module, each names the instance, even one about an included file."""
        name = self.instance.name if self.instance else None
        return [replace(found, instance=name) for found in self.diagnostics] if name else self.diagnostics

    def error(self, path: JsonPath, code: str, message: str, hint: str) -> None:
        self.add(path, error(code, message, hint))

    def add(self, path: JsonPath, diagnostic: Diagnostic) -> None:
        if self.failed.isdisjoint((path, path[:-1])):  # a single value may be read as a list with one item
            self.diagnostics.append(located(diagnostic, self.place(path)))

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        """Catches any error in the `with` block and reports it at the given path, so that loading can go on."""
        try:
            yield
        except KbcIacError as failure:
            for diagnostic in failure.diagnostics:
                self.add(path, diagnostic)

    def conflict(self, path: JsonPath, raw: str) -> None:
        message = f"`{path[-1]}` sets `{raw}`, which is also written out"
        self.error(path, "conflicting-keys", message, "remove one of the two")

    def repeated_key(self, path: JsonPath, group: str, key: str) -> None:
        self.error((*path, "key"), "duplicate-key", f'two {group} have the key "{key}"', "rename one of them")
