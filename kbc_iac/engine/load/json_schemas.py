"""Builds the JSON Schemas with which editors complete and check resource files and kbc-iac.toml."""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from kbc_iac.engine.load.file_kind import FileKind
from kbc_iac.model.json_values import JsonObject
from kbc_iac.settings.settings_schema import Settings

_PLACEHOLDER = {"type": "string", "pattern": r"^\$\{.+\}$"}


def json_schemas(kinds: Mapping[str, FileKind]) -> dict[str, JsonObject]:
    any_form: Any = reduce(or_, (kind.form for kind in kinds.values()))
    resource = TypeAdapter(any_form).json_schema(schema_generator=TemplateSchema)
    dialect = {"$schema": GenerateJsonSchema.schema_dialect}
    return {
        "resource": {**dialect, **resource, "title": "kbc-iac resource"},
        "settings": {**dialect, **Settings.model_json_schema(), "title": "kbc-iac.toml"},
    }


class TemplateSchema(GenerateJsonSchema):
    """Generates a JSON Schema that also accepts placeholders, and numbers where text is expected, as in `id: 123`."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return {"anyOf": [super().bool_schema(schema), _PLACEHOLDER]}

    def list_schema(self, schema: core_schema.ListSchema) -> JsonSchemaValue:
        return {"anyOf": [super().list_schema(schema), _PLACEHOLDER]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        return {"anyOf": [super().dict_schema(schema), _PLACEHOLDER]}
