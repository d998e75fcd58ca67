"""Builds the JSON Schemas for a project's files, and the settings that make editors use them."""

import json
import os
from pathlib import Path

from kbc_iac.engine.load.json_schemas import TemplateSchema, json_schemas
from kbc_iac.files.find_files import TEST_SUFFIXES, FileFilter
from kbc_iac.flow_tests.file_schema import SuiteForm
from kbc_iac.kinds import KINDS
from kbc_iac.model.diagnostics import fatal
from kbc_iac.model.json_values import JsonObject
from kbc_iac.settings.read_settings import read_settings
from kbc_iac.settings.settings_schema import SETTINGS_FILE

_FOLDER = ".schemas"  # hidden, so that the schemas are not taken for resources
_VSCODE_FILE = ".vscode/settings.json"
_TESTS = [f"**/*{suffix}" for suffix in TEST_SUFFIXES]
_NOT_RESOURCES = [*_TESTS, "**/.github/**", "**/.*.yaml", "**/.*.yml"]
_VSCODE_SETTINGS = {
    "yaml.schemas": {
        f"./{_FOLDER}/resource.json": ["**/*.yaml", "**/*.yml", *(f"!{glob}" for glob in _NOT_RESOURCES)],
        f"./{_FOLDER}/flow-test.json": _TESTS,
    }
}

SCHEMA_DIRECTIVE = f"#:schema ./{_FOLDER}/settings.json"  # the first line of kbc-iac.toml, for TOML editors


def schema_files() -> dict[str, str]:
    suite = SuiteForm.model_json_schema(schema_generator=TemplateSchema)
    flow_test = {"$schema": TemplateSchema.schema_dialect, **suite, "title": "kbc-iac flow tests"}
    schemas = {**json_schemas(KINDS.file_kinds), "flow-test": flow_test}
    return {f"{name}.json": _as_json(schema) for name, schema in schemas.items()}


def editor_files(directory: Path) -> dict[str, str]:
    """Returns the files that set up an editor: the JSON Schemas, and VS Code's settings if the project has none."""
    files = {f"{_FOLDER}/{name}": text for name, text in schema_files().items()}
    if not os.path.lexists(directory / _VSCODE_FILE):
        files[_VSCODE_FILE] = _as_json(_VSCODE_SETTINGS)
    return files


def editor_setup_hints(directory: Path) -> list[str]:
    """Returns lines that tell the user what to add to VS Code's settings or kbc-iac.toml to use the schemas."""
    additions = {
        _VSCODE_FILE: ("add this to", _as_json(_VSCODE_SETTINGS).splitlines()[1:-1]),
        SETTINGS_FILE: ("put this line at the top of", [f"  {SCHEMA_DIRECTIVE}"]),
    }
    lines = []
    for file, (request, addition) in additions.items():
        path = directory / file
        if not path.is_file() or f"{_FOLDER}/".encode() not in path.read_bytes():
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
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
