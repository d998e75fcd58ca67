"""Turns decompiled data into the text of files: escapes it, adds placeholders, splits off code, and writes the YAML."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import Any

from kbc_iac.engine.pull.decompiled import (
    Decompiled,
    Default,
    Fields,
    LongText,
    NumericId,
    Reference,
    Script,
    Secret,
    ShortOrRaw,
)
from kbc_iac.engine.pull.kind_puller import Puller
from kbc_iac.engine.pull.pull_progress import FileEdit, PullState
from kbc_iac.engine.pull.safe_unique_names import NewFiles
from kbc_iac.files.read_files import relative_path
from kbc_iac.model.json_values import Json, JsonObject, leaves
from kbc_iac.syntax.read.document import parse_document
from kbc_iac.syntax.write.dump_yaml import INDENT, after_dash, dump_yaml
from kbc_iac.templates.find_placeholders import escape


class DataWriter:
    """Converts decompiled data into the values to write in one resource file, and creates the code files it needs."""

    def __init__(self, state: PullState, edit: FileEdit, files: NewFiles, insert: Callable[[str], str]):
        self._edit = edit
        self._files = files
        self._insert_references = insert
        # A code file that only one environment uses has that environment's name before its extension.
        self._suffix = f".{state.directory.environment_name}" if state.as_override and not edit.is_new else ""
        sensitive = state.directory.desired.sensitive.items()
        self._variables = {value: name for name, value in sensitive if value and isinstance(value, str)}
        self._has_numeric_ids = False

    def data(self, data: Decompiled) -> Json:
        match data:
            case str():
                return self.text(data)
            case dict():
                return self._fields(data)
            case list():
                return [self.data(item) for item in data]
            case Default(value) | ShortOrRaw(best=value):
                return self.data(value)
            case Reference(_, address, prefix):
                return f"{self.text(prefix)}${{ref.{address}.id}}"
            case Secret(placeholder):
                return placeholder
            case LongText(text, name, extension):
                path = self._add_code_file(name, extension, text + "\n")
                return f"${{file.{path}}}"
            case NumericId():
                self._has_numeric_ids = True
        return data

    def text(self, text: str) -> str:
        """Escapes a text, and writes placeholders for the sensitive values and the ids in it."""
        text = escape(text) if "${" in text else text
        for value, name in self._variables.items():
            text = re.sub(rf"(?<![\w$]){re.escape(escape(value))}(?!\w)", f"${{var.{name}}}", text)
        return self._insert_references(text)

    def add_int_tags(self, text: str, data: Json) -> str:
        """Adds `!!int` in YAML text before each id that Keboola stores as a number, so that it stays a number."""
        if not self._has_numeric_ids:
            return text
        root = parse_document(text, self._edit.file).root
        starts = []
        for path, value in leaves(data):
            if isinstance(value, NumericId):
                node = root
                for step in path:
                    _, node = node.child(step) or (node, node)
                if not node.tag:
                    starts.append(node.start)
        for start in sorted(starts, reverse=True):
            text = f"{text[:start]}!!int {text[start:]}"
        return text

    def path_for_copy(self, file: str) -> str:
        stem, extension = posixpath.splitext(file)
        return self._files.free_path(stem, self._suffix + extension)

    def relative_path(self, file: str) -> str:
        return relative_path(self._edit.file, file)

    def _fields(self, fields: Fields) -> JsonObject:
        written: JsonObject = {}
        for key, value in fields.items():
            if isinstance(value, Script):
                written[key] = self._add_code_file(value.name, value.dialect.extension, value.joined.text)
                if not value.joined.split:
                    written["split"] = False
            elif not isinstance(value, Default):
                written[escape(key) if "${" in key else key] = self.data(value)
        return written

    def _add_code_file(self, name: str, extension: str, text: str) -> str:
        return self.new_code_file(name, extension, self.text(text))

    def new_code_file(self, name: str, extension: str, written: str) -> str:
        file = self._files.code_path(self._edit.file, name, self._suffix + extension)
        self._edit.texts[file] = written
        return self.relative_path(file)


def new_file_text(data: JsonObject, puller: Puller[Any]) -> str:
    """Formats the data of a new resource file as YAML, with blank lines between its sections."""
    paragraphs = [dump_yaml({key: value for key, value in data.items() if key not in puller.sections})]
    for key in filter(data.__contains__, puller.sections):
        if key in puller.spaced_lists and data[key]:
            first, *others = (f"{' ' * INDENT}-{after_dash(item, INDENT)}" for item in data[key])
            paragraphs += (f"{key}:\n{first}", *others)
        else:
            paragraphs.append(dump_yaml({key: data[key]}))
    # A text that ends in a blank line would take another blank line into its value.
    spaced = (text if text.endswith("\n\n") else f"{text}\n" for text in paragraphs[:-1])
    return "".join([*spaced, paragraphs[-1]])


def add_to_list(data: JsonObject, key: str, items: Iterable[str], sections: Sequence[str]) -> JsonObject:
    """Adds items to a top-level list of a file, such as `allow`. A new list goes above the file's long sections."""
    if not (added := list(map(escape, items))):
        return data
    head = dict(takewhile(lambda entry: entry[0] not in sections, data.items()))
    ordered = data if key in data else {**head, key: [], **data}
    return {**ordered, key: [*ordered[key], *added]}
