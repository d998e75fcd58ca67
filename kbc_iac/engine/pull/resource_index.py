"""The resources that the files have before or after a pull, with the address of each resource and part."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from kbc_iac.model.address import Address
from kbc_iac.model.content import Content, ResourceKey


class ResourceIndex:
    """Looks up resources and their parts by key, address or file. Call `add` for a resource that has no file yet."""

    def __init__(
        self,
        in_files: Mapping[ResourceKey, Any],
        contents: dict[ResourceKey, Any],
        find_parts: Callable[[Content, Address], tuple[str, dict[str, str]]],
    ) -> None:
        self.in_files = in_files  # each `Resource`, as the files give it before the pull
        self.contents = contents
        self.addresses: dict[ResourceKey, Address] = {}
        self.keys: dict[str, ResourceKey] = {}
        self.by_file: defaultdict[str, list[ResourceKey]] = defaultdict(list)  # by the file's address
        self.part_keys: dict[ResourceKey, dict[str, str]] = {}  # by the part's id
        self.part_addresses: dict[tuple[ResourceKey, str], Address] = {}  # by the resource and the part's id
        self._find_parts = find_parts
        for key, resource in in_files.items():
            if key in contents:
                self.add(key, resource.address)

    def add(self, key: ResourceKey, address: Address) -> None:
        self.addresses[key] = address
        self.keys[address] = key
        self.by_file[address.root].append(key)
        group, self.part_keys[key] = self._find_parts(self.contents[key], address)
        for part_id, part_key in self.part_keys[key].items():
            self.part_addresses[key, part_id] = address.part(group, part_key)

    def address(self, key: ResourceKey, part_id: str | None = None) -> Address | None:
        return self.addresses.get(key) if part_id is None else self.part_addresses.get((key, part_id))

    def all_addresses(self) -> set[Address]:
        return {*self.addresses.values(), *self.part_addresses.values()}
