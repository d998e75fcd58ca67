"""Decompiles a whole file: the configuration or flow, with its rows, triggers and notifications."""

from kbc_iac.engine.load.source_lines import origin_of
from kbc_iac.engine.pull.decompiled import Fields, ShortOrRaw, omit_if, omit_if_empty
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.kinds.configuration.pull.decompile.code import (
    decompile_blocks,
    decompile_snippet,
    with_long_text,
)
from kbc_iac.kinds.configuration.pull.decompile.common import marked_config
from kbc_iac.kinds.configuration.pull.decompile.flow_phases import decompile_flow
from kbc_iac.kinds.configuration.pull.decompile.key_order import in_reading_order
from kbc_iac.kinds.configuration.pull.decompile.variables_and_schedules import (
    decompile_schedule,
    row_fields,
    schedules_in,
    take_variables,
)
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.address import Address
from kbc_iac.model.component_ids import LEGACY_FLOW, SHARED_CODE
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import JsonObject, JsonPath, serialized, without_keys


def decompile_file(address: Address, index: ResourceIndex) -> ShortOrRaw:
    """Converts a configuration, with its rows, variables and schedules, to the content of its YAML file."""
    key = index.keys[address]
    config = index.contents[key]
    in_file = index.in_files.get(key)
    document = marked_config(key, index)
    body = in_reading_order(document["configuration"])
    schedules = [decompile_schedule(*entry, config, index) for entry in schedules_in(address, index).items()]
    triggers = [_trigger(trigger) for trigger, *_ in _entries(config, in_file, "triggers")]
    common = {
        "id": key.id,
        "name": config.name,
        "description": omit_if("", config.description),
        "folder": omit_if("", config.folder),
        "disabled": omit_if(False, config.disabled),
        "schedules": omit_if([], schedules),
        "triggers": omit_if([], triggers),
        "notifications": omit_if([], list(map(_notification, _entries(config, in_file, "notifications")))),
        **take_variables(body, address, config.name, index),
    }
    if address.kind == "flow":
        head = {"kind": "flow", "legacy": omit_if(False, key.component == LEGACY_FLOW), **common}
        rest = omit_if_empty(without_keys(body, "phases", "tasks"))
        flow = {**head, "configuration": rest, **decompile_flow(key, body, index)}
        return ShortOrRaw(flow, flow, ("phases",))
    head = {"kind": "config", "component": key.component, **common}
    tail = {"rows": omit_if([], [_row(row, config, index) for row in document["rows"]])}
    body = with_long_text(body, "", key.component)
    short = decompile_blocks(body, key.component, index)
    raw = {**head, "configuration": omit_if_empty(body), **tail}
    return ShortOrRaw(short and {**head, **short, **tail}, raw, ("blocks",))


def _row(row: Fields, config: Config, index: ResourceIndex) -> ShortOrRaw:
    component = config.key.component
    key = index.part_keys[config.key][row["id"]]
    address = index.part_addresses[config.key, row["id"]]
    body = with_long_text(in_reading_order(row["configuration"]), key, component)
    head = {
        **row_fields(row, key),
        "disabled": omit_if(False, row["disabled"]),
        **take_variables(body, address, f"{config.name}: {row['name']}", index),
    }
    if component == SHARED_CODE:
        short = decompile_snippet(body, key, str(config.configuration.get("componentId")))
    else:
        short = decompile_blocks(body, component, index)
    raw = {**head, "configuration": omit_if_empty(body)}
    return ShortOrRaw(short and {**head, **short}, raw, ("blocks", "file"))


def _entries(config: Config, in_file: ConfigResource | None, group: str) -> list[list[JsonObject]]:
    """Groups triggers or notifications into the list items of a file. Existing items keep their order."""
    paths: dict[str, JsonPath] = {}
    if in_file:
        written = enumerate(getattr(in_file.content, group))
        paths = {item["id"]: origin_of(in_file, (group, index)).path for index, item in written}
    # New subscriptions that differ only in their recipient share an entry.
    shared = ("id",) if group == "triggers" else ("event", "filters", "every_branch")
    entries: dict[object, list[JsonObject]] = {}
    items = getattr(config, group)
    for item in sorted(items, key=lambda item: (item["id"] not in paths, paths.get(item["id"], ()))):
        path = paths.get(item["id"])
        entry = path[: path.index(group) + 2] if path else serialized(list(map(item.get, shared)))
        entries.setdefault(entry, []).append(item)
    return list(entries.values())


def _trigger(trigger: JsonObject) -> Fields:
    return {
        "tables": trigger["tables"],
        "cooldown_minutes": omit_if(5, trigger["cooldown_minutes"]),
        "token_id": omit_if(None, trigger.get("token_id")),
    }


def _notification(subscriptions: list[JsonObject]) -> Fields:
    first = subscriptions[0]
    filters = [{**test, "operator": omit_if("==", test["operator"])} for test in first.get("filters", ())]
    return {
        "event": first["event"],
        "to": [subscription["to"] for subscription in subscriptions],
        "filters": omit_if([], filters),
        "every_branch": omit_if(False, "every_branch" in first),
    }
