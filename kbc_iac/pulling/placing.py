"""Gives each new configuration an address: inside its owner's file where it fits, else a file of its own."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.model.component_ids import SCHEDULER, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import JsonPath, dig
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.decompiling import fits_flow, fits_schedule, fits_variables
from kbc_iac.pulling.names import part_keys
from kbc_iac.pulling.paths import Paths, key_for

_PARTS = (VARIABLES, SCHEDULER)
_HARMLESS = re.compile(r"[a-z]+(?:\.[\w-]{1,100})+", re.ASCII)


class Placer:
    def __init__(
        self, catalog: Catalog, paths: Paths, live: LiveConfigs, raw: Collection[ResourceKey]
    ) -> None:
        self.files: dict[str, str] = {}  # the new ones, by address
        self._catalog = catalog
        self._paths = paths
        self._live = live
        self._raw = raw

    def place(self, keys: Collection[ResourceKey], editable: Collection[ResourceKey]) -> None:
        """`editable` are those in the files already that may take in a part."""
        configs = [self._catalog.configs[key] for key in sorted(keys, key=self._seniority)]
        for config in configs:
            if config.key.component not in _PARTS:
                self._in_own_file(config)
        owners = {key for key in (*editable, *keys) if key.component not in _PARTS}
        users = self._users_of_variables() if configs else {}
        for config in configs:
            if config.key.component in _PARTS:
                address = None if config.key in self._raw else self._part_address(config, owners, users)
                if address is None or address in self._catalog.keys:
                    self._in_own_file(config)
                else:
                    self._catalog.add(config.key, address)

    def _seniority(self, key: ResourceKey) -> tuple[bool, int, str, str]:
        """On a clash, the plain key goes to what had it before, and then to the oldest id."""
        return self._live.resources[key].record is None, len(key.id), key.id, key.component

    def _in_own_file(self, config: Config) -> None:
        kind = "flow" if config.key not in self._raw and fits_flow(config) else "config"
        steps = self._recorded_address(config).split(".")
        address, file = self._paths.resource(kind, config, steps[1] if len(steps) == 2 else key_for(config))
        self._catalog.add(config.key, address)
        self.files[address] = file

    def _recorded_address(self, config: Config) -> str:
        """It comes from the server, so it counts only if it is as harmless as a key that we would make."""
        record = self._live.resources[config.key].record
        return record.address if record and _HARMLESS.fullmatch(record.address) else ""

    def _part_address(
        self,
        config: Config,
        owners: set[ResourceKey],
        users: Mapping[ResourceKey, list[tuple[ResourceKey, JsonPath]]],
    ) -> str | None:
        if config.key.component == SCHEDULER:
            return self._schedule_address(config, owners) if fits_schedule(config) else None
        match users.get(config.key):
            case [(owner, path)] if owner in owners and fits_variables(config):
                holder = self._catalog.configs[owner]
                row = holder.rows[int(path[1])].id if path[0] == "rows" else None
                is_direct = len(path) == (4 if row else 2) and dig(holder.document(), *path) == config.key.id
                return f"{self._catalog.address(owner, row)}.variables" if is_direct else None
        return None

    def _schedule_address(self, config: Config, owners: set[ResourceKey]) -> str | None:
        target = config.configuration["target"]
        owner = ResourceKey(target["componentId"], target["configurationId"])
        if owner not in owners:
            return None
        address = self._catalog.addresses[owner]
        known = {key: one.key.id for key, one in self._catalog.schedules(address).items()}
        name = self._recorded_address(config).partition(".schedules.")[2] or config.name
        return f"{address}.schedules.{part_keys([(config.key.id, name)], known, 'schedule')[config.key.id]}"

    def _users_of_variables(self) -> dict[ResourceKey, list[tuple[ResourceKey, JsonPath]]]:
        """In the whole project: variables that anything else uses too are nobody's own."""
        configs = {**self._live.contents(), **self._catalog.configs}
        users = defaultdict(list)
        for key, config in configs.items():
            for link in links(config, configs):
                if link.purpose == "variables" and link.part is None:
                    users[link.target].append((key, link.path))
        return users
