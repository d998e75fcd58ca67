"""Chooses the address, the folder and the row keys of an imported configuration."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias

from kbc_iac.engine.edit.project_in_memory import Directory, part_key
from kbc_iac.engine.pull.kind_puller import Keys
from kbc_iac.engine.pull.safe_unique_names import NewFile, NewFiles, choose_part_keys
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.pull.decompile.flow_phases import fits_flow
from kbc_iac.kinds.configuration.pull.decompile.variables_and_schedules import (
    fits_schedule,
    fits_variables,
    schedules_in,
)
from kbc_iac.kinds.configuration.pull.readable_keys import component_key, keys_from_names, schedule_key
from kbc_iac.model.address import Address
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import CONFIG, ResourceKey
from kbc_iac.model.json_values import JsonPath, dig, objects_in

_FOLDERS = {SCHEDULER: "schedules", SHARED_CODE: "shared-code", VARIABLES: "variables"}
_FOLDERS_BY_WORD = {"transformation": "transformations", "ex": "extractors", "wr": "writers", "app": "apps"}

_Users: TypeAlias = Mapping[ResourceKey, list[tuple[ResourceKey, JsonPath]]]


def suggest_file(config: Config, key: str) -> NewFile:
    component = config.key.component
    short_name = component_key(component)
    by_word = (folder for word, folder in _FOLDERS_BY_WORD.items() if word in short_name.split("-"))
    folder = "flows" if component in FLOWS else _FOLDERS.get(component) or next(by_word, "configs")
    kind = "flow" if component in FLOWS else "config"
    return NewFile(kind, key or short_name, [folder, "configs"], short_name)


def fits_address(config: Config, address: Address) -> bool:
    """Says whether a configuration can be written without loss in its current form, such as `kind: flow`."""
    if address.is_part:
        return fits_schedule(config) if config.key.component == SCHEDULER else fits_variables(config)
    return address.kind == "config" or fits_flow(config)


def row_keys(config: Config, address: Address, known: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Chooses a key for each row. Returns the list's name in the file (`rows` or `sets`) and the keys by row id."""
    group, fallback = ("sets", "default") if address.is_part else ("rows", "row")
    names = keys_from_names({row.id: row.name for row in config.rows})
    return group, choose_part_keys(names, known, fallback, add_id=True)


def address_in_owner(
    config: Config, owners: Keys, users: _Users, files: NewFiles, directory: Directory
) -> Address | None:
    """Returns an address for a schedule or variables inside the file that uses them, or None if they don't fit."""
    index = files.index
    key = config.key
    if key.component == SCHEDULER and fits_schedule(config):
        target = config.configuration["target"]
        if (owner := ResourceKey(target["componentId"], target["configurationId"])) in owners:
            return _schedule_address(config, owner, files, directory)
    # Variables go in the file of their only user, if that is a configuration or a row, and not a flow's task.
    match users.get(key):
        case [(owner, path)] if owner in owners and fits_variables(config):
            user = index.contents[owner]
            row = user.rows[path[1]].id if path[0] == "rows" else None
            if len(path) == (4 if row else 2) and dig(user.document(), *path) == key.id:
                return Address(f"{index.address(owner, row)}.variables")
    return None


def _schedule_address(schedule: Config, owner: ResourceKey, files: NewFiles, directory: Directory) -> Address:
    index = files.index
    address = index.addresses[owner]
    # The file may have schedules that only other environments see, and their keys are taken too.
    written = directory.documents[address].data.get("schedules") if address in directory.documents else None
    known = {part_key(item): "" for _, item in objects_in(written) if "environments" in item}
    known |= {key: sibling.key.id for key, sibling in schedules_in(address, index).items()}
    recorded = files.recorded_address(schedule.key).partition(".schedules.")[2]
    names = {schedule.key.id: recorded or schedule_key(schedule, index.contents[owner].name)}
    return address.part("schedules", choose_part_keys(names, known, "schedule")[schedule.key.id])


def users_of_variables(contents: Mapping[ResourceKey, Any]) -> _Users:
    users = defaultdict(list)
    for key, config in contents.items():
        if key.kind == CONFIG:
            for link in links(config, contents):
                if link.purpose == "variables" and link.part is None:
                    users[link.target].append((key, link.path))
    return users
