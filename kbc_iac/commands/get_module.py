"""Copies a module from a git repository into modules/, and moves that copy on to another version."""

import codecs
import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import tomli
import tomlkit
from pydantic import ValidationError

from kbc_iac.commands.download_module import Download, Remote, check_ref, download, is_portable, parse_remote
from kbc_iac.commands.editor_schemas import refresh_resource_schema
from kbc_iac.engine.load.module_manifest import MANIFEST_FILE, ORIGIN_FILE, Manifest, parse_manifest
from kbc_iac.files.read_files import read_text
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import KbcIacError, Place, did_you_mean, error, fatal, located, location
from kbc_iac.settings.read_settings import read_settings
from kbc_iac.syntax.printable_text import short_list
from kbc_iac.syntax.schema_errors import Form

FORMAT = 1

_MODULES = "modules"
_ABOUT = "# Written by `kbc-iac module`. Commit it: it tells your edits from the module as it came.\n"
_LITTER = (".DS_Store", "Thumbs.db")  # a file manager leaves these in any folder that it shows


class Origin(Form):
    """The contents of kbc-iac.origin.toml."""

    format: Literal[1] = 1
    url: str  # a relative path starts at the project's directory
    path: str = ""
    ref: str
    commit: str
    files: dict[str, str]  # a hash of each, so that finding edits needs nothing from the host


class Copied(NamedTuple):
    folder: str
    manifest: Manifest
    origin: Origin
    previous: Origin | None = None


def get_module(directory: Path, url: str, ref: str, path: str, environ: Mapping[str, str]) -> Copied:
    read_settings(directory)  # raises if the directory is not a project
    remote, path = parse_remote(url), _folder_in_repository(path)
    name = path.rpartition("/")[2] or _repository_name(remote.public)
    if not _is_name(name):
        hint = "give --path to a folder with a plain name, or copy the module by hand"
        raise fatal("invalid-source", f'a module cannot be named "{name}"', hint)
    check_ref(ref)
    folder = _Folder(directory, name)
    folder.check_is_free()
    downloaded = download(remote, ref, path, Path(), environ)
    origin = _origin(_seen_from(directory, remote), path, ref, downloaded)
    manifest = _manifest(downloaded, origin)
    folder.check_is_free()
    folder.replace(downloaded.files, origin)
    refresh_resource_schema(directory)
    return Copied(folder.name, manifest, origin)


def update_module(directory: Path, name: str, ref: str, environ: Mapping[str, str]) -> Copied:
    read_settings(directory)
    name = name.replace("\\", "/").removeprefix("./").removeprefix(f"{_MODULES}/").rstrip("/")
    if "/" in name or not _is_name(name):
        raise fatal("unknown-module", "that is not a module's name", _which_module(directory, ""))
    check_ref(ref)
    folder = _Folder(directory, name)
    previous = folder.origin()
    try:
        remote, path = parse_remote(previous.url), _folder_in_repository(previous.path)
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


