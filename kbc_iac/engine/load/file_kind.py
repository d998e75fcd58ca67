"""How a kind of resource describes its files to the loader."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from kbc_iac.engine.load.resource_file import ResourceFile
from kbc_iac.model.desired import Resource
from kbc_iac.model.json_values import Json, JsonObject, Pointer
from kbc_iac.settings.settings_schema import Environment
from kbc_iac.syntax.schema_errors import Form, FormError
from kbc_iac.templates.address_book import AddressBook, Definition
from kbc_iac.templates.expandable_lists import FileLayout


def _refuse(value: Json) -> Json:
    raise FormError("has no effect here", "write it in the resource file itself, and not in a variable")


# `environments`, `for_each`, `copies` and `overrides` are gone before a file is validated. They are for editors.
_Gone = AfterValidator(_refuse)
ForEach = Annotated[Json, _Gone, Field(description="A list or a table: one copy for each of its items.")]
Copies = Annotated[
    dict[str, JsonObject] | None,
    _Gone,
    Field(description="For the key of a copy: the fields that differ in it."),
]
Overrides = Annotated[
    dict[str, JsonObject] | None,
    _Gone,
    Field(description="For each environment, glob or group: the fields that differ there."),
]


class WithEnvironments(Form):
    environments: Annotated[list[str] | None, _Gone] = Field(
        None, description='It exists only in these environments, globs or groups. "!NAME" leaves one out.'
    )


class ResourceForm(WithEnvironments):
    """The fields that every resource file can have. A subclass adds `kind` and the fields of that kind."""

    protect: bool = Field(False, description="Refuse to delete it, even once this file is gone.")
    ignore: list[str] = Field(default_factory=list, description="JSON Pointers whose live value is kept.")
    allow: list[str] = Field(default_factory=list, description="Findings to accept: CODE, or CODE:SUBJECT.")
    for_each: ForEach = None
    copies: Copies = None
    overrides: Overrides = None


@dataclass(frozen=True)
class FileKind:
    """Tells the loader how to validate and compile one type of file, such as those with `kind: flow`."""

    name: str  # what the file has as its `kind`, and the first step of its address
    form: type[ResourceForm]  # validates the file; the result is the second argument of the next two
    register_ids: Callable[[Definition, Any, AddressBook], object]  # calls `AddressBook.add` for each id
    compile: Callable[[ResourceFile, Any, AddressBook], Sequence[Resource]]  # the main resource first
    layout: FileLayout = field(default_factory=FileLayout)
    # Turns an entry of `ignore` into a path in the resource's document, or raises.
    ignored_path: Callable[[Any, Pointer], Pointer] = lambda resource, pointer: pointer
    # Applies an environment's settings to a resource. A fleet may have compiled the resource for another one.
    for_environment: Callable[[Any, Environment], Resource] = lambda resource, environment: resource
    # Fields that the id is made from, such as a table's `bucket`. They can refer to kinds listed before this one.
    id_references: tuple[str, ...] = ()
