"""`parameters` against the component's own schemas. They were written to draw forms, so this only warns."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NoReturn

from kbc_iac.kinds.configuration.check.job_bodies import stored_bodies
from kbc_iac.kinds.configuration.live import Component
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.findings import Finding, Findings, warning_at
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, serialized

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError, Validator

_FILLED_IN_LATER = re.compile(r"\$\{secret\.|\{\{|KBC::")
_ABOUT_KEYS = ("required", "additionalProperties")


class Schemas:
    """Compiles each schema once, and only if a configuration needs it."""

    def __init__(self, components: Mapping[str, Component]) -> None:
        self._components = components
        self._validators: dict[tuple[str, bool], Validator | None] = {}

    def check(self, resource: ConfigResource) -> Findings:
        config = resource.content
        name = config.key.component
        component = self._components.get(name, Component())
        for path, body in stored_bodies(config):
            is_row = path[0] == "rows"
            if not (schema := component.row_schema if is_row else component.schema):
                continue
            if (name, is_row) not in self._validators:
                self._validators[name, is_row] = _compiled(schema)
                if self._validators[name, is_row] is None:
                    message = f"a schema of {name} cannot be used, so `parameters` are not checked against it"
                    yield Finding("note", "unusable-schema", message, "", path)
            for problem in _problems(self._validators[name, is_row], body.get("parameters") or {}):
                where = ("parameters", *problem.instance_path)
                is_excused = _is_excused(problem, schema, config.configuration.get("parameters"))
                if not (is_excused or _is_about_ignored(problem, (*path, *where), resource)):
                    message = f"{'.'.join(map(str, where))}: {problem.message}"
                    hint = f"the schema of {name} says so; if the job works, write `allow: [schema-mismatch]`"
                    yield warning_at("schema-mismatch", message, hint, (*path, *where))


def _compiled(schema: JsonObject) -> "Validator | None":
    import jsonschema_rs

    compile_ = jsonschema_rs.validator_for if "$schema" in schema else jsonschema_rs.Draft7Validator
    try:
        # The mask keeps every value, and so every secret, out of the messages.
        return compile_(schema, validate_formats=False, retriever=_fetch_nothing, mask="the value")
    except (ValueError, jsonschema_rs.ReferencingError):
        return None


def _fetch_nothing(uri: str) -> NoReturn:
    raise LookupError(uri)


def _problems(validator: "Validator | None", parameters: Json) -> "list[ValidationError]":
    try:
        return list(validator.iter_errors(parameters)) if validator else []
    except ValueError:  # JSON that the validator cannot hold, such as half of a surrogate pair
        return []


def _is_excused(problem: "ValidationError", schema: JsonObject, root_parameters: Json) -> bool:
    keyword = problem.schema_path[-1] if problem.schema_path else None
    if keyword == "required":
        field = problem.kind.as_dict()["property"]
        # A form hides a field that depends on another, and a row may leave a field to the root.
        hidden = dig(schema, *problem.schema_path[:-1], "properties", field, "options", "dependencies")
        return bool(hidden) or dig(root_parameters, *problem.instance_path, field) is not None
    if keyword == "type" and isinstance(problem.instance, dict | list):
        return not problem.instance  # Keboola does not tell {} from []
    if keyword == "enum" and not problem.kind.as_dict()["options"]:
        return True  # the form loads its choices from the source system
    return keyword not in _ABOUT_KEYS and bool(_FILLED_IN_LATER.search(serialized(problem.instance)))


def _is_about_ignored(problem: "ValidationError", path: JsonPath, resource: ConfigResource) -> bool:
    """Under an `ignore` pointer the job gets the live value, whatever the file has or lacks."""
    if not resource.ignore:
        return False
    missing = problem.kind.as_dict()["property"] if problem.schema_path[-1:] == ["required"] else None
    document = resource.content.document()
    spellings = [
        ("*", str(step), dig(document, *path[:depth], "id") if isinstance(step, int) else None)
        for depth, step in enumerate(path if missing is None else (*path, missing), start=1)
    ]
    return any(
        all(step in names for step, names in zip(pointer, spellings, strict=False))
        for pointer in resource.ignore
        if missing is not None or len(pointer) <= len(path)
    )
