"""Writes the kbc-iac.toml of a new project."""

import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from kbc_iac.commands.editor_schemas import SCHEMA_DIRECTIVE
from kbc_iac.files.find_files import keboola_cli_error
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.settings.read_settings import parse_settings
from kbc_iac.settings.settings_files import SETTINGS_FILE
from kbc_iac.settings.settings_schema import FORMAT

_SETTINGS = """\
format = {format}
owner = "{owner}"  # marks what this directory manages; never change it
default_environment = {default}

[variables]  # for ${{var.NAME}} in every environment

[environments.local]
sandbox = true  # the built-in stand-in for Keboola: no account, no token
"""
_ENVIRONMENT = """\
[environments.{name}]
url = {url}
project_id = {project_id}
token_env = "KBC_STORAGE_API_TOKEN"
"""


def settings_file(directory: Path, name: str, url: str | None, project_id: int | None) -> dict[str, str]:
    """Builds a new kbc-iac.toml with a sandbox and one real environment, which is commented out if it has no URL."""
    if (directory / SETTINGS_FILE).exists():
        message = f"{directory / SETTINGS_FILE} exists"
        raise fatal("already-a-project", message, "edit it instead")
    if problem := keboola_cli_error([directory]):
        raise KbcIacError(problem)
    if name == "local":
        hint = "choose another --env, or leave it out"
        raise fatal("invalid-value", '"local" is the sandbox\'s name', hint)
    key = name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name)
    stem = "-".join(re.findall("[a-z0-9]+", directory.resolve().name.lower()))[:40] or "project"
    owner = f"{stem}-{secrets.token_hex(2)}"
    text = _SETTINGS.format(format=FORMAT, owner=owner, default=json.dumps(name if url else "local"))
    environment = _ENVIRONMENT.format(
        name=key, url=json.dumps(url or "https://connection.keboola.com"), project_id=project_id or 1234
    )
    text += "\n" + (environment if url else re.sub("(?m)^(?=.)", "# ", environment))
    try:
        parse_settings(text)
    except KbcIacError as failure:  # the mistake is in an option, so the error must not point to a file
        raise KbcIacError(*(replace(cause, file=None, line=None) for cause in failure.diagnostics)) from None
    return {SETTINGS_FILE: f"{SCHEMA_DIRECTIVE}\n{text}"}


def write_generated(directory: Path, files: Mapping[str, str]) -> list[Path]:
    paths = [directory / name for name in files]
    for path, text in zip(paths, files.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return paths
