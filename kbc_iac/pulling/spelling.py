"""Spells a draft out: escapes and references in its texts, its code in files, and the whole as YAML."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from itertools import takewhile

from kbc_iac.model.json_values import Json, JsonObject, leaves
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.drafts import Default, Draft, Either, Fields, LongText, NumericId, Ref, Script, Secret
from kbc_iac.pulling.paths import Paths
from kbc_iac.syntax.read.document import parse_document
from kbc_iac.syntax.write.dump_yaml import INDENT, after_dash, dump_yaml
from kbc_iac.templates.find_placeholders import escape

SECTIONS = (
    "schedules",
    "triggers",
    "notifications",
    "variables",
    "configuration",
    "blocks",
    "rows",
    "phases",
)

_SPACED_LISTS = ("rows", "phases")
# After a `$`, a placeholder would read as an escape.
_BUCKET = re.compile(r"(?<![\w$])(in|out)\.(c-[\w-]+)", re.ASCII)


class Speller:
    """Serves one resource file, and collects the code files that it comes to need."""

    def __init__(
        self, file: str, catalog: Catalog, paths: Paths, sensitive: Mapping[str, Json], suffix: str = ""
    ) -> None:
        """`suffix` goes before the extension of new code files."""
        self._suffix = suffix
        self.code_files: dict[str, str] = {}
        self._has_numeric_ids = False
        self._file = file
        self._catalog = catalog
        self._paths = paths
        self._sensitive = {
            value: name for name, value in sensitive.items() if value and isinstance(value, str)
        }

    def data(self, draft: Draft) -> Json:
        match draft:
            case str():
                return self.text(draft)
            case dict():
                return self._fields(draft)
            case list():
                return [self.data(item) for item in draft]
            case Default(value) | Either(best=value):
                return self.data(value)
            case Ref(_, address, prefix):
                return f"{self.text(prefix)}${{ref.{address}.id}}"
            case Secret(reference):
                return reference
            case LongText(text, name, extension):
                path = self._code_file(name, extension, text + "\n")
                return f"${{file.{path}}}"
            case NumericId():
                self._has_numeric_ids = True
        return draft

    def text(self, text: str) -> str:
        text = escape(text) if "${" in text else text
        for value, name in self._sensitive.items():
            whole_words = rf"(?<![\w$]){re.escape(escape(value))}(?!\w)"
            text = re.sub(whole_words, f"${{var.{name}}}", text)
        return _BUCKET.sub(self._bucket, text) if ".c-" in text else text

    def tagged(self, text: str, data: Json) -> str:
        """The file's text, with a tag on each link of `data` that must stay a number."""
        if not self._has_numeric_ids:
            return text
        root, starts = parse_document(text, self._file).root, []
        for path in (path for path, value in leaves(data) if isinstance(value, NumericId)):
            node = root
            for step in path:
                _, node = node.child(step) or (node, node)
            starts += [] if node.tag else [node.start]
        for start in sorted(starts, reverse=True):
            text = f"{text[:start]}!!int {text[start:]}"
        return text

    def copy_of(self, file: str) -> str:
        """A free name beside a code file."""
        stem, extension = posixpath.splitext(file)
        return self._paths.free(stem, self._suffix + extension)

    def relative(self, file: str) -> str:
        return posixpath.relpath(f"/{file}", posixpath.dirname(f"/{self._file}"))

    def _fields(self, fields: Fields) -> JsonObject:
        spelled: JsonObject = {}
        for key, value in fields.items():
            if isinstance(value, Script):
                spelled[key] = self._code_file(value.name, value.dialect.extension, value.joined.text)
                spelled |= {} if value.joined.split else {"split": False}
            elif not isinstance(value, Default):
                spelled[escape(key) if "${" in key else key] = self.data(value)
        return spelled

    def _bucket(self, found: re.Match[str]) -> str:
        key = self._catalog.buckets.get(found[2])
        if key is None:
            return found[0]
        address = self._catalog.addresses[key]
        if found[1] == "in":
            return f"${{ref.{address}.default_bucket}}"
        return f"{found[0].removesuffix(key.id)}${{ref.{address}.id}}"

    def _code_file(self, name: str, extension: str, text: str) -> str:
        file = self._paths.code(self._file, name, self._suffix + extension)
        self.code_files[file] = self.text(text)
        return self.relative(file)


def new_file_text(data: JsonObject) -> str:
    """With a blank line before each section, and between rows and between phases."""
    paragraphs = [dump_yaml({key: value for key, value in data.items() if key not in SECTIONS})]
    for key in filter(data.__contains__, SECTIONS):
        listed = data[key] if key in _SPACED_LISTS else ()
        paragraphs.append(dump_yaml({key: listed[:1] or data[key]}))
        paragraphs += (f"{' ' * INDENT}-{after_dash(item, INDENT)}" for item in listed[1:])
    # A text that ends in a blank line would take one more for its own.
    spaced = (text if text.endswith("\n\n") else f"{text}\n" for text in paragraphs[:-1])
    return "".join([*spaced, paragraphs[-1]])


def with_listed(data: JsonObject, key: str, items: Iterable[str]) -> JsonObject:
    """With more items in a list such as `allow`. A new list goes above the sections."""
    added = list(map(escape, items))
    if not added:
        return data
    head = dict(takewhile(lambda entry: entry[0] not in SECTIONS, data.items()))
    ordered = data if key in data else {**head, key: [], **data}
    return {**ordered, key: [*ordered[key], *added]}