def changed_files(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """Compares two lists of hashes, and says of each file that differs whether it was added, changed or removed."""
    return {
        file: "added" if file not in old else "changed" if file in new else "removed"
        for file in sorted({*old, *new})
        if old.get(file) != new.get(file)
    }


class _Folder:
    """A module's folder in the project. It is only ever replaced as a whole."""

    def __init__(self, directory: Path, name: str) -> None:
        self.name = f"{_MODULES}/{name}"
        self.origin_place = Place(f"{self.name}/{ORIGIN_FILE}")
        self._directory, self._path = directory, directory / self.name
        # Hidden, so that they are never loaded.
        self._new, self._old = (self._path.with_name(f".{name}.kbc-iac-{age}") for age in ("new", "old"))
        if self._path.is_symlink() or not self._path.parent.resolve().is_relative_to(directory.resolve()):
            hint = "put a real folder in the place of the link"
            raise fatal("outside-project", f"{self.name} is behind a link, where nothing is written", hint)
        self._put_back()  # after an update that was killed

    def check_is_free(self) -> None:
        siblings = self._path.parent.iterdir() if self._path.parent.is_dir() else ()
        for path in siblings:
            if _comparable(path.name) == _comparable(self._path.name):
                hint = "rename that folder first, and the `source` of its instances"
                if (path / ORIGIN_FILE).is_file():
                    command = shlex.join(["kbc-iac", "module", "update", path.name, "--ref", "TAG"])
                    hint = f"for another version, run `{command}`; for another module, {hint}"
                raise fatal("would-overwrite", f"{_MODULES}/{path.name} exists", hint)

    def origin(self) -> Origin:
        if not self._path.is_dir():
            hint = _which_module(self._directory, self._path.name)
            raise fatal("unknown-module", f"there is no folder {self.name}", hint)
        if not (self._path / ORIGIN_FILE).is_file():
            message = f"{self.name} has no {ORIGIN_FILE}, so it did not come from `module get`"
            raise fatal("unknown-module", message, "edit it in place, or move it away and run `module get`")
        try:
            data = tomli.loads(read_text(self._path / ORIGIN_FILE, self.origin_place.file))
            if type(written := data["format"]) is int and written > FORMAT:
                message = f"the file has format {written}, and this release reads {FORMAT}"
                raise fatal("newer-format", message, "upgrade kbc-iac", self.origin_place)
            return Origin.model_validate(data)
        except (ValidationError, ValueError, KeyError, RecursionError) as failure:
            message = "the file is not as `module get` wrote it; a git conflict may be left in it"
            hint = "restore it from git, or move the folder away and run `module get` again"
            place = self.origin_place._replace(line=getattr(failure, "lineno", None))
            raise fatal("bad-origin-file", message, hint, place) from None

    def check_is_unedited(self, origin: Origin, ref: str) -> None:
        if edits := changed_files(origin.files, _hashes(dict(_read_tree(self._path)))):
            listed = short_list([f"{file} ({how})" for file, how in edits.items()])
            url = _seen_from(Path(), Remote(origin.url, origin.url), start=self._directory)
            again = ["kbc-iac", "module", "get", *([str(self._directory)] * (self._directory != Path())), url]
            again += ["--ref", ref, *(["--path", origin.path] if origin.path else [])]
            hint = (
                "undo them, and set what differs under `resources` in the instance; "
                f"or move the folder out of the project and run `{shlex.join(again)}`"
            )
            raise fatal("module-edited", f"{self.name} has edits that an update would lose: {listed}", hint)

    def replace(self, files: Mapping[str, bytes], origin: Origin) -> None:
        """Builds the new folder beside the old one, and then swaps them. On any failure, the old one stays."""
        text = _ABOUT + tomlkit.dumps(origin.model_dump())
        is_first = not self._path.parent.exists()
        self._tidy()
        try:
            for file, content in {**files, ORIGIN_FILE: text.encode()}.items():
                (self._new / file).parent.mkdir(parents=True, exist_ok=True)
                (self._new / file).write_bytes(content)
            if self._path.exists():
                self._path.rename(self._old)
            self._new.rename(self._path)
        except OSError as failure:
            message = f"{self.name} cannot be written, and stays as it was: {failure.strerror}"
            hint = "check the disk's space and the folder's permissions, and close what has it open"
            raise fatal("file-error", message, hint) from None
        finally:
            self._put_back()
            self._tidy()
            if is_first:
                with suppress(OSError):  # it has the module now
                    self._path.parent.rmdir()

    def _put_back(self) -> None:
        # With no new folder beside it, the old one is only litter from an update that did finish.
        if self._old.is_dir() and self._new.is_dir() and not self._path.exists():
            self._old.rename(self._path)

    def _tidy(self) -> None:
        for folder in (self._old, self._new):
            shutil.rmtree(folder, ignore_errors=True)


def _read_tree(folder: Path, prefix: str = "") -> Iterator[tuple[str, bytes | None]]:
    """Yields each file below a folder with its content, which is None for a link."""
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            yield from _read_tree(Path(entry), f"{prefix}{entry.name}/")
        else:
            is_plain = entry.is_file(follow_symlinks=False)
            yield prefix + entry.name, Path(entry).read_bytes() if is_plain else None


def _hashes(files: Mapping[str, bytes | None]) -> dict[str, str]:
    return {
        normalize_accents(file): "" if content is None else _hash(content)
        for file, content in sorted(files.items())
        if file != ORIGIN_FILE and file.rpartition("/")[2] not in _LITTER
    }


def _hash(content: bytes) -> str:
    """Hashes a file so that what a checkout or an editor on Windows does to a text is no edit."""
    if b"\0" not in content:
        content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()


def _origin(url: str, path: str, ref: str, downloaded: Download) -> Origin:
    return Origin(url=url, path=path, ref=ref, commit=downloaded.commit, files=_hashes(downloaded.files))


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


def _seen_from(directory: Path, remote: Remote, start: Path = Path()) -> str:
    """Returns a repository's address as it is from another directory. Only a relative path differs."""
    if ":" in remote.public.partition("/")[0] or Path(remote.public).is_absolute():
        return remote.public
    target = (start / remote.public).resolve()
    try:
        relative = Path(os.path.relpath(target, directory.resolve())).as_posix()
    except ValueError:  # on another drive
        return target.as_posix()
    return relative if relative.startswith(".") else f"./{relative}"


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


def _comparable(name: str) -> str:
    return normalize_accents(name).casefold()


def _which_module(directory: Path, name: str) -> str:
    names = sorted(path.parent.name for path in directory.glob(f"{_MODULES}/[!.]*/{ORIGIN_FILE}"))
    listed = f"choose one: {short_list(names)}" if names else "copy one first, with `kbc-iac module get`"
    return did_you_mean(name, names, listed)
