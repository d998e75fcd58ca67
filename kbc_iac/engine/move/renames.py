"""Follows a set of renamed addresses into references, and into the data of the resources that have them."""

from collections.abc import Iterable, Mapping, Sequence

from kbc_iac.engine.move.expanded_files import UnfilledFile
from kbc_iac.engine.move.find_renames import Rename
from kbc_iac.engine.move.kind_renamer import Renamer, replace_arguments
from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.json_values import JsonObject

RenamerTypes = Mapping[str, type[Renamer]]  # by the file's `kind`


def is_step(address: Address, types: RenamerTypes) -> bool:
    """Whether it is the address of a phase or a task."""
    return address.is_part and address.parent.key in types.get(address.kind, Renamer).step_groups


class Renames:
    def __init__(self, pairs: Iterable[tuple[str, str]], types: RenamerTypes) -> None:
        # Parts come first, as their addresses start with their owner's old one.
        in_order = sorted(set(pairs), key=lambda pair: (-pair[0].count("."), pair))
        self.pairs = {Address(old): Address(new) for old, new in in_order}
        self._types = types

    @classmethod
    def in_project(cls, renames: Iterable[Rename], types: RenamerTypes) -> "Renames":
        return cls(((old, new) for old, new, _ in renames), types)

    @classmethod
    def in_module(cls, renames: Iterable[Rename], types: RenamerTypes, instances: Iterable[str]) -> "Renames":
        """Returns the renames inside some instances of one module, with the addresses that the module writes."""
        addresses = set(instances)
        pairs = (
            (instance.in_own_module(old), instance.in_own_module(new))
            for old, new, file in renames
            for instance in file.and_instances()
            if instance is not file and instance.address in addresses
        )
        return cls(pairs, types)

    def renamed(self, address: str) -> str:
        """Returns an address as it will be. What follows it, such as `.id`, is kept."""
        steps = normalize_accents(address).split(".")
        prefixes = (".".join(steps[:length]) for length in range(1, len(steps) + 1))
        renamed = [self.pairs.get(Address(prefix), Address(prefix)).key for prefix in prefixes]
        return address if renamed == steps else ".".join(renamed)

    def in_references(self, text: str) -> str:
        return replace_arguments(text, "ref", self.renamed)

    def in_addresses(self, data: JsonObject) -> JsonObject:
        """Renames what is written without `${}`, as in `run: config.orders`."""
        text = normalize_accents(str(data))
        for old in self.pairs:
            if old.root.key in text and old.kind != MODULE:
                data = self.renamer(old).rename_addresses(data)
        return data

    def in_own_parts(self, data: JsonObject, file: UnfilledFile) -> JsonObject:
        for old in self.pairs:
            if old.is_part and old.root == file.address:
                data = self.renamer(old).rename_part(data)
        return data

    def in_test(self, data: JsonObject, module: str | None, files: Sequence[UnfilledFile]) -> JsonObject:
        for renamer in dict.fromkeys(self._types.values()):
            data = renamer.rename_in_test(data, module, files, self.pairs)
        return data

    def renamer(self, old: Address) -> Renamer:
        return self._types[old.kind](old, self.pairs[old])
