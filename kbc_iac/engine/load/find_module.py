"""Finds the module that an instance's `source` names, and refuses one that it may not use."""

import os
import posixpath
from pathlib import PureWindowsPath

from kbc_iac.engine.load.module_manifest import MANIFEST_FILE
from kbc_iac.engine.load.parse_files import Module, Sources
from kbc_iac.files.read_files import included_path, relative_path
from kbc_iac.model.close_names import closest_name
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import fatal
from kbc_iac.templates.collect_file_errors import FileReport

MAX_NESTING = 10

_SOURCE = ("source",)


def find_module(sources: Sources, report: FileReport, source: str) -> Module | None:
    """Returns the module, or reports why there is none."""
    with report.at(*_SOURCE):
        if _SOURCE in report.failed:
            return None
        file = report.written_at(_SOURCE)[0].file
        folder = _folder(sources, file, source)
        around = [instance.folder for instance in report.instance.and_parents()] if report.instance else []
        if folder in around:
            chain = " -> ".join([*reversed(around[: around.index(folder) + 1]), folder])
            message = f"a module cannot hold itself: {chain}"
            raise fatal("module-cycle", message, "remove one of these instances")
        if len(around) >= MAX_NESTING:
            raise fatal("too-large", f"modules are nested more than {MAX_NESTING} deep", "flatten them")
        return sources.modules.get(folder)  # if not, its manifest has errors, which are reported
    return None


def _folder(sources: Sources, file: str, source: str) -> str:
    path = included_path(file, source)
    holder = sources.modules.get(sources.module_of(file) or "")
    if holder and holder.download and not f"{path}/".startswith(f"{holder.download}/"):
        message = f'"{source}" lies outside {holder.download}, which came from elsewhere'
        raise fatal("outside-module", message, "such a module must hold every module that it uses")
    folders = {normalize_accents(folder): folder for folder in sources.module_folders}
    if folder := folders.get(normalize_accents(path)):
        return folder
    if "://" in source or source.startswith("git@"):
        message = "`source` must be a folder in the project"
        hint = "copy the module in with `kbc-iac module get GIT-URL --ref TAG`, and name that folder"
        raise fatal("missing-module", message, hint)
    if PureWindowsPath(source).anchor or f"{path}/".startswith("../"):
        hint = "keep the module in the project directory; the path starts at the folder of this file"
        raise fatal("outside-project", f'"{source}" lies outside the project', hint)
    raise fatal("missing-module", f'there is no module in "{path}"', _why_missing(sources, file, path))


def _why_missing(sources: Sources, file: str, path: str) -> str:
    if os.path.isfile(sources.files.root / path / MANIFEST_FILE):  # noqa: PTH113  Path.is_file may raise
        return "its folder is hidden, a link, or under `exclude`, so it is not searched; change that"
    by_name = {posixpath.basename(folder): folder for folder in sources.module_folders}
    name = posixpath.basename(path.removesuffix(f"/{MANIFEST_FILE}"))
    if closest := name if name in by_name else closest_name(name, by_name):
        return f'did you mean "{relative_path(file, by_name[closest])}"?'
    return f"a module is a folder with a {MANIFEST_FILE}, and the path starts at the folder of this file"
