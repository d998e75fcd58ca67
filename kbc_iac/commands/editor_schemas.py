"""Builds the JSON Schemas for a project's files, and the settings that make editors use them."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import TypeAlias

from kbc_iac.commands.complete_parameters import parameter_rules
from kbc_iac.commands.kept_schemas import SCHEMAS_FOLDER, KeptSchemas
from kbc_iac.commands.project import Workspace
from kbc_iac.engine.load.json_schemas import TemplateSchema, json_schemas
from kbc_iac.engine.load.module_manifest import MANIFEST_FILE
from kbc_iac.engine.load.parse_files import Module
from kbc_iac.files.find_files import TEST_SUFFIXES, FileFilter
from kbc_iac.files.write_files import write_files
from kbc_iac.flow_tests.file_schema import SuiteForm
from kbc_iac.kinds import KINDS
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.json_values import JsonObject
from kbc_iac.settings.read_settings import read_settings
from kbc_iac.settings.settings_files import SETTINGS_FILE
from kbc_iac.syntax.printable_text import short_list

Modules: TypeAlias = Mapping[str, Module]  # by their folder

_NO_MODULES: Modules = MappingProxyType({})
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

# The first line of kbc-iac.toml, for TOML editors.
SCHEMA_DIRECTIVE = f"#:schema ./{SCHEMAS_FOLDER}/settings.json"


def modules_of(workspace: Workspace) -> Modules:
    try:
        return workspace.sources.modules
    except KbcIacError:  # `schema --out` also works outside a project
        return _NO_MODULES


def schema_files(directory: Path | None = None, modules: Modules = _NO_MODULES) -> dict[str, str]:
    """Returns the schemas by their file's name. Those for a project also know its modules and components."""
    suite = SuiteForm.model_json_schema(schema_generator=TemplateSchema)
    flow_test = {"$schema": TemplateSchema.schema_dialect, **suite, "title": "kbc-iac flow tests"}
    manifests = {folder: module.manifest for folder, module in modules.items()}
    schemas = {**json_schemas(KINDS.file_kinds, manifests), "flow-test": flow_test}
    if directory is not None:
        kept = KeptSchemas(directory)
        for rule in parameter_rules(kept.components(kept.ids)):
            schemas["resource"].setdefault("allOf", []).append(rule)
    return {f"{name}.json": _as_json(schema) for name, schema in schemas.items()}


def editor_files(directory: Path, modules: Modules = _NO_MODULES) -> dict[str, str]:
    """Returns the files that set up an editor: the JSON Schemas, and VS Code's settings if the project has none."""
    files = {f"{SCHEMAS_FOLDER}/{name}": text for name, text in schema_files(directory, modules).items()}
    if not os.path.lexists(directory / _VSCODE_FILE):
        files[_VSCODE_FILE] = _as_json(_VSCODE_SETTINGS)
    return files


def refresh_resource_schema(directory: Path) -> None:
    """Tells the editor of a new component or module, if the project has schemas."""
    file = f"{SCHEMAS_FOLDER}/resource.json"
    with suppress(KbcIacError, OSError):  # the command has done its work; `schema` would show the cause
        if (directory / file).is_file():
            schemas = schema_files(directory, modules_of(Workspace(directory, {})))
            write_files(directory.resolve(), {file: schemas["resource.json"]})


def editor_setup_hints(directory: Path, modules: Modules = _NO_MODULES) -> list[str]:
    """Returns lines that tell the user what to add to VS Code's settings or a TOML file to use the schemas."""
    lines = []
    if not _names_a_schema(directory / _VSCODE_FILE):
        lines += [f"For your editor to use the schemas, add this to {directory / _VSCODE_FILE}:"]
        lines += _as_json(_VSCODE_SETTINGS).splitlines()[1:-1]
    schemas = dict.fromkeys(read_settings(directory).files.texts, "included-settings")
    schemas[SETTINGS_FILE] = "settings"
    for module in modules.values():
        if not module.download:  # a line added to a module from elsewhere would count as an edit
            schemas[f"{module.folder}/{MANIFEST_FILE}"] = "module"
    by_directive = defaultdict(list)
    for file, schema in schemas.items():
        if not _names_a_schema(directory / file):
            up = "../" * file.count("/") or "./"
            by_directive[f"#:schema {up}{SCHEMAS_FOLDER}/{schema}.json"].append(str(directory / file))
    for directive, files in by_directive.items():
        lines += [f"For your editor to use the schemas, put this line at the top of {short_list(files, 3)}:"]
        lines += [f"  {directive}"]
    return lines


def _names_a_schema(path: Path) -> bool:
    return path.is_file() and f"{SCHEMAS_FOLDER}/".encode() in path.read_bytes()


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
