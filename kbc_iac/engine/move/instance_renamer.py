"""Renames an instance of a module, and so every address that it makes."""

from collections.abc import Collection, Iterable
from functools import reduce

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.move.kind_renamer import Renamer
from kbc_iac.model.address import Address
from kbc_iac.model.json_values import JsonObject, JsonPath
from kbc_iac.templates.find_placeholders import EACH_KEY


class InstanceRenamer(Renamer):
    pins_id = False

    def __init__(
        self, old: Address, new: Address, directory: Directory, of_kinds: Iterable[type[Renamer]]
    ) -> None:
        super().__init__(old, new, _made_by_other_files(directory, {old, new}))
        self._of_kinds = list(of_kinds)

    def defaults_from_key(self, data: JsonObject) -> JsonObject:
        return {"key": f"{self.old.key}-{EACH_KEY}" if "for_each" in data else self.old.key}

    def rename_addresses(self, data: JsonObject) -> JsonObject:
        return reduce(lambda edited, renamer: renamer.rename_addresses(edited), self._renamers(), data)

    def names_code_file(self, path: JsonPath) -> bool:
        return any(renamer.names_code_file(path) for renamer in self._renamers())

    def _renamers(self) -> list[Renamer]:
        return [renamer(self.old, self.new, self.not_made) for renamer in self._of_kinds]


def _made_by_other_files(directory: Directory, own: Collection[str]) -> set[str]:
    """Tells `config.shop-db`, which `module.shop` makes, from `config.shop-report`, which has a file of its own."""
    own_files = {document.file for address, document in directory.documents.items() if address in own}
    addresses = set(directory.documents).difference(own)
    for there in directory.in_all_environments:
        if there.errors:  # as after a rename by hand
            continue
        for address, instance in there.address_book.files.items():
            if instance is None or instance.name.file not in own_files:
                addresses.add(address)
                addresses.update(outer.address for outer in (instance.and_parents() if instance else ()))
    return addresses
