"""Builds the JSON Schemas for a project's files, and the settings that make editors use them."""

import json
import os
from pathlib import Path

from kbc_iac.commands.complete_parameters import parameter_rules
from kbc_iac.commands.kept_schemas import SCHEMAS_FOLDER, KeptSchemas
from kbc_iac.engine.load.json_schemas import TemplateSchema, json_schemas
from kbc_iac.files.find_files import TEST_SUFFIXES, FileFilter
from kbc_iac.flow_tests.file_schema import SuiteForm
from kbc_iac.kinds import KINDS
from kbc_iac.model.diagnostics import fatal
from kbc_iac.model.json_values import JsonObject
from kbc_iac.settings.read_settings import read_settings
from kbc_iac.settings.settings_schema import SETTINGS_FILE

_VSCODE_FILE = ".vscode/settings.json"
_TESTS = [f"**/*{suffix}" for suffix in TEST_SUFFIXES]
_NOT_RESOURCES = [*_TESTS, "**/.github/**", "**/.*.yaml", "**/.*.yml"]
_VSCODE_SETTINGS = {
    "yaml.schemas": {
        f"./{SCHEMAS_FOLDER}/resource.json": [
            "**/*.yaml",
            "**/*.yml",
            *(f"!{glob}" for glob in _NOT_RESOURCES),
        ],
        f"./{SCHEMAS_FOLDER}/flow-test.json": _TESTS,
    }
}

SCHEMA_DIRECTIVE = (
    f"#:schema ./{SCHEMAS_FOLDER}/settings.json"  # the first line of kbc-iac.toml, for TOML editors
)


def schema_files(directory: Path | None = None) -> dict[str, str]:
    """Returns the schemas by their file's name. Those for a project also know its components."""
    suite = SuiteForm.model_json_schema(schema_generator=TemplateSchema)
    flow_test = {"$schema": TemplateSchema.schema_dialect, **suite, "title": "kbc-iac flow tests"}
    schemas = {**json_schemas(KINDS.file_kinds), "flow-test": flow_test}
    if directory is not None:
        kept = KeptSchemas(directory)
        if rules := list(parameter_rules(kept.components(kept.ids))):
            schemas["resource"]["allOf"] = rules
    return {f"{name}.json": _as_json(schema) for name, schema in schemas.items()}


def editor_files(directory: Path) -> dict[str, str]:
    """Returns the files that set up an editor: the JSON Schemas, and VS Code's settings if the project has none."""
    files = {f"{SCHEMAS_FOLDER}/{name}": text for name, text in schema_files(directory).items()}
    if not os.path.lexists(directory / _VSCODE_FILE):
        files[_VSCODE_FILE] = _as_json(_VSCODE_SETTINGS)
    return files


def refreshed_schemas(directory: Path) -> dict[str, str]:
    """Returns the new text of the schemas that a project has, after it gained a component or a module."""
    if not (directory / SCHEMAS_FOLDER / "resource.json").is_file():
        return {}
    return {f"{SCHEMAS_FOLDER}/{name}": text for name, text in schema_files(directory).items()}


def editor_setup_hints(directory: Path) -> list[str]:
    """Returns lines that tell the user what to add to VS Code's settings or kbc-iac.toml to use the schemas."""
    additions = {
        _VSCODE_FILE: ("add this to", _as_json(_VSCODE_SETTINGS).splitlines()[1:-1]),
        SETTINGS_FILE: ("put this line at the top of", [f"  {SCHEMA_DIRECTIVE}"]),
    }
    lines = []
    for file, (request, addition) in additions.items():
        path = directory / file
        if not path.is_file() or f"{SCHEMAS_FOLDER}/".encode() not in path.read_bytes():
            lines += [f"For your editor to use the schemas, {request} {path}:", *addition]
    return lines


def check_folder(folder: Path, directory: Path) -> None:
    """Raises if schemas written to this folder would be mistaken for the project's resource files."""
    folder, directory = folder.resolve(), directory.resolve()
    if folder.is_relative_to(directory) and (directory / SETTINGS_FILE).is_file():
        file = (folder.relative_to(directory) / "resource.json").as_posix()
        if FileFilter(read_settings(directory).exclude).is_candidate(file):
            hint = f"choose a hidden folder or one outside the project, or list it under `exclude` in {SETTINGS_FILE}"
            raise fatal("not-a-resource", f"{file} would be read as a resource", hint)


def _as_json(value: JsonObject) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="replace").decode()  # a component's text may have half of a surrogate pair
