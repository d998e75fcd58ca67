"""Parses a YAML or JSON file to plain data. The line of a value is looked up only when it is needed."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import yaml

from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, LinesDown, Place
from kbc_iac.model.json_values import Json, JsonPath
from kbc_iac.syntax.read.build_values import ValueBuilder, too_deep
from kbc_iac.syntax.read.hidden_yaml_mistakes import find_commented_secrets, find_cut_values, find_damage
from kbc_iac.syntax.read.parser_errors import json_error, yaml_errors
from kbc_iac.syntax.read.parser_events import is_json, read_events
from kbc_iac.syntax.read.value_positions import Node, build_nodes
from kbc_iac.syntax.scalars import ambiguous_number, is_ambiguous_number
from kbc_iac.syntax.source_text import SourceText


@dataclass(frozen=True, eq=False)
class Document:
    file: str
    text: str = field(repr=False)  # a file may hold a plaintext secret
    data: Json = field(repr=False)
    has_ambiguous_numbers: bool = False  # such as 1.10; in JSON a number is always meant as a number
    warnings: tuple[Diagnostic, ...] = ()

    @cached_property
    def root(self) -> Node:
        """Returns the position of every value, as a tree. This parses the text again, so it is done only on demand."""
        return build_nodes(read_events(self.text, self.file))

    @cached_property
    def _source(self) -> SourceText:
        return SourceText(self.file, self.text)

    def place(self, path: JsonPath) -> Place:
        """Returns the file and line where a value is written. For a missing value, uses its nearest existing parent."""
        written_at = node = self.root
        for step in path:
            if isinstance(step, LinesDown) and _keeps_lines(node, step):
                return Place(self.file, self._source.line_at(node.start) + 1 + step)
            if not (child := node.child(step)):
                break
            written_at, node = child
        return Place(self.file, self._source.line_at(written_at.start))

    def scalar(self, path: JsonPath) -> Node | None:
        """Looks up a single value (not a list or mapping) as it was typed: "1.10" where the parsed data has 1.1."""
        node = self.root
        for step in path:
            if not (child := node.child(step)):
                return None
            node = child[1]
        return node.resolved if node.resolved.kind == "scalar" else None

    def written(self, path: JsonPath) -> str | None:
        return node.text if (node := self.scalar(path)) else None

    def warn_of_ambiguous_numbers(self, paths: Iterable[JsonPath]) -> Iterator[Diagnostic]:
        """Warns of unquoted numbers at these paths that may be meant as text, such as 1.10, which is read as 1.1."""
        if not self.has_ambiguous_numbers:
            return
        for path in paths:
            node = self.scalar(path)
            if node and not node.tag and type(node.value) is float and is_ambiguous_number(node.text):
                yield ambiguous_number(node.text, self.place(path))


def _keeps_lines(node: Node, count: int) -> bool:
    """Says whether a string's first lines map one-to-one to lines of the file: a `|` block with no `${...}` in them."""
    lines = node.text.split("\n")
    return node.style == "|" and count < len(lines) and not any("${" in line for line in lines[:count])


def parse_document(text: str, file: str) -> Document:
    """Parses a file's text as JSON or YAML, depending on its extension. Raises KbcIacError with every mistake found."""
    source = SourceText(file, text)
    if mistakes := find_damage(source):
        raise KbcIacError(*mistakes)
    try:
        builder = ValueBuilder(source)
        data = builder.document()
    except json.JSONDecodeError as failure:
        raise KbcIacError(json_error(source, failure)) from None
    except RecursionError:
        raise KbcIacError(too_deep(source, 1)) from None
    except yaml.MarkedYAMLError:
        raise KbcIacError(*yaml_errors(source)) from None
    if mistakes := builder.mistakes + find_commented_secrets(source, len(text)):
        raise KbcIacError(*mistakes)
    has_ambiguous_numbers = builder.has_ambiguous_numbers and not is_json(file)
    return Document(file, text, data, has_ambiguous_numbers, tuple(find_cut_values(source)))
