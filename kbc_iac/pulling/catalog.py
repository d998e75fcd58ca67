"""The configurations that the files hold, and what the files call each of them."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.address import Address
from kbc_iac.model.component_ids import SCHEDULER, bucket_name
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import file_address
from kbc_iac.pulling.names import part_keys


class Catalog:
    """What has a key in `resources` keeps it. Anything new gets one from its name."""

    def __init__(
        self, resources: Mapping[ResourceKey, ConfigResource], configs: Mapping[ResourceKey, Config]
    ) -> None:
        self.resources = resources
        self.configs = dict(configs)
        self.addresses: dict[ResourceKey, str] = {}
        self.keys: dict[str, ResourceKey] = {}
        self.row_keys: dict[ResourceKey, dict[str, str]] = {}  # by row id
        self.members: defaultdict[str, list[ResourceKey]] = defaultdict(list)  # by the address of their file
        for key, resource in resources.items():
            if key in configs:
                self.add(key, resource.address)

    def add(self, key: ResourceKey, address: str) -> None:
        self.addresses[key], self.keys[address] = address, key
        self.members[file_address(address)].append(key)
        known = self.resources[key].row_ids if key in self.resources else {}
        rows = ((row.id, row.name) for row in self.configs[key].rows)
        self.row_keys[key] = part_keys(rows, known, "default" if self.is_part(key) else "row")

    def is_part(self, key: ResourceKey) -> bool:
        """Whether it is written inside another configuration's file."""
        return file_address(self.addresses[key]) != self.addresses[key]

    def address(self, key: ResourceKey, row: str | None = None) -> str | None:
        if row is None:
            return self.addresses.get(key)
        if row not in self.row_keys.get(key, ()):
            return None
        group = "sets" if self.is_part(key) else "rows"
        return Address(self.addresses[key]).part(group, self.row_keys[key][row])

    def schedules(self, address: str) -> dict[str, Config]:
        """Those written in this file, by key."""
        return {
            self.addresses[key].split(".", 3)[3]: self.configs[key]
            for key in self.members[address]
            if key.component == SCHEDULER and self.is_part(key)
        }

    @cached_property
    def buckets(self) -> dict[str, ResourceKey]:
        """By the name of their default bucket. Ask only once everything has been added."""
        return {bucket_name(key): key for key in self.addresses}

    @cached_property
    def ids(self) -> dict[str, str]:
        """By address, rows included. Ask only once everything has been added."""
        rows = {str(self.address(key, row)): row for key, keys in self.row_keys.items() for row in keys}
        return {**rows, **{address: key.id for address, key in self.keys.items()}}
