"""Checks `parameters` against the component's JSON Schemas. They are made for the UI's forms, so this only warns."""

import re
from typing import TYPE_CHECKING

from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.kinds.configuration.form_schema import as_object, compile_schema
from kbc_iac.kinds.configuration.resource import ConfigResource, stored_bodies
from kbc_iac.model.check_findings import Findings, note_at, warning_at
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, serialized

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError, Validator

_FILLED_IN_LATER = re.compile(r"\$\{secret\.|\{\{|KBC::")
_ABOUT_KEYS = ("required", "additionalProperties")


def check_parameters(config: Config, project: ProjectAfterApply) -> Findings:
    name = config.key.component
    if not (component := project.components.get(name)):
        return
    resource = project.resources[config.key]
    for path, body in stored_bodies(config):
        is_row = path[0] == "rows"
        if not (schema := component.row_schema if is_row else component.schema):
            continue
        if (name, is_row) not in project.validators:
            project.validators[name, is_row] = compile_schema(schema)
            if project.validators[name, is_row] is None:
                message = f"a schema of {name} cannot be used, so `parameters` are not checked against it"
                yield note_at("unusable-schema", message, "", path)
        for problem in _problems(project.validators[name, is_row], body.get("parameters") or {}):
            where = ("parameters", *problem.instance_path)
            is_false_alarm = _is_false_alarm(problem, schema, config.configuration.get("parameters"))
            if not (is_false_alarm or _is_ignored(problem, (*path, *where), resource)):
                is_blank = problem.instance is None
                message = f"{'.'.join(map(str, where))}: {'it has no value' if is_blank else problem.message}"
                start = "fill it in" if is_blank else f"the schema of {name} says so"
                hint = f"{start}; if the job works, write `allow: [schema-mismatch]`"
                yield warning_at("schema-mismatch", message, hint, (*path, *where))


def _problems(validator: "Validator | None", parameters: Json) -> "list[ValidationError]":
    try:
        return list(validator.iter_errors(parameters)) if validator else []
    except ValueError:  # JSON that the validator cannot hold, such as half of a surrogate pair
        return []


def _is_false_alarm(problem: "ValidationError", schema: JsonObject, root_parameters: Json) -> bool:
    keyword = problem.schema_path[-1] if problem.schema_path else None
    if keyword == "required":
        field = problem.kind.as_dict()["property"]
        # The UI's form may hide a field that depends on another, and a row may inherit it from the configuration.
        hidden = dig(schema, *problem.schema_path[:-1], "properties", field, "options", "dependencies")
        return bool(hidden) or field in as_object(dig(root_parameters, *problem.instance_path))
    if keyword == "type" and isinstance(problem.instance, dict | list):
        return not problem.instance  # Keboola treats {} and [] as the same
    return keyword not in _ABOUT_KEYS and bool(_FILLED_IN_LATER.search(serialized(problem.instance)))


def _is_ignored(problem: "ValidationError", path: JsonPath, resource: ConfigResource) -> bool:
    """Says whether a schema error is under an `ignore` path, where the file's value is not the one that jobs get."""
    if not resource.ignore:
        return False
    missing = problem.kind.as_dict()["property"] if problem.schema_path[-1:] == ["required"] else None
    document = resource.content.document()
    names_per_step = [
        ("*", str(step), dig(document, *path[:depth], "id") if isinstance(step, int) else None)
        for depth, step in enumerate(path if missing is None else (*path, missing), start=1)
    ]
    return any(
        all(step in names for step, names in zip(pointer, names_per_step, strict=False))
        for pointer in resource.ignore
        if missing is not None or len(pointer) <= len(path)
    )
