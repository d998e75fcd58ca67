"""A file with `kind: module`: its keys, and the check of its inputs against what the module declares."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from pydantic import Field

from kbc_iac.engine.load.file_kind import Copies, ForEach, Overrides, WithEnvironments
from kbc_iac.engine.load.filled_file import PLAINTEXT_HINT, FilledFile
from kbc_iac.engine.load.module_manifest import TYPE_NAMES, Input, type_of
from kbc_iac.model.close_names import closest_name
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import Json, JsonObject
from kbc_iac.model.secrets import secret_name
from kbc_iac.templates.expandable_lists import FileLayout, code_files_in_overrides
from kbc_iac.templates.instance import Passed

INSTANCE_LAYOUT = FileLayout(secret_fields=("inputs",), code_files=code_files_in_overrides)

_EXAMPLES = {
    "string": 'write it as "text"; a secret needs an input with `type = "secret"`',
    "number": "write it as 3306, without quotes; a variable has the type of its value in kbc-iac.toml",
    "boolean": "write true or false, without quotes",
    "list": "write it as [a, b]",
    "table": "write it as {name: value}",
    "secret": "write ${secret.NAME}",
}


class InstanceForm(WithEnvironments):
    """An instance of a module."""

    kind: Literal["module"]
    source: str = Field(description="The module's folder, starting from the folder of this file.")
    key: str | None = Field(
        None, description="The value of ${module.key}, from which ids derive. `mv` writes it."
    )
    inputs: dict[str, Json] = Field(default_factory=dict, description="Values for the module's inputs.")
    resources: dict[str, JsonObject] = Field(
        default_factory=dict,
        description="For an address in the module, such as config.db: the fields that differ.",
    )
    for_each: ForEach = None
    copies: Copies = None
    overrides: Overrides = None


def read_inputs(file: FilledFile, form: InstanceForm, declared: Mapping[str, Input]) -> dict[str, Passed]:
    """Returns the value of each input that has a valid one, and reports the others."""
    misspelt = set()
    for name in form.inputs.keys() - declared.keys():
        otherwise = f"its inputs are {', '.join(declared)}" if declared else "remove it"
        hint = did_you_mean(name, declared, otherwise)
        file.report.error(("inputs", name), "unknown-input", f'the module has no input "{name}"', hint)
        misspelt.add(closest_name(name, declared))
    values = {name: _given(file, name, declared[name]) for name in declared if name in form.inputs}
    missing = {name: wanted for name, wanted in declared.items() if name not in form.inputs}
    for name, wanted in missing.items():
        if wanted.default is not None:
            values[name] = Passed(wanted.default)
        elif name not in misspelt:
            about = f": {wanted.description}" if wanted.description else ""
            hint = f"add it under `inputs`, as {TYPE_NAMES[wanted.type]}{about}"
            file.report.error(("inputs",), "missing-input", f'the input "{name}" has no value', hint)
    return values


def _given(file: FilledFile, name: str, declared: Input) -> Passed:
    path = ("inputs", name)
    given = file.passed_on(*path)
    actual = type_of(given.value)
    if declared.type == "string" and actual == "number":  # as in `id: 123`
        return replace(given, value=file.as_written(path, given.value))
    if declared.accepts(given.value):
        return given
    # An escaped secret, or one from a variable, is reported elsewhere.
    if declared.type == "secret" and secret_name(given.value):
        return given
    if declared.type == "secret" and actual in ("string", "number"):
        message = f'the input "{name}" holds a secret in plain text'
        file.report.error(path, "plaintext-secret", message, PLAINTEXT_HINT)
    else:
        instead = f"it is {TYPE_NAMES[actual]}" if actual else "it has no value"
        message = f'the input "{name}" must be {TYPE_NAMES[declared.type]}, and {instead}'
        file.report.error(path, "invalid-input", message, _EXAMPLES[declared.type])
    return given
