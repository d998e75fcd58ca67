"""How a plan labels and prints the fields of one resource. A kind of resource can override these defaults."""

import re
from typing import NamedTuple

from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig
from kbc_iac.model.plan import ResourceDiff
from kbc_iac.syntax.printable_text import as_json

_PLAIN_WORD = re.compile(r"[\w#$@][\w#$@./-]*")
_NAMING_FIELDS = ("name", "source", "destination")


class Label(NamedTuple):
    text: str
    fields: tuple[str, ...] = ()  # the fields that the text shows, which a diff need not repeat below it


class Display:
    noun = "resource"  # as in "Apply adopts 2 resources"
    when_deleted = "will be DELETED"
    when_restored = "will be restored from the trash"

    def __init__(self, subject: ResourceDiff) -> None:
        self.subject = subject

    def field(self, path: JsonPath) -> Label:
        return Label(word(str(path[-1])))

    def item(self, path: JsonPath, item: Json) -> Label:
        """Returns the label for a list item in a diff, such as `id 42` or `[0] name "orders"`."""
        if isinstance(path[-1], str):
            return Label(f"id {word(path[-1])}", ("id",))
        field = next((field for field in _NAMING_FIELDS if is_name(dig(item, field))), None)
        position = f"[{path[-1]}]"
        return Label(f"{position} {field} {as_json(item[field])}", (field,)) if field else Label(position)

    def item_key(self, path: JsonPath, item_id: str) -> str:
        """Translates the Keboola id of a list item to the key that the files use for it."""
        return item_id

    def value(self, path: JsonPath, value: Json) -> str:
        """Formats a value as one line of text."""
        return as_json(value)

    def is_expression(self, path: JsonPath, value: Json) -> bool:
        """Whether a diff should show this object as a one-line expression, instead of field by field."""
        return False

    def is_script(self, path: JsonPath) -> bool:
        """Whether the list at this path is a script, with one statement in each item."""
        return False

    def is_row(self, path: JsonPath) -> bool:
        """Whether the item at `path` is a row. A plan lists and counts deleted rows, as they have no trash."""
        return False

    def diagram(self) -> str:
        """Returns a Mermaid diagram of the change, if one would help."""
        return ""


def word(text: str) -> str:
    """Returns a simple word as it is, and puts any other text in quotes."""
    return text if _PLAIN_WORD.fullmatch(text) else as_json(text)


def row_label(row: JsonObject) -> str:
    name = f" {as_json(row['name'])}" if dig(row, "name") else ""
    return f"row{name} (id {word(str(dig(row, 'id')))})"


def is_name(value: Json) -> bool:
    return isinstance(value, str) and value != ""
