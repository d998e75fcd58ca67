"""The folder of a module that came from git: where it came from, whether it was edited, and how it is replaced."""

import codecs
import hashlib
import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

import tomli
import tomlkit
from pydantic import ValidationError

from kbc_iac.engine.load.module_manifest import ORIGIN_FILE
from kbc_iac.files.read_files import comparable_name, read_text
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import Place, did_you_mean, fatal
from kbc_iac.syntax.printable_text import short_list
from kbc_iac.syntax.schema_errors import Form

FORMAT = 1

MODULES = "modules"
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


def changed_files(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """Compares two lists of hashes, and says of each file that differs whether it was added, changed or removed."""
    return {
        file: "added" if file not in old else "changed" if file in new else "removed"
        for file in sorted({*old, *new})
        if old.get(file) != new.get(file)
    }


class ModuleFolder:
    """A module's folder in the project. It is only ever replaced as a whole."""

    def __init__(self, directory: Path, name: str) -> None:
        self.name = f"{MODULES}/{name}"
        self.origin_place = Place(f"{self.name}/{ORIGIN_FILE}")
        self._directory = directory
        self._path = directory / self.name
        # Hidden, so that they are never loaded.
        self._new, self._old = (self._path.with_name(f".{name}.kbc-iac-{age}") for age in ("new", "old"))
        if self._path.is_symlink() or not self._path.parent.resolve().is_relative_to(directory.resolve()):
            hint = "put a real folder in the place of the link"
            raise fatal("outside-project", f"{self.name} is behind a link, where nothing is written", hint)
        self._put_back()  # after an update that was killed

    def check_is_free(self) -> None:
        siblings = self._path.parent.iterdir() if self._path.parent.is_dir() else ()
        for path in siblings:
            if comparable_name(path.name) == comparable_name(self._path.name):
                hint = "rename that folder first, and the `source` of its instances"
                if (path / ORIGIN_FILE).is_file():
                    command = shlex.join(["kbc-iac", "module", "update", path.name, "--ref", "TAG"])
                    hint = f"for another version, run `{command}`; for another module, {hint}"
                raise fatal("would-overwrite", f"{MODULES}/{path.name} exists", hint)

    def origin(self) -> Origin:
        if not self._path.is_dir():
            hint = hint_for_unknown_module(self._directory, self._path.name)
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
        if edits := changed_files(origin.files, file_hashes(dict(_read_tree(self._path)))):
            listed = short_list([f"{file} ({how})" for file, how in edits.items()])
            url = seen_from(Path(), origin.url, start=self._directory)
            directory = [] if self._directory == Path() else [str(self._directory)]
            path = ["--path", origin.path] if origin.path else []
            again = ["kbc-iac", "module", "get", *directory, url, "--ref", ref, *path]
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


def file_hashes(files: Mapping[str, bytes | None]) -> dict[str, str]:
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


def seen_from(directory: Path, url: str, start: Path = Path()) -> str:
    """Returns a repository's address as it is from `directory`. Only a path that is relative to `start` differs."""
    if ":" in url.partition("/")[0] or Path(url).is_absolute():
        return url
    target = (start / url).resolve()
    try:
        relative = Path(os.path.relpath(target, directory.resolve())).as_posix()
    except ValueError:  # on another drive
        return target.as_posix()
    return relative if relative.startswith(".") else f"./{relative}"


def hint_for_unknown_module(directory: Path, name: str) -> str:
    names = sorted(path.parent.name for path in directory.glob(f"{MODULES}/[!.]*/{ORIGIN_FILE}"))
    listed = f"choose one: {short_list(names)}" if names else "copy one first, with `kbc-iac module get`"
    return did_you_mean(name, names, listed)
