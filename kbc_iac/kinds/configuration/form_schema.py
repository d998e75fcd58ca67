"""Reads a component's schemas. They describe forms in Keboola's UI, and so are often not quite JSON Schema."""

from typing import TYPE_CHECKING, NoReturn
from urllib.parse import unquote

from kbc_iac.model.json_values import Json, JsonObject, dig

if TYPE_CHECKING:
    from jsonschema_rs import Validator

_HOLD_SCHEMAS = ("items", "additionalProperties", "not", "if", "then", "else", "allOf", "anyOf", "oneOf")
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "definitions", "$defs")
_NOT_FIELDS = ("button", "info")  # types of the form's parts that store no value


def compile_schema(schema: JsonObject) -> "Validator | None":
    """Returns a validator, or None if the schema is beyond repair or refers to another document."""
    import jsonschema_rs

    compile_ = jsonschema_rs.validator_for if "$schema" in schema else jsonschema_rs.Draft7Validator
    try:
        # The mask keeps every value, and so every secret, out of the messages.
        return compile_(repaired(schema), validate_formats=False, retriever=_no_download, mask="the value")
    except (ValueError, RecursionError, jsonschema_rs.ReferencingError):
        return None


def repaired(schema: Json) -> Json:
    """Leaves out what only a form understands: buttons, `required: true`, and choices that it loads later."""
    if isinstance(schema, list):
        return list(map(repaired, schema))
    if not isinstance(schema, dict):
        return schema
    result = dict(schema)
    for keyword in result.keys() & _HOLD_SCHEMAS:
        result[keyword] = repaired(result[keyword]) if result[keyword] != [] else {}
    for keyword in result.keys() & _HOLD_NAMED_SCHEMAS:
        named = as_object(result[keyword])
        result[keyword] = {name: {} if item == [] else repaired(item) for name, item in named.items()}
    buttons = [name for name, item in result.get("properties", {}).items() if not is_field(item)]
    for name in buttons:
        result["properties"][name] = {}
    result["required"] = [name for name in dict.fromkeys(required_names(schema)) if name not in buttons]
    for keyword in ("required", "enum"):
        if not result.get(keyword):
            result.pop(keyword, None)
    return result


def is_field(schema: Json) -> bool:
    return dig(schema, "type") not in _NOT_FIELDS


def required_names(schema: JsonObject) -> list[str]:
    listed = schema.get("required")
    return [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else []


def conditions(schema: Json) -> JsonObject:
    """Returns the values that other fields must have for the form to show this one."""
    return as_object(dig(schema, "options", "dependencies"))


def resolved(schema: Json, root: JsonObject) -> JsonObject:
    """Follows a `$ref` into the same document. Any other one says nothing."""
    own = as_object(schema)
    if not isinstance(reference := own.get("$ref"), str):
        return own
    steps = (unquote(step).replace("~1", "/").replace("~0", "~") for step in reference.split("/")[1:])
    target = as_object(dig(root, *steps)) if reference.startswith("#") else {}
    return {keyword: value for keyword, value in {**target, **own}.items() if keyword != "$ref"}


def as_object(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}  # PHP sends an empty object as []


def _no_download(uri: str) -> NoReturn:
    raise LookupError(uri)
