"""Converts variables and schedules, which are separate configurations in Keboola, to fields of their owner's file."""

from kbc_iac.engine.pull.decompiled import Decompiled, Default, Fields, Reference, ShortOrRaw, omit_if
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.kinds.configuration.pull.decompile.common import marked_config, with_id_as_reference
from kbc_iac.model.address import Address
from kbc_iac.model.component_ids import SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, dig, without_keys

_TARGET_TEXTS = {"componentId", "configurationId", "mode", "tag"}


def fits_variables(config: Config) -> bool:
    """Says whether a configuration can be written as `variables:` without losing anything."""
    is_declaration = _is_list_of_pairs(config.configuration, "variables", "type")
    return _has_no_extras(config) and is_declaration and all(map(_fits_set, config.rows))


def fits_schedule(config: Config) -> bool:
    """Says whether a configuration can be written as an item of `schedules:` without losing anything."""
    match config.configuration:
        case {
            "schedule": {"cronTab": str(), "timezone": str(), "state": "enabled" | "disabled", **timing},
            "target": {"componentId": str(), "configurationId": str()} as target,
            **others,
        } if not (timing or others or config.rows) and _has_no_extras(config):
            rows = target.get("configurationRowIds", [])
            texts = without_keys(target, "configurationRowIds")
            if texts.keys() <= _TARGET_TEXTS and isinstance(rows, list):
                return all(isinstance(text, str) for text in (*texts.values(), *rows))
    return False


def take_variables(body: Fields, owner: Address, name: str, index: ResourceIndex) -> Fields:
    """Builds the `variables:` field of a configuration or row, and removes the ids that it replaces from `body`."""
    key = index.keys.get(owner.part("variables"))
    if key is None or key.component != VARIABLES:
        return {}
    document = marked_config(key, index)
    set_keys = index.part_keys[key]
    body.pop("variables_id", None)
    default = None
    if isinstance(body.get("variables_values_id"), Reference):
        default = set_keys.get(body.pop("variables_values_id").id)
    sets = [_value_set(row, set_keys[row["id"]]) for row in document["rows"]]
    items = document["configuration"]["variables"]
    declared = [item["name"] if item["type"] == "string" else item for item in items]
    is_snippet = owner.is_part and index.keys[owner.root].component == SHARED_CODE
    fields = {
        "id": key.id,
        "name": _name(omit_if(f"Variables of {name}", document["name"]), key, index),
        "description": omit_if("", document["description"]),
        "declare": omit_if(list(sets[0]["values"]) if sets else [], declared),
        "default": omit_if(sets[0]["key"] if sets and not is_snippet else None, default),
    }
    short = {**fields, "values": sets[0]["values"]} if _is_one_plain_set(sets, key, index) else None
    return {"variables": ShortOrRaw(short, {**fields, "sets": omit_if([], sets)}, ("values",))}


def schedules_in(address: Address, index: ResourceIndex) -> dict[str, Config]:
    return {
        index.addresses[key].removeprefix(f"{address}.schedules."): index.contents[key]
        for key in index.by_file[address]
        if key.component == SCHEDULER and index.addresses[key].is_part
    }


def decompile_schedule(key: str, config: Config, owner: Config, index: ResourceIndex) -> Fields:
    timing, target = config.configuration["schedule"], config.configuration["target"]
    rows = target.get("configurationRowIds")
    return {
        "key": key,
        "id": config.key.id,
        "name": _name(omit_if(f"{owner.name}: {key}", config.name), config.key, index),
        "description": omit_if("", config.description),
        "cron": timing["cronTab"],
        "timezone": omit_if("UTC", timing["timezone"]),
        "enabled": omit_if(True, timing["state"] == "enabled"),
        "rows": omit_if(None, rows and [index.part_keys[owner.key].get(row, row) for row in rows]),
        "tag": omit_if(None, target.get("tag")),
        "mode": omit_if("run", target.get("mode")),
    }


def row_fields(row: Fields, key: str) -> Fields:
    """Returns the fields that a row and a set of values have in common."""
    name, description = omit_if(key, row["name"]), omit_if("", row["description"])
    return {"key": key, "id": row["id"], "name": name, "description": description}


def _name(name: Decompiled, part: ResourceKey, index: ResourceIndex) -> Decompiled:
    owner = index.addresses[part].root
    return with_id_as_reference(name, Reference(index.keys[owner].id, owner))


def _has_no_extras(config: Config) -> bool:
    extras = (config.disabled, config.folder, config.triggers, config.notifications)
    return bool(config.name) and not any(extras)


def _fits_set(row: Row) -> bool:
    if row.disabled or not _is_list_of_pairs(row.configuration, "values", "value"):
        return False
    return len({item["name"] for item in row.configuration["values"]}) == len(row.configuration["values"])


def _is_list_of_pairs(body: Json, field: str, second: str) -> bool:
    """Says whether JSON has exactly the shape `{FIELD: [{"name": "text", SECOND: "text"}, ...]}`."""
    items = dig(body, field)
    if not isinstance(items, list) or len(body) != 1:
        return False
    has_texts = all(isinstance(dig(item, key), str) for item in items for key in ("name", second))
    return has_texts and all(len(item) == 2 for item in items)


def _value_set(row: Fields, key: str) -> Fields:
    values = {item["name"]: item["value"] for item in row["configuration"]["values"]}
    return {**row_fields(row, key), "values": values}


def _is_one_plain_set(sets: list[Fields], key: ResourceKey, index: ResourceIndex) -> bool:
    match sets:
        case [{"key": "default", "id": set_id, "name": Default(), "description": Default()}]:
            return set_id in (index.in_files[key].row_ids.values() if key in index.in_files else ["default"])
    return False
