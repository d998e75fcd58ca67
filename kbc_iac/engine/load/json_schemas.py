"""JSON Schemas of our files, so that editors complete and check them."""

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from kbc_iac.kinds.configuration.load.file_forms import ConfigForm, FlowForm
from kbc_iac.model.json_values import JsonObject
from kbc_iac.settings.settings_form import Settings

_PLACEHOLDER = {"type": "string", "pattern": r"^\$\{.+\}$"}


def json_schemas() -> dict[str, JsonObject]:
    resource = TypeAdapter[ConfigForm | FlowForm](ConfigForm | FlowForm).json_schema(
        schema_generator=TemplateSchema
    )
    dialect = {"$schema": GenerateJsonSchema.schema_dialect}
    return {
        "resource": {**dialect, **resource, "title": "kbc-iac resource"},
        "settings": {**dialect, **Settings.model_json_schema(), "title": "kbc-iac.toml"},
    }


class TemplateSchema(GenerateJsonSchema):
    """A file is checked before its placeholders are filled in, and before `id: 123` is read as text."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return {"anyOf": [super().bool_schema(schema), _PLACEHOLDER]}

    def list_schema(self, schema: core_schema.ListSchema) -> JsonSchemaValue:
        return {"anyOf": [super().list_schema(schema), _PLACEHOLDER]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        return {"anyOf": [super().dict_schema(schema), _PLACEHOLDER]}
