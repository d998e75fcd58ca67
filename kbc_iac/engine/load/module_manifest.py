"""Reads kbc-iac.module.toml, which declares a module's inputs and outputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

from pydantic import Field

from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error
from kbc_iac.model.json_values import Json, JsonPath, leaves
from kbc_iac.model.secrets import is_plaintext, secret_name
from kbc_iac.settings.settings_schema import VariableName, VariableValue
from kbc_iac.syntax.read.document import Document
from kbc_iac.syntax.read_toml import check_format, parse_toml
from kbc_iac.syntax.schema_errors import Form, validated
from kbc_iac.syntax.toml_line_numbers import line_of
from kbc_iac.templates.find_placeholders import placeholders_in
from kbc_iac.templates.instance import PassedSecret

FORMAT = 1
MANIFEST_FILE = "kbc-iac.module.toml"
ORIGIN_FILE = "kbc-iac.origin.toml"  # beside it, if `module get` has brought the module from elsewhere

InputType: TypeAlias = Literal["string", "number", "boolean", "list", "table", "secret"]

TYPE_NAMES: dict[InputType, str] = {
    "string": "text",
    "number": "a number",
    "boolean": "true or false",
    "list": "a list",
    "table": "a table",
    "secret": "a secret",
}
_TYPES: dict[type, InputType] = {bool: "boolean", int: "number", float: "number", list: "list", dict: "table"}


class Input(Form):
    """A value that each instance passes to the module."""

    type: InputType
    default: VariableValue = Field(
        None, repr=False, description="With a default, an instance may leave it out."
    )
    description: str = ""

    def accepts(self, value: Json) -> bool:
        if self.type == "secret" and type(value) is str:  # empty, a cipher, or a placeholder of the vault
            return not (is_plaintext(value) or secret_name(value))
        return type_of(value) == self.type


class Manifest(Form):
    """What a module takes and gives."""

    format: Literal[1] = Field(description="The version of the file format.")
    description: str = ""
    inputs: dict[VariableName, Input] = Field({}, description="The module's files read them as ${var.NAME}.")
    outputs: dict[VariableName, VariableValue] = Field(
        {}, description="Other files read them as ${ref.module.KEY.NAME}."
    )


@dataclass(frozen=True, eq=False)
class TomlDocument(Document):
    """Lets the outputs be filled in like the values of any other file."""

    def place(self, path: JsonPath) -> Place:
        return Place(self.file, line_of(self.text, path) or 1)


def type_of(value: Json) -> InputType | None:
    if isinstance(value, str):
        return "secret" if isinstance(value, PassedSecret) else "string"
    return _TYPES.get(type(value))


def parse_manifest(text: str, file: str) -> tuple[Manifest, Document]:
    """Returns the manifest, and its outputs as a document. Raises with every mistake."""
    data = parse_toml(text, file)
    place = TomlDocument(file, text, data).place
    check_format(data, FORMAT, "the module", partial(place, ("format",)))
    manifest = validated(Manifest, data, place)
    document = TomlDocument(file, text, {"outputs": manifest.outputs})
    if mistakes := list(_check_defaults(manifest, document)):
        raise KbcIacError(*mistakes)
    return manifest, document


def _check_defaults(manifest: Manifest, document: Document) -> Iterator[Diagnostic]:
    for name, declared in manifest.inputs.items():
        if declared.default is None:
            continue
        texts = (leaf for _, leaf in leaves(declared.default) if isinstance(leaf, str))
        if any(placeholders_in(text, in_module=True) for text in texts):
            complaint = "cannot hold a placeholder"
            hint = "let the instance pass it, or write it in the module's files"
        elif declared.accepts(declared.default):
            continue
        elif declared.type == "secret":
            complaint, hint = "would be a secret in plain text", 'write "", or leave it out'
        else:
            complaint, hint = f"is not {TYPE_NAMES[declared.type]}", "change the default or the type"
        place = document.place(("inputs", name, "default"))
        yield error("invalid-value", f"the default of `{name}` {complaint}", hint, place)
