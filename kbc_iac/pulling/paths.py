"""Where new files go: inside the project, on no path that is taken, and valid on every system."""

import posixpath
from contextlib import suppress
from itertools import islice
from pathlib import Path

from kbc_iac.files.find_files import FileFilter
from kbc_iac.files.read_files import is_reserved_on_windows
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.pulling.names import slug, variants

_FOLDERS = {SCHEDULER: "schedules", SHARED_CODE: "shared-code", VARIABLES: "variables"}
_FOLDERS_BY_WORD = {"transformation": "transformations", "ex": "extractors", "wr": "writers", "app": "apps"}
_TRIES = 100


class Paths:
    """Hands out each path once. Paths that differ only in case are one path, as on Windows and macOS."""

    def __init__(self, root: Path, selection: FileFilter, addresses: set[str]) -> None:
        self._root = root
        self._selection = selection
        self._addresses = {address.casefold() for address in addresses}
        self._listings: dict[str, dict[str, str]] = {}
        self._usable: dict[str, bool] = {}

    def resource(self, kind: str, config: Config, key: str) -> tuple[str, str]:
        """The address and the file of a new resource, with `key` if that is free."""
        component = config.key.component
        suffixes = [one for one in (short_name(component), slug(config.key.id)) if one != key]
        for folder in filter(self._is_usable, (_folder_for(component), "configs", "")):
            for choice in islice(variants(key, *suffixes), _TRIES):
                address, file = f"{kind}.{choice}", posixpath.join(folder, f"{choice}.yaml")
                if (
                    address.casefold() not in self._addresses
                    and self._selection.is_candidate(file)
                    and self._take(file)
                ):
                    self._addresses.add(address.casefold())
                    return address, file
        message = f"there is no place for the file of {config.key}"
        raise KbcIacError(error("no-place", message, "narrow `exclude` in kbc-iac.toml"))

    def code(self, resource_file: str, name: str, extension: str) -> str:
        """A new code file, in the folder that is named after its resource."""
        own = posixpath.splitext(resource_file)[0]
        folder = own if self._is_usable(own) else posixpath.dirname(resource_file)
        return self.free(posixpath.join(folder, slug(name) or "code"), extension)

    def free(self, stem: str, extension: str) -> str:
        return next(filter(self._take, (choice + extension for choice in variants(stem))))

    def _take(self, file: str) -> bool:
        folder, name = posixpath.split(file)
        listing = self._listing(folder)
        if name.casefold() in listing or is_reserved_on_windows(name):
            return False
        listing[name.casefold()] = name
        return True

    def _is_usable(self, folder: str) -> bool:
        if folder not in self._usable:
            parent, name = posixpath.split(folder)
            path, spelled = self._root / folder, self._listing(parent).get(name.casefold())
            is_free = spelled is None or (spelled == name and path.is_dir() and not path.is_symlink())
            self._usable[folder] = is_free and self._selection.includes(folder)
        return self._usable[folder]

    def _listing(self, folder: str) -> dict[str, str]:
        if folder not in self._listings:
            self._listings[folder] = {}
            with suppress(FileNotFoundError):
                names = (path.name for path in (self._root / folder).iterdir())
                self._listings[folder] = {name.casefold(): name for name in names}
        return self._listings[folder]


def short_name(component: str) -> str:
    """Without its vendor: ex-db-mysql."""
    return slug(component.rpartition(".")[2], 32) or "config"


def key_for(config: Config) -> str:
    return slug(config.name) or short_name(config.key.component)


def _folder_for(component: str) -> str:
    if component in FLOWS:
        return "flows"
    words = short_name(component).split("-")
    by_word = (folder for word, folder in _FOLDERS_BY_WORD.items() if word in words)
    return _FOLDERS.get(component) or next(by_word, "configs")
