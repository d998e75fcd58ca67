"""Builds the JSON Schemas with which editors complete and check resource files, settings and modules."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import reduce
from operator import or_
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from kbc_iac.engine.load.file_kind import FileKind
from kbc_iac.engine.load.instance_file import InstanceForm
from kbc_iac.engine.load.module_manifest import MANIFEST_FILE, Input, InputType, Manifest
from kbc_iac.model.json_values import JsonObject
from kbc_iac.settings.settings_files import MAIN_FILE_KEYS
from kbc_iac.settings.settings_schema import Settings

_PLACEHOLDER = {"type": "string", "pattern": r"^\$\{.+\}$"}
_INPUT_TYPES: dict[InputType, JsonObject] = {
    "string": {"type": ["string", "number"]},
    "number": {"type": "number"},
    "boolean": {"type": "boolean"},
    "list": {"type": "array"},
    "table": {"type": "object"},
    "secret": {"type": "string", "pattern": r"^$|^KBC::|^\{\{.+\}\}$"},  # anything but plain text
}


def json_schemas(
    kinds: Mapping[str, FileKind], modules: Mapping[str, Manifest] = {}
) -> dict[str, JsonObject]:
    """Returns the schemas by name. `modules` has the project's modules, by folder."""
    any_form: Any = reduce(or_, (*(kind.form for kind in kinds.values()), InstanceForm))
    resource = TypeAdapter(any_form).json_schema(schema_generator=TemplateSchema)
    if modules:
        resource["allOf"] = list(_instance_rules(modules))
        source = resource["$defs"][InstanceForm.__name__]["properties"]["source"]
        source["examples"] = [f"{up}{folder}" for folder in modules for up in ("../", "")]
    dialect = {"$schema": GenerateJsonSchema.schema_dialect}
    return {
        "resource": {**dialect, **resource, "title": "kbc-iac resource"},
        "settings": {**dialect, **Settings.model_json_schema(), "title": "kbc-iac.toml"},
        "included-settings": {**dialect, **_included_settings(), "title": "kbc-iac included settings"},
        "module": {**dialect, **Manifest.model_json_schema(), "title": MANIFEST_FILE},
    }


def _included_settings() -> JsonObject:
    schema = Settings.model_json_schema()
    for key in MAIN_FILE_KEYS:
        del schema["properties"][key]
    for table in (schema, *schema["$defs"].values()):
        table.pop("required", None)  # another file may have it
    return schema


def _instance_rules(modules: Mapping[str, Manifest]) -> Iterator[JsonObject]:
    """Yields the rules for `inputs`. A schema cannot know its file's folder, so it goes by how `source` ends."""
    by_ending = defaultdict(list)
    for folder in modules:
        names = folder.split("/")
        for start in range(len(names)):
            by_ending["/".join(names[start:])].append(folder)
    by_folders = defaultdict(list)
    for ending, folders in by_ending.items():
        # `re.escape` would write `\-`, which JavaScript refuses.
        by_folders[tuple(folders)].append(re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", ending))
    for candidates, endings in by_folders.items():
        source = {"type": "string", "pattern": rf"^(\.\.?/)*({'|'.join(endings)})/?$"}
        yield {
            "if": {
                "properties": {"kind": {"const": "module"}, "source": source},
                "required": ["kind", "source"],
            },
            "then": {"anyOf": [_inputs_rule(modules[folder]) for folder in candidates]},
        }


def _inputs_rule(manifest: Manifest) -> JsonObject:
    inputs = {
        "description": manifest.description,
        "properties": {name: _input_schema(declared) for name, declared in manifest.inputs.items()},
        "patternProperties": {r"\$\{": {}},
        "additionalProperties": False,
    }
    rule: JsonObject = {"properties": {"inputs": inputs}}
    if required := [name for name, declared in manifest.inputs.items() if declared.default is None]:
        rule["if"] = {"anyOf": [{"required": ["overrides"]}, {"required": ["copies"]}]}  # these may set them
        rule["else"] = {"required": ["inputs"], "properties": {"inputs": {"required": required}}}
    return rule


def _input_schema(declared: Input) -> JsonObject:
    schema: JsonObject = {
        "description": declared.description,
        "anyOf": [_INPUT_TYPES[declared.type], _PLACEHOLDER],
    }
    if declared.type == "secret":
        schema["default"] = "${secret.NAME}"
    elif declared.default is not None:
        schema["default"] = declared.default
    return schema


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
