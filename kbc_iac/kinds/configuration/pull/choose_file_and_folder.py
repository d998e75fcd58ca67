"""Chooses the address, the folder and the row keys of an imported configuration."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias

from kbc_iac.engine.pull.kind_puller import Keys
from kbc_iac.engine.pull.safe_unique_names import NewFile, NewFiles, choose_part_keys, slug
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.pull.decompile.flow_phases import fits_flow
from kbc_iac.kinds.configuration.pull.decompile.variables_and_schedules import (
    fits_schedule,
    fits_variables,
    schedules_in,
)
from kbc_iac.model.address import Address
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import CONFIG, ResourceKey
from kbc_iac.model.json_values import JsonPath, dig

_FOLDERS = {SCHEDULER: "schedules", SHARED_CODE: "shared-code", VARIABLES: "variables"}
_FOLDERS_BY_WORD = {"transformation": "transformations", "ex": "extractors", "wr": "writers", "app": "apps"}

_Users: TypeAlias = Mapping[ResourceKey, list[tuple[ResourceKey, JsonPath]]]


def suggest_file(config: Config) -> NewFile:
    component = config.key.component
    short_name = slug(component.rpartition(".")[2], 32) or "config"  # without the vendor: ex-db-mysql
    by_word = (folder for word, folder in _FOLDERS_BY_WORD.items() if word in short_name.split("-"))
    folder = "flows" if component in FLOWS else _FOLDERS.get(component) or next(by_word, "configs")
    kind = "flow" if component in FLOWS else "config"
    return NewFile(kind, slug(config.name) or short_name, [folder, "configs"], short_name)


def fits_address(config: Config, address: Address) -> bool:
    """Says whether a configuration can be written without loss in its current form, such as `kind: flow`."""
    if address.is_part:
        return fits_schedule(config) if config.key.component == SCHEDULER else fits_variables(config)
    return address.kind == "config" or fits_flow(config)


def row_keys(config: Config, address: Address, known: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Chooses a key for each row. Returns the list's name in the file (`rows` or `sets`) and the keys by row id."""
    group, fallback = ("sets", "default") if address.is_part else ("rows", "row")
    return group, choose_part_keys({row.id: row.name for row in config.rows}, known, fallback)


def address_in_owner(config: Config, owners: Keys, users: _Users, files: NewFiles) -> Address | None:
    """Returns an address for a schedule or variables inside the file that uses them, or None if they don't fit."""
    index, key = files.index, config.key
    if key.component == SCHEDULER and fits_schedule(config):
        target = config.configuration["target"]
        if (owner := ResourceKey(target["componentId"], target["configurationId"])) in owners:
            siblings = schedules_in(index.addresses[owner], index)
            known = {name: schedule.key.id for name, schedule in siblings.items()}
            name = files.recorded_address(key).partition(".schedules.")[2] or config.name
            keys = choose_part_keys({key.id: name}, known, "schedule")
            return index.addresses[owner].part("schedules", keys[key.id])
    # Variables go in the file of their only user, if that is a configuration or a row, and not a flow's task.
    match users.get(key):
        case [(owner, path)] if owner in owners and fits_variables(config):
            user = index.contents[owner]
            row = user.rows[path[1]].id if path[0] == "rows" else None
            if len(path) == (4 if row else 2) and dig(user.document(), *path) == key.id:
                return Address(f"{index.address(owner, row)}.variables")
    return None


def users_of_variables(contents: Mapping[ResourceKey, Any]) -> _Users:
    users = defaultdict(list)
    for key, config in contents.items():
        for link in links(config, contents) if key.kind == CONFIG else ():
            if link.purpose == "variables" and link.part is None:
                users[link.target].append((key, link.path))
    return users
