"""Copies a module from a git repository into modules/, and moves that copy on to another version."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from kbc_iac.commands.download_module import Download, check_ref, download, is_portable, parse_remote
from kbc_iac.commands.editor_schemas import refresh_resource_schema
from kbc_iac.commands.module_folder import (
    MODULES,
    ModuleFolder,
    Origin,
    file_hashes,
    hint_for_unknown_module,
    seen_from,
)
from kbc_iac.engine.load.module_manifest import MANIFEST_FILE, Manifest, parse_manifest
from kbc_iac.model.diagnostics import KbcIacError, Place, error, fatal, located, location
from kbc_iac.settings.read_settings import read_settings


class Copied(NamedTuple):
    folder: str
    manifest: Manifest
    origin: Origin
    previous: Origin | None = None


def get_module(directory: Path, url: str, ref: str, path: str, environ: Mapping[str, str]) -> Copied:
    read_settings(directory)  # raises if the directory is not a project
    remote = parse_remote(url)
    path = _folder_in_repository(path)
    name = path.rpartition("/")[2] or _repository_name(remote.public)
    if not _is_name(name):
        hint = "give --path to a folder with a plain name, or copy the module by hand"
        raise fatal("invalid-source", f'a module cannot be named "{name}"', hint)
    check_ref(ref)
    folder = ModuleFolder(directory, name)
    folder.check_is_free()
    downloaded = download(remote, ref, path, Path(), environ)
    origin = _origin(seen_from(directory, remote.public), path, ref, downloaded)
    manifest = _manifest(downloaded, origin)
    folder.check_is_free()
    folder.replace(downloaded.files, origin)
    refresh_resource_schema(directory)
    return Copied(folder.name, manifest, origin)


def update_module(directory: Path, name: str, ref: str, environ: Mapping[str, str]) -> Copied:
    read_settings(directory)  # raises if the directory is not a project
    name = name.replace("\\", "/").removeprefix("./").removeprefix(f"{MODULES}/").rstrip("/")
    if "/" in name or not _is_name(name):
        raise fatal("unknown-module", "that is not a module's name", hint_for_unknown_module(directory, ""))
    check_ref(ref)
    folder = ModuleFolder(directory, name)
    previous = folder.origin()
    try:
        remote = parse_remote(previous.url)
        path = _folder_in_repository(previous.path)
    except KbcIacError as failure:
        raise KbcIacError(located(failure.diagnostics[0], folder.origin_place)) from None
    previous = previous.model_copy(update={"url": remote.public})
    folder.check_is_unedited(previous, ref)
    try:
        downloaded = download(remote, ref, path, directory, environ)
    except KbcIacError as failure:
        if (problem := failure.diagnostics[0]).code != "no-module":
            raise
        hint = f"check --ref; if the module has moved, correct `url` and `path` in {folder.origin_place.file}"
        raise fatal(problem.code, problem.message, hint) from None
    origin = _origin(remote.public, path, ref, downloaded)
    manifest = _manifest(downloaded, origin)
    if origin != previous:
        folder.check_is_unedited(previous, ref)  # the download took a while
        folder.replace(downloaded.files, origin)
        refresh_resource_schema(directory)
    return Copied(folder.name, manifest, origin, previous)


def _origin(url: str, path: str, ref: str, downloaded: Download) -> Origin:
    return Origin(url=url, path=path, ref=ref, commit=downloaded.commit, files=file_hashes(downloaded.files))


def _manifest(downloaded: Download, origin: Origin) -> Manifest:
    """Raises for a manifest with a mistake, which would stop the whole project from loading."""
    try:
        return parse_manifest(downloaded.files[MANIFEST_FILE].decode("utf-8-sig"), MANIFEST_FILE)[0]
    except UnicodeDecodeError:
        problem = error("not-utf-8", "the file is not UTF-8 text")
    except KbcIacError as failure:
        problem = failure.diagnostics[0]
    message = f"at {origin.ref}, {location(Place(MANIFEST_FILE, problem.line))}: {problem.message}"
    hint = f"choose another --ref, or tell the module's author{f': {problem.hint}' if problem.hint else ''}"
    raise fatal("unusable-module", message, "upgrade kbc-iac" if "upgrade" in problem.hint else hint)


def _folder_in_repository(path: str) -> str:
    names = [name for name in path.replace("\\", "/").split("/") if name not in ("", ".")]
    if ".." in names or path.startswith("-") or not path.isprintable():
        hint = "name it from the top of the repository, such as modules/mysql-source"
        raise fatal("invalid-source", f'"{path}" is not a folder in a repository', hint)
    return "/".join(names)


def _repository_name(url: str) -> str:
    url = url if ":" in url else Path(url).resolve().as_posix()
    return re.split(r"[/\\:]", re.sub(r"[/\\]*(\.git)?[/\\]*$", "", url))[-1]


def _is_name(name: str) -> bool:
    return is_portable(name) and not name.startswith(("-", "."))
