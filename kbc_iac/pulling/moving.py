"""Renames a resource or a part in the files, so that nothing changes in any project."""

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from kbc_iac.files.read_files import included_path, is_reserved_on_windows
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.derived_ids import derived_id
from kbc_iac.model.diagnostics import KbcIacError, did_you_mean, error
from kbc_iac.model.json_values import JsonObject, dig, objects_in
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.code_folder import folder_moves, involves_links, with_files_moved
from kbc_iac.pulling.directory import Directory, changed_resources
from kbc_iac.pulling.editing.settings import SettingsEditor
from kbc_iac.pulling.renaming import Address, definition_path, key_of, renamed, with_field
from kbc_iac.settings.settings_form import SETTINGS_FILE
from kbc_iac.syntax.write.rewrite import rewrite


@dataclass(frozen=True)
class Moved:
    address: str
    texts: Mapping[str, str | None]  # by file; None removes it
    moved_from: Mapping[str, str]  # the new name of a file, and its old one
    pinned: str | None  # the id that had to be written
    folder_left: str | None = None  # the folder of its code files, if that could not move too


def plan_move(directory: Directory, old: Address, new: Address) -> Moved:
    """Works too when the file or the key has been renamed by hand already. Nothing is written."""
    if old.parent != new.parent or old == new:
        message = f"{old} cannot become {new}: only the last step of an address can change"
        raise KbcIacError(error("invalid-address", message, f"write it as {old.parent}.NEW-KEY"))
    _check_written_out(directory, old)
    move = _Move(directory)
    if definition_path(directory.sources, old) is None:
        new = move.undo_by_hand(old, new)
    elif definition_path(directory.sources, new) is not None:
        raise KbcIacError(error("duplicate-address", f"{new} exists already", "choose another key"))
    before = move.compiled()
    move.pin(old, before)
    move.rename(old, new)
    _check_unchanged(before, move.compiled())
    if old.group is None:
        move.move_code_folder(old, new, before)
    return move.result(old, new)


