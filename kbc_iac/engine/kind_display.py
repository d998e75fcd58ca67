"""How a plan labels and prints the fields of one resource. A kind of resource can override these defaults."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from kbc_iac.model.code_file import CodeFile
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, JsonPath, dig
from kbc_iac.model.plan import Difference, ResourceDiff
from kbc_iac.syntax.code.languages import PYTHON, SQL, Dialect, R
from kbc_iac.syntax.printable_text import as_json

_PLAIN_WORD = re.compile(r"[\w#$@][\w#$@./-]*")
_NAMING_FIELDS = ("name", "source", "destination", "tableId")
_BY_EXTENSION = {dialect.extension: dialect for dialect in (SQL, PYTHON, R)}


class Label(NamedTuple):
    text: str
    fields: tuple[str, ...] = ()  # the fields that the text shows, which a diff need not repeat below it


class Display:
    noun = "resource"  # as in "Apply adopts 2 resources"
    when_deleted = "will be DELETED"
    when_restored = "will be restored from the trash"
    main_effects: Collection[str] = ()  # those results of `effect` that come first in a summary

    def __init__(self, subject: ResourceDiff) -> None:
        self.subject = subject

    def when_replaced(self, old: ResourceKey) -> str:
        return self.when_deleted

    # The one-line summary

    def what_it_is(self) -> str:
        """Starts the summary of a create or a delete, as in "a table with 3 columns"."""
        return f"a {self.noun}"

    def part(self, path: JsonPath) -> str | None:
        """Returns the noun for the value at a path, if a summary counts such values: "2 columns added"."""
        return "secret" if str(path[-1]).startswith("#") else None

    def setting(self, path: JsonPath) -> str:
        """Names a value that is in no part, as in "db.port changed"."""
        return ".".join([word(str(step)) for step in path if not str(step).isdigit()][-2:]) or str(path[-1])

    def effect(self, difference: Difference) -> str | None:
        """Says what an edit does to the resource or the part that has the field, if "changed" says too little."""
        return "no longer protected" if difference.path == ("protect",) else None

    # The diff

    def field(self, path: JsonPath) -> Label:
        return Label(word(str(path[-1])))

    def item(self, path: JsonPath, item: Json) -> Label:
        """Returns the label for a list item in a diff, such as `id 42` or `[0] name "orders"`."""
        if isinstance(path[-1], str):
            return Label(f"id {word(path[-1])}", ("id",))
        field = next((field for field in _NAMING_FIELDS if is_name(dig(item, field))), None)
        position = f"[{path[-1]}]"
        return Label(f"{position} {field} {as_json(item[field])}", (field,)) if field else Label(position)

    def item_name(self, path: JsonPath, item: Json) -> str:
        """Names a list item, where the order of a list is shown."""
        if isinstance(path[-1], str):
            return word(path[-1])
        names = (dig(item, field) for field in _NAMING_FIELDS)
        return next((word(name) for name in names if is_name(name)), f"[{path[-1]}]")

    def essentials(self, path: JsonPath, item: Json) -> Label:
        """Returns what must come first when a list item is cut to one line. Its `fields` may be at any depth."""
        return Label("")

    def vital_fields(self, value: Json) -> list[str]:
        """Returns those fields of an object that filter or delete data. An outline puts them first, and cuts none."""
        return []

    def value(self, path: JsonPath, value: Json) -> str:
        """Formats a value as one line of text."""
        return as_json(value)

    def is_expression(self, path: JsonPath, value: Json) -> bool:
        """Whether a diff should show this object as a one-line expression, instead of field by field."""
        return False

    def is_row(self, path: JsonPath) -> bool:
        """Whether the item at `path` is a row. A plan lists and counts deleted rows, as they have no trash."""
        return False

    def diagrams(self) -> dict[str, str]:
        """Returns Mermaid diagrams of the change, if they would help, by their captions. A lone one needs none."""
        return {}

    # Code

    def language(self, path: JsonPath) -> Dialect | None:
        """Returns the language of the script or text at a path, or None if it is not code."""
        file = self.code_files.get(path)
        return _BY_EXTENSION.get(f".{file.name.rpartition('.')[2].lower()}") if file else None

    @cached_property
    def code_files(self) -> dict[JsonPath, CodeFile]:
        return dict(self.subject.code_files)


def word(text: str) -> str:
    """Returns a simple word as it is, and puts any other text in quotes."""
    return text if _PLAIN_WORD.fullmatch(text) else as_json(text)


def key_and_name(key: str, name: Json, item_id: str) -> str:
    """Names something as `orders "All orders"`. If no file gives it a key, as `"All orders" (id 42)`."""
    quoted = [as_json(name)] if is_name(name) and name != key else []
    return " ".join([word(key), *quoted] if key else [*quoted, f"(id {word(item_id)})"])


def is_name(value: Json) -> bool:
    return isinstance(value, str) and value != ""
