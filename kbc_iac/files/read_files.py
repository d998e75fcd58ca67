"""Reads a project's files as text, and refuses any path that leads outside the project."""

import os
import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import Place, fatal

MAX_FILE_BYTES = 32 * 2**20
LOCALE_HINT = "write it in UTF-8, and use a UTF-8 locale or set PYTHONUTF8=1"

_MOVE_IT = "keep it in the project directory; a path starts at the folder of the file that names it"
_WINDOWS_DEVICE = re.compile(r"(?i)(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[1-9¹²³]) *([.:].*)?")


@dataclass(frozen=True)
class ProjectFiles:
    """Reads and caches a project's files. Paths are relative to the project directory, with forward slashes."""

    directory: Path
    known: dict[str, str | None] = field(default_factory=dict, repr=False)  # None: missing or removed
    _folders: dict[str, Path] = field(default_factory=dict, repr=False)  # resolving costs more than reading
    _in_modules: set[tuple[str, str]] = field(default_factory=set, repr=False)  # what has been checked

    def text(self, file: str) -> str:
        """Returns a file's text. For a bad path it raises an error with no location, which the caller adds."""
        if file not in self.known:
            self.known[file] = self._read(file)
        text = self.known[file]
        if text is None:
            raise fatal("missing-file", f'there is no file "{file}"', self._why_missing(file))
        return text

    def check_is_in_module(self, file: str, module: str) -> None:
        """Raises if a file lies outside a module's folder, or is a link that leads out of it."""
        if (file, module) not in self._in_modules:
            with suppress(OSError, RuntimeError, ValueError):  # reading it says why it cannot be opened
                if not (self.root / file).resolve().is_relative_to(self.root / module):
                    message = f'"{file}" lies outside the module {module}'
                    hint = "move it into the module, or pass its text as an input"
                    raise fatal("outside-module", message, hint)
            self._in_modules.add((file, module))

    def with_texts(self, texts: Mapping[str, str | None]) -> "ProjectFiles":
        as_read = {file: text and _normalize_text(text) for file, text in texts.items()}
        return ProjectFiles(self.directory, {**self.known, **as_read})

    @cached_property
    def root(self) -> Path:
        return self.directory.resolve()

    def _why_missing(self, file: str) -> str:
        """Returns a hint about why a file was not found, such as a name that differs only in case."""
        folder, name = posixpath.split(file)
        if has_undecodable_bytes(os.fsdecode(file.encode(errors="replace"))):
            return LOCALE_HINT
        with suppress(OSError, ValueError):
            if (self.root / file).is_symlink():
                return "it is a link that leads to no file: fix or remove the link"
            wanted = comparable_name(name)
            for path in (self.root / folder).iterdir():
                if path.name != name and comparable_name(path.name) == wanted:
                    return f'"{path.name}" differs in its case, or in how its accents are stored: rename one to match'
        return _MOVE_IT

    def _read(self, file: str) -> str | None:
        try:
            folder, name = posixpath.split(file)
            if folder not in self._folders:
                self._folders[folder] = self._resolve_inside(self.root / folder, file)
            path = self._folders[folder] / name
            if path.is_symlink() or ":" in name:  # to Windows, `D:name` is on another drive
                path = self._resolve_inside(path, file)
            return read_text(path, file) if path.is_file() else None
        except (OSError, RuntimeError, ValueError):  # a name too long, a loop of links, a NUL
            message = f'"{file}" is not a path that can be opened'
            raise fatal("unreadable-file", message, "check its name and its links") from None

    def _resolve_inside(self, path: Path, file: str) -> Path:
        path = path.resolve()
        # Git keeps a CI job's token in its folder.
        if not path.is_relative_to(self.root) or ".git" in path.relative_to(self.root).parts:
            raise fatal("outside-project", f'"{file}" lies outside the project', _MOVE_IT)
        return path


def read_text(path: Path, file: str) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            message = f"the file is larger than {MAX_FILE_BYTES // 2**20} MB"
            hint = "if it is data, list it under `exclude` in kbc-iac.toml"
            raise fatal("too-large", message, hint, Place(file))
        return _normalize_text(path.read_bytes().decode())
    except UnicodeDecodeError as failure:
        place = Place(file, failure.object.count(b"\n", 0, failure.start) + 1)
        raise fatal("not-utf-8", "the file is not UTF-8 text", "save it as UTF-8", place) from None
    except OSError as failure:
        message = f"the file cannot be read: {failure.strerror}"
        raise fatal("unreadable-file", message, "check its permissions", Place(file)) from None


def comparable_name(name: str) -> str:
    """Returns a text that is the same for two names which Windows or macOS takes for one."""
    return normalize_accents(name).casefold()


def has_undecodable_bytes(text: str) -> bool:
    """Says whether text from the operating system, such as a file name, has bytes that could not be decoded."""
    return re.search(r"[\udc80-\udcff]", text) is not None


def is_reserved_on_windows(name: str) -> bool:
    """Says whether Windows forbids a file name, such as `nul.yaml`. Python's own check differs by version."""
    return _WINDOWS_DEVICE.fullmatch(name) is not None


def included_path(file: str, path: str) -> str:
    """Resolves a path relative to the folder of the file that mentions it."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), path.replace("\\", "/")))


def relative_path(file: str, path: str) -> str:
    """Returns what a file must write to name another path of the project. It undoes `included_path`."""
    return posixpath.relpath(f"/{path}", posixpath.dirname(f"/{file}"))


def _normalize_text(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