class _Move:
    def __init__(self, directory: Directory) -> None:
        self._start = self._directory = directory
        self._texts: dict[str, str | None] = {}
        self._pinned: str | None = None
        self._code_moves: dict[str, str] = {}  # from the old path to the new one
        self._folder_left: str | None = None

    def undo_by_hand(self, old: Address, new: Address) -> Address:
        """Goes back to the old key, from which the old id derives. Gives the part's address by its key."""
        by_key = new if definition_path(self._directory.sources, new) is not None else self._by_id(old, new)
        self.rename(by_key, old)
        if by_key != new and "id" not in self._definition(old):  # both were named by their ids
            self._pinned = old.key
            self._write(old, "id", old.key)
        return by_key

    def compiled(self) -> dict[str, DesiredConfigs]:
        return _compiled(self._directory)

    def pin(self, address: Address, compiled: Mapping[str, DesiredConfigs]) -> None:
        """Writes out what would change with the key: the id, and a name that was left out."""
        definition = self._definition(address)
        if address.group and "name" not in definition:
            owner = self._definition(Address.parse(address.resource))
            self._write(
                address,
                "name",
                f"{owner['name']}: {address.key}" if address.group == "schedules" else address.key,
            )
        if "id" in definition:
            return
        derived = self._derived_ids(address, compiled)
        self._pinned = next(iter(derived.values()), derived_id(address.key))
        self._write(address, "id", self._pinned)
        settings = SettingsEditor(self._directory.settings_text)
        for environment, other in derived.items():
            if other != self._pinned:  # a schedule's id follows its owner's, which `ids` may set
                settings.set(environment, "ids", str(address), other)
        self._change({SETTINGS_FILE: settings.text})

    def rename(self, old: Address, new: Address) -> None:
        self._change(renamed(self._directory, old, new))

    def move_code_folder(self, old: Address, new: Address, before: Mapping[str, DesiredConfigs]) -> None:
        """It stays if its new name is taken, or if a link or a path with a placeholder leads into it."""
        directory = self._directory
        file = directory.sources.resources[new.resource].file
        if not (moves := folder_moves(directory, new.resource, old.key)):
            return
        if not _is_taken(directory, posixpath.splitext(file)[0]) and not involves_links(directory, moves):
            with suppress(KbcIacError):
                texts = with_files_moved(directory, moves)
                _check_unchanged(before, _compiled(directory.with_texts(texts)))
                self._change(texts)
                self._code_moves = moves
                return
        self._folder_left = included_path(file, old.key)

    def result(self, old: Address, new: Address) -> Moved:
        sources = self._start.sources
        was = (sources.resources.get(old.resource) or sources.resources[new.resource]).file
        now = self._directory.sources.resources.get(new.resource)
        if now is None or (now.file != was and _is_taken(self._start, now.file)):
            message = f"{new} needs a file name that is taken, excluded, or not allowed on Windows"
            raise KbcIacError(error("invalid-address", message, "choose another key"))
        moved_from = {path: old_path for old_path, path in self._code_moves.items()}
        texts = {
            file: text
            for file, text in self._texts.items()
            if file in self._code_moves
            or file in moved_from
            or text != self._text_at_start(file, was, now.file)
        }
        if not texts:
            message = f"there is no {old}, and {new} has its `id` written and nothing left to rewrite"
            raise KbcIacError(
                error("nothing-to-move", message, "if its id has changed, put the old one back")
            )
        moved_from |= {now.file: was} if now.file != was else {}
        return Moved(str(new), texts, moved_from, self._pinned, self._folder_left)

    def _text_at_start(self, file: str, was: str, now: str) -> str | None:
        is_passing = file != was and (file == now or self._texts[file] is None)
        return None if is_passing else self._start.sources.files.text(file)

    def _by_id(self, old: Address, new: Address) -> Address:
        """A plan names a renamed row by its ids."""
        parts = self._siblings(new)
        for key in map(key_of, parts):
            if derived_id(key) == new.key:
                return new._replace(key=key)
        known = [f"{new.parent}.{key_of(part)}" for part in parts] or self._directory.sources.resources
        hint = did_you_mean(str(old), known, "give the address that it has now, or had before you renamed it")
        raise KbcIacError(error("unknown-address", f"no file defines {old} or {new}", hint))

    def _siblings(self, address: Address) -> list[JsonObject]:
        sources = self._directory.sources
        path = address.group and definition_path(sources, Address(*address.parent.rsplit(".", 1)))
        return (
            [part for _, part in objects_in(dig(sources.resources[address.resource].data, *path))]
            if path
            else []
        )

    def _derived_ids(self, address: Address, compiled: Mapping[str, DesiredConfigs]) -> dict[str, str]:
        """In each environment that has it, and does not set its id."""
        environments = self._directory.settings.environments
        ids = {name: Catalog(one.resources, one.contents()).ids for name, one in compiled.items()}
        return {
            name: found
            for name in compiled
            if (found := ids[name].get(str(address))) and str(address) not in environments[name].ids
        }

    def _definition(self, address: Address) -> JsonObject:
        sources = self._directory.sources
        if address.resource not in sources.resources:
            raise KbcIacError(
                error("invalid-address", f"no file can have the address {address}", "check its key")
            )
        definition: JsonObject = dig(
            sources.resources[address.resource].data, *definition_path(sources, address) or ()
        )
        return definition

    def _write(self, address: Address, name: str, value: str) -> None:
        sources = self._directory.sources
        document, path = sources.resources[address.resource], definition_path(sources, address) or ()
        self._change({document.file: rewrite(document, with_field(document.data, path, name, value))})

    def _change(self, texts: Mapping[str, str | None]) -> None:
        self._texts |= texts
        self._directory = self._directory.with_texts(texts)


def _compiled(directory: Directory) -> dict[str, DesiredConfigs]:
    return {
        name: replace(directory, environment_name=name).desired for name in directory.settings.environments
    }


def _check_written_out(directory: Directory, address: Address) -> None:
    """A copy's key comes from its collection, and one `id` cannot pin those of all copies."""
    if definition_path(directory.sources, address) is not None:
        is_made = "for_each" in directory.sources.resources[address.resource].data and not address.group
    else:
        is_made = any(str(address) in _ids_in(one) for one in (directory, *directory.others))
    if is_made:
        message = f"{address} cannot be renamed here: `for_each`, an override or a short form decides its key"
        hint = "change the key where it is written, and keep the old id with an `id` or in `ids`"
        raise KbcIacError(error("cannot-move", message, hint))


def _ids_in(directory: Directory) -> dict[str, str]:
    try:
        return Catalog(directory.desired.resources, directory.desired.contents()).ids
    except KbcIacError:  # as after a rename by hand
        return {}


def _is_taken(directory: Directory, file: str) -> bool:
    """Also by a file whose name differs only in case: on Windows and macOS that is the same file."""
    path = directory.sources.files.root / file
    names = {other.name.casefold() for other in path.parent.iterdir()}
    return path.name.casefold() in names or is_reserved_on_windows(path.name)


def _check_unchanged(before: Mapping[str, DesiredConfigs], after: Mapping[str, DesiredConfigs]) -> None:
    for environment, desired in before.items():
        for resource in changed_resources(desired, after[environment]):
            message = f"the rename would change {resource.address} in {environment}"
            hint = "some use of the key cannot be followed; write out its `id`, and rename it by hand"
            raise KbcIacError(error("cannot-move", message, hint))
