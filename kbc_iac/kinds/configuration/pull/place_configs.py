"""Gives each imported configuration an address: in its owner's file if it fits there, and else in its own."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from kbc_iac.engine.pull.new_keys_and_paths import NewFile, NewFiles, choose_part_keys, slug
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.live import LiveConfigs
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

_PARTS = (VARIABLES, SCHEDULER)
_FOLDERS = {
    SCHEDULER: "schedules",
    SHARED_CODE: "shared-code",
    VARIABLES: "variables",
    **dict.fromkeys(FLOWS, "flows"),
}
_FOLDERS_BY_WORD = {"transformation": "transformations", "ex": "extractors", "wr": "writers", "app": "apps"}

_Users: TypeAlias = Mapping[ResourceKey, list[tuple[ResourceKey, JsonPath]]]


def suggest_file(config: Config) -> NewFile:
    component = config.key.component
    short_name = slug(component.rpartition(".")[2], 32) or "config"  # without the vendor: ex-db-mysql
    by_word = (folder for word, folder in _FOLDERS_BY_WORD.items() if word in short_name.split("-"))
    folders = [_FOLDERS.get(component) or next(by_word, "configs"), "configs"]
    return NewFile(
        "flow" if component in FLOWS else "config", slug(config.name) or short_name, folders, short_name
    )


def place(
    keys: Sequence[ResourceKey], files: NewFiles, editable: Iterable[ResourceKey], live: LiveConfigs
) -> None:
    index, owners = files.index, {key for key in (*editable, *keys) if key.component not in _PARTS}
    users = _users_of_variables({**live.contents(), **index.contents}) if keys else {}
    for key in sorted(keys, key=lambda key: key.component in _PARTS):  # an owner needs its address first
        config, address, may_be_short = index.contents[key], None, key not in files.raw
        if may_be_short and key.component == SCHEDULER and fits_schedule(config):
            address = _schedule_address(config, owners, files)
        elif may_be_short and key.component == VARIABLES and fits_variables(config):
            address = _variables_address(key, owners, users, index)
        if address and address not in index.keys:
            index.add(key, address)
        else:
            kind = "flow" if may_be_short and fits_flow(config) else "config"
            files.add(key, suggest_file(config)._replace(kind=kind))


def fits_address(config: Config, address: Address) -> bool:
    """Whether the form that an address implies, such as `kind: flow`, can express the whole configuration."""
    if address.is_part:
        return fits_schedule(config) if config.key.component == SCHEDULER else fits_variables(config)
    return address.kind == "config" or fits_flow(config)


def row_keys(config: Config, address: Address, known: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Returns the name of the list of rows, and each row's key by its id. The rows of variables are `sets`."""
    group, fallback = ("sets", "default") if address.is_part else ("rows", "row")
    return group, choose_part_keys({row.id: row.name for row in config.rows}, known, fallback)


def _schedule_address(config: Config, owners: set[ResourceKey], files: NewFiles) -> Address | None:
    target = config.configuration["target"]
    owner = ResourceKey(target["componentId"], target["configurationId"])
    if owner not in owners:
        return None
    address = files.index.addresses[owner]
    known = {key: schedule.key.id for key, schedule in schedules_in(address, files.index).items()}
    name = files.recorded_address(config.key).partition(".schedules.")[2] or config.name
    return address.part(
        "schedules", choose_part_keys({config.key.id: name}, known, "schedule")[config.key.id]
    )


def _variables_address(
    key: ResourceKey, owners: set[ResourceKey], users: _Users, index: ResourceIndex
) -> Address | None:
    """Variables go in the file of their only user, if that is a configuration or a row, and not a flow's task."""
    match users.get(key):
        case [(owner, path)] if owner in owners:
            config = index.contents[owner]
            row = config.rows[path[1]].id if path[0] == "rows" else None
            if len(path) == (4 if row else 2) and dig(config.document(), *path) == key.id:
                return Address(f"{index.address(owner, row)}.variables")
    return None


def _users_of_variables(contents: Mapping[ResourceKey, Any]) -> _Users:
    users = defaultdict(list)
    for key, config in contents.items():
        for link in links(config, contents) if key.kind == CONFIG else ():
            if link.purpose == "variables" and link.part is None:
                users[link.target].append((key, link.path))
    return users
