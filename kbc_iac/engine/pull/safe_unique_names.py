"""Chooses readable keys from the names in Keboola, and paths for new files that are free and valid everywhere."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import NamedTuple

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.files.find_files import FileFilter
from kbc_iac.files.read_files import is_reserved_on_windows
from kbc_iac.model.address import Address
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import fatal
from kbc_iac.model.live import LiveResource

_TRIES = 100
_SAFE_ADDRESS = re.compile(r"[a-z]+(?:\.[\w-]{1,100})+", re.ASCII)
# Letters that Unicode does not split into a plain letter and an accent.
_LETTERS = str.maketrans("łøđ\u0131", "lodi", "'") | str.maketrans({"æ": "ae", "œ": "oe", "þ": "th"})


def slug(name: str, length: int = 48) -> str:
    """Returns the name as lower-case ASCII words and hyphens, and so never a path. It can be empty."""
    letters = unicodedata.normalize("NFKD", name).casefold().translate(_LETTERS)
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    text = "-".join(re.findall("[a-z0-9]+", plain))
    return text if len(text) <= length else text[: length + 1].rsplit("-", 1)[0][:length]


def name_choices(name: str, *suffixes: str) -> Iterator[str]:
    """Yields `name`, then adds each suffix in turn, and then numbers without end: a, a-x, a-x-2, a-x-3."""
    yield name
    for suffix in filter(None, suffixes):
        name = f"{name}-{suffix}"
        yield name
    yield from (f"{name}-{number}" for number in count(2))


def choose_part_keys(names: Mapping[str, str], known: Mapping[str, str], fallback: str) -> dict[str, str]:
    """Returns a key for each part, by id. `names` is by id too; `known` is the id of each key in the file."""
    keys = {part_id: key for key, part_id in known.items()}
    # Wherever a key is expected an id is accepted too, so no key may be another part's id.
    taken = {*known, *names}
    for part_id, name in names.items():
        if part_id not in keys:
            choices = name_choices(slug(name) or fallback, slug(part_id, 12))
            free = (key for key in choices if key not in taken or (key == part_id and key not in known))
            keys[part_id] = next(free)
            taken.add(keys[part_id])
    return {part_id: keys[part_id] for part_id in names}


class NewFile(NamedTuple):
    """What a kind suggests for an imported resource."""

    kind: str
    key: str
    folders: Sequence[str]  # the first usable one is taken, or else the top of the project
    suffix: str = ""  # added to a key that is taken


class NewFiles:
    """Hands out each path once. Paths that differ only in case are one path, as on Windows and macOS."""

    def __init__(self, directory: Directory, index: ResourceIndex, live: Mapping[ResourceKey, LiveResource]):
        self.index = index
        self.paths: dict[str, str] = {}  # the new resource files, by address
        self._live = live
        self._root, self._filter = directory.files.root, FileFilter(directory.settings.exclude)
        in_use = (*directory.documents, *(resource.address for resource in index.in_files.values()))
        self._addresses = {address.casefold() for address in in_use}
        self._listings: dict[str, dict[str, str]] = {}
        self._usable: dict[str, bool] = {}

    def recorded_address(self, key: ResourceKey) -> Address:
        """Returns the address in a resource's record. It comes from the server, so an unsafe one gives ""."""
        record = self._live[key].record
        return Address(record.address if record and _SAFE_ADDRESS.fullmatch(record.address) else "")

    def add(self, key: ResourceKey, new: NewFile) -> None:
        """Gives a resource its own file. If it was applied from a file before, it gets that key back."""
        recorded = self.recorded_address(key)
        name = recorded.key if recorded and not recorded.is_part else new.key
        suffixes = [suffix for suffix in (new.suffix, slug(key.id)) if suffix != name]
        for folder in filter(self._is_usable, (*new.folders, "")):
            for choice in islice(name_choices(name, *suffixes), _TRIES):
                address, file = Address.of_file(new.kind, choice), posixpath.join(folder, f"{choice}.yaml")
                is_free = address.casefold() not in self._addresses
                if is_free and self._filter.is_candidate(file) and self._take(file):
                    self._addresses.add(address.casefold())
                    self.index.add(key, address)
                    self.paths[address] = file
                    return
        message = f"there is no place for the file of {key}"
        raise fatal("no-place", message, "narrow `exclude` in kbc-iac.toml")

    def code_path(self, resource_file: str, name: str, extension: str) -> str:
        """Returns the path for a new code file, in the folder that is named after its resource."""
        own = posixpath.splitext(resource_file)[0]
        folder = own if self._is_usable(own) else posixpath.dirname(resource_file)
        return self.free_path(posixpath.join(folder, slug(name) or "code"), extension)

    def free_path(self, stem: str, extension: str) -> str:
        return next(filter(self._take, (choice + extension for choice in name_choices(stem))))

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
            path, existing = self._root / folder, self._listing(parent).get(name.casefold())
            is_free = existing is None or (existing == name and path.is_dir() and not path.is_symlink())
            self._usable[folder] = is_free and self._filter.includes(folder)
        return self._usable[folder]

    def _listing(self, folder: str) -> dict[str, str]:
        if folder not in self._listings:
            self._listings[folder] = {}
            with suppress(FileNotFoundError):
                names = (path.name for path in (self._root / folder).iterdir())
                self._listings[folder] = {name.casefold(): name for name in names}
        return self._listings[folder]
