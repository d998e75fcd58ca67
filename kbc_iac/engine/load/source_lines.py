"""Maps a path in a compiled resource back to the file and line where the user wrote it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kbc_iac.model.code_file import CodeFile
from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import LinesDown, Place
from kbc_iac.model.json_values import JsonPath, dig
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.fill_placeholders import Instances
from kbc_iac.templates.find_placeholders import Placeholder, scan
from kbc_iac.templates.included_file import IncludedFile


class Origin(NamedTuple):
    file: str
    path: JsonPath  # into the resource file, where its last steps may not exist; () in a code file


@dataclass(frozen=True)
class Script:
    """A code file, and the statements that it was split into."""

    source: IncludedFile
    elements: Sequence[str] = field(repr=False)

    def place(self, path: JsonPath) -> Place:
        """Returns the line where a statement starts, or with `(0, LinesDown(2))` the first one's third line."""
        index = path[0] if path and type(path[0]) is int else 0
        text = self.source.text
        start = end = 0
        for element in self.elements[: index + 1]:
            start = text.find(element, end)
            end = start + len(element)
        for _ in range(path[-1] if path and isinstance(path[-1], LinesDown) else 0):
            start = text.find("\n", start) + 1
        return Place(self.source.file, self.source.line_at(start))

    def line_numbers(self) -> Iterator[int]:
        """Yields the line in the file of each line of each statement."""
        text, numbers = self.source.text, self.source.line_numbers()
        start = end = line = 0
        for element in self.elements:
            previous, start = start, text.find(element, end)
            end = start + len(element)
            line += text.count("\n", previous, start)
            yield from numbers[line : line + element.count("\n") + 1]


@dataclass(frozen=True, eq=False)
class SourceLines:
    """Finds the file and line where the user wrote a value of a compiled resource. Used as `Resource.place`."""

    report: FileReport
    known: dict[JsonPath, JsonPath | Script] = field(default_factory=dict)

    def __call__(self, path: JsonPath) -> Place:
        source, rest = self.follow(path)
        if isinstance(source, Script):
            return self.report.with_instance(source.place(rest))
        return self.report.place((*source, *rest))

    @property
    def has_code_files(self) -> bool:
        return bool(self.report.included) or any(isinstance(source, Script) for source in self.known.values())

    def code_file(self, path: JsonPath) -> CodeFile | None:
        """Finds the file that holds a whole script, or a text that is written as `${file.PATH}`."""
        source, rest = self.follow(path)
        if isinstance(source, Script):
            return None if rest else CodeFile.of(source.source.file, source.line_numbers())
        included = self.report.included.get((*source, *rest))
        return CodeFile.of(included.file, included.line_numbers()) if included else None

    def __setitem__(self, compiled: JsonPath, source: JsonPath | Script) -> None:
        self.known[compiled] = source

    def follow(self, path: JsonPath) -> tuple[JsonPath | Script, JsonPath]:
        for length in range(len(path), -1, -1):  # the longest known prefix wins
            if path[:length] in self.known:
                return self.known[path[:length]], path[length:]
        return (), path


def origin_of(resource: Resource, path: JsonPath) -> Origin:
    """Traces a value in a compiled resource back to the file that it came from, and to its path in that file."""
    lines = _source_lines(resource)
    source, rest = lines.follow(path)
    if isinstance(source, Script):
        return Origin(source.source.file, ())
    document, written = lines.report.written_at((*source, *rest))
    return Origin(document.file, written)


def origin_through_inputs(resource: Resource, path: JsonPath, instances: Instances) -> Origin:
    """Like `origin_of`, but follows a value that is just one input of a module to where the instance sets it."""
    origin = origin_of(resource, path)
    report, at = find_in_file(resource, path)
    while found := _where_input_is_set(report, at, instances):
        report, at = found
        document, written = report.written_at(at)
        origin = Origin(document.file, written)
    return origin


def _where_input_is_set(
    report: FileReport, path: JsonPath, instances: Instances
) -> tuple[FileReport, JsonPath] | None:
    """If a module's file has just `${var.NAME}` at this path, finds where the instance sets that input."""
    text = dig(report.unfilled_data, *path)
    if report.instance and not report.instance_file(path) and isinstance(text, str):
        match scan(text):
            case [Placeholder(kind="var") as read]:
                return instances.where_set(instances.scope_of(report.instance), read)
    return None


def find_in_file(resource: Resource, path: JsonPath) -> tuple[FileReport, JsonPath]:
    """Traces a compiled value back to its file's report, and to its path in the data before placeholders are filled."""
    lines = _source_lines(resource)
    source, rest = lines.follow(path)
    return lines.report, () if isinstance(source, Script) else (*source, *rest)


def _source_lines(resource: Resource) -> SourceLines:
    if not isinstance(resource.place, SourceLines):
        raise TypeError(f"{resource.address} was not compiled from files")
    return resource.place
