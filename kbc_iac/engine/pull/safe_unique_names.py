"""Chooses readable keys for imported resources, and file paths that are unused and valid on every operating system."""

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
    """Makes a name safe for a key or file name: "Café Orders" becomes `cafe-orders`. The result can be empty."""
    letters = unicodedata.normalize("NFKD", name).casefold().translate(_LETTERS)
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    text = "-".join(re.findall("[a-z0-9]+", plain))
    return text if len(text) <= length else text[: length + 1].rsplit("-", 1)[0][:length]


def name_choices(name: str, *suffixes: str) -> Iterator[str]:
    """Yields endless alternatives for a name that may be taken. For "a" and the suffix "x": a, a-x, a-x-2, a-x-3."""
    yield name
    for suffix in filter(None, suffixes):
        name = f"{name}-{suffix}"
        yield name
    yield from (f"{name}-{number}" for number in count(2))


def take_name(stem: str, taken: set[str]) -> str:
    """Takes a free name for a variable or a secret. The stem `db-host` gives db_host, or else db_host_2."""
    names = (choice.replace("-", "_") for choice in name_choices(stem))
    name = next(name for name in names if name not in taken)
    taken.add(name)
    return name


def choose_part_keys(
    names: Mapping[str, str], known: Mapping[str, str], fallback: str, *, add_id: bool = False
) -> dict[str, str]:
    """Chooses a unique key for each part, such as a row, from its name. A part already in the file keeps its key.

    A key that is taken gets a number, or with `add_id` the part's id.
    """
    keys = {part_id: key for key, part_id in known.items()}  # by id, like `names` and the result
    # Wherever a key is expected an id is accepted too, so no key may be another part's id.
    taken = {*known, *names}
    for part_id, name in names.items():
        if part_id not in keys:
            choices = name_choices(slug(name) or fallback, slug(part_id, 12) if add_id else "")
            free = (key for key in choices if key not in taken or (key == part_id and key not in known))
            keys[part_id] = next(free)
            taken.add(keys[part_id])
    return {part_id: keys[part_id] for part_id in names}


class NewFile(NamedTuple):
    """A suggested name and folder for the file of an imported resource."""

    kind: str
    key: str
    folders: Sequence[str]  # the first usable one is taken, or else the top of the project
    suffix: str = ""  # added to a key that is taken


class NewFiles:
    """Chooses unused paths for new files. Ignores case when it compares paths, as Windows and macOS do."""

    def __init__(self, directory: Directory, index: ResourceIndex, live: Mapping[ResourceKey, LiveResource]):
        self.index = index
        self.paths: dict[str, str] = {}  # the new resource files, by address
        self._live = live
        self._module_of = directory.sources.module_of
        self._root = directory.files.root
        self._filter = FileFilter(directory.settings.exclude)
        in_use = (*directory.documents, *(resource.address for resource in index.in_files.values()))
        self._addresses = {address.casefold() for address in in_use}
        self._listings: dict[str, dict[str, str]] = {}
        self._usable: dict[str, bool] = {}

    def recorded_address(self, key: ResourceKey) -> Address:
        """Returns the address that a resource was last applied under, or "" if it has none that is safe in a path."""
        record = self._live[key].record  # comes from the server, so it is not trusted
        return Address(record.address if record and _SAFE_ADDRESS.fullmatch(record.address) else "")

    def add(self, key: ResourceKey, new: NewFile) -> None:
        """Chooses the path and address for an imported resource's file. Reuses its old key if it was applied before."""
        recorded = self.recorded_address(key)
        name = recorded.key if recorded and not recorded.is_part else new.key
        self.index.add(key, self.reserve(new._replace(key=name), slug(key.id)))

    def reserve(self, new: NewFile, last_suffix: str = "") -> Address:
        """Takes a free path for a new file, and returns the file's address."""
        name = new.key
        suffixes = [suffix for suffix in (new.suffix, last_suffix) if suffix != name]
        for folder in filter(self._is_usable, (*new.folders, "")):
            for choice in islice(name_choices(name, *suffixes), _TRIES):
                address = Address.of_file(new.kind, choice)
                file = posixpath.join(folder, f"{choice}.yaml")
                is_free = address.casefold() not in self._addresses
                if is_free and self._filter.is_candidate(file) and self._take(file):
                    self._addresses.add(address.casefold())
                    self.paths[address] = file
                    return address
        message = f"there is no place for the file of {Address.of_file(new.kind, name)}"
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
            path = self._root / folder
            existing = self._listing(parent).get(name.casefold())
            is_free = existing is None or (existing == name and path.is_dir() and not path.is_symlink())
            self._usable[folder] = is_free and self._filter.includes(folder) and not self._module_of(folder)
        return self._usable[folder]

    def _listing(self, folder: str) -> dict[str, str]:
        if folder not in self._listings:
            self._listings[folder] = {}
            with suppress(FileNotFoundError):
                names = (path.name for path in (self._root / folder).iterdir())
                self._listings[folder] = {name.casefold(): name for name in names}
        return self._listings[folder]
