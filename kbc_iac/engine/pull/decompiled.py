"""Decompiled data is a resource from Keboola in the shape of its file: JSON, plus the marker classes defined here.

Its texts are not escaped yet, and its code files have no names. That lets `pull` compare the data from before and
after a change, and edit only the difference into a file that a person wrote in their own style.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.model.address import Address
from kbc_iac.model.content import Content
from kbc_iac.model.json_values import Json, dig, map_leaves, with_value
from kbc_iac.model.links import Link
from kbc_iac.model.secrets import secret_name, with_secrets
from kbc_iac.syntax.code.languages import TEXT, Dialect
from kbc_iac.syntax.code.split_script import ScriptFile, join_script

Decompiled: TypeAlias = Any
Fields: TypeAlias = dict[str, Decompiled]


@dataclass(frozen=True)
class Default:
    """Marks a value that is left out of the file because it equals the default."""

    value: Decompiled


@dataclass(frozen=True)
class ShortOrRaw:
    """Two ways to write one thing, such as a task with `run:` or with Keboola's own `task:`."""

    short: Fields | None  # None if the short form would lose something
    raw: Fields
    short_keys: tuple[str, ...]  # a file that has any of these keys uses the short form
    identity: str | None = None  # for an item that can move to another list, so that its comments move too

    @property
    def best(self) -> Fields:
        return self.raw if self.short is None else self.short


@dataclass(frozen=True)
class Reference:
    """An id that is written as `${ref.ADDRESS.id}`."""

    id: str
    address: Address
    prefix: str = ""  # the text before it, in a name that ends in the id


@dataclass(frozen=True)
class Secret:
    """A `${secret.NAME}`, which is written without escaping."""

    placeholder: str


@dataclass(frozen=True)
class Script:
    """Marks the statements of a script, which are written to a code file that the `file` key then names."""

    statements: list[str]
    dialect: Dialect
    name: str
    joined: ScriptFile


@dataclass(frozen=True)
class LongText:
    """A value that is written as `${file.PATH}`, since it is easier to edit in a file of its own."""

    text: str
    name: str
    extension: str


class NumericId(int):
    """Marks the id of another resource that Keboola stores as a number. A file writes it with `!!int`."""


def mark_document(content: Content, links: Iterable[Link], index: ResourceIndex) -> Fields:
    """Returns a resource as JSON in which secrets and the ids of other resources are wrapped in marker objects."""
    secrets = {path: Secret(value) for path, value in content.secrets.items() if secret_name(value)}
    document: Fields = with_secrets(content.document(), secrets)
    for link in links:
        value = dig(document, *link.path)
        if type(value) is int:
            document = with_value(document, link.path, NumericId(value))
        elif isinstance(value, str) and (address := index.address(link.target, link.part)):
            document = with_value(document, link.path, Reference(value, address))
    return document


def omit_if(default: Json, value: Decompiled) -> Decompiled:
    """Leaves the value out of the file if it equals the default."""
    return Default(value) if type(value) is type(default) and value == default else value


def omit_if_empty(fields: Fields) -> Decompiled:
    return Default(fields) if all(isinstance(value, Default) for value in fields.values()) else fields


def survives_in_a_file(value: Json) -> bool:
    """Whether a value is text that can be saved to a file and read back unchanged. A carriage return cannot be."""
    return isinstance(value, str) and join_script([value], TEXT) is not None


def without_markers(data: Decompiled, *, defaults: bool = False) -> Json:
    """Unwraps all markers, and returns plain JSON. Default values are dropped, or kept as `{"default": …}` if asked."""
    match data:
        case dict():
            kept = (item for item in data.items() if defaults or not isinstance(item[1], Default))
            return {key: without_markers(value, defaults=defaults) for key, value in kept}
        case list():
            return [without_markers(item, defaults=defaults) for item in data]
        case Default(value):
            return {"default": without_markers(value, defaults=True)} if defaults else without_markers(value)
        case ShortOrRaw():
            return without_markers(data.best, defaults=defaults)
        case Reference():
            return data.prefix + data.id
        case Secret(value) | Script(value) | LongText(value):
            return value
    return data


def in_raw_form(data: Decompiled) -> Decompiled:
    return map_leaves(data, lambda leaf: in_raw_form(leaf.raw) if isinstance(leaf, ShortOrRaw) else leaf)
