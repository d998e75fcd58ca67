"""Variables and schedules: configurations of their own, which a file holds inside their owner."""

from kbc_iac.model.component_ids import VARIABLES
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import file_address
from kbc_iac.model.json_values import Json, dig
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.decompiling.linking import linked_document
from kbc_iac.pulling.drafts import Default, Draft, Either, Fields, Ref, named_after, unless

_TARGET_TEXTS = ("componentId", "configurationId", "mode", "tag")


def fits_variables(config: Config) -> bool:
    return (
        _is_bare(config)
        and _lists_pairs(config.configuration, "variables", "type")
        and all(_fits_set(row) for row in config.rows)
    )


def fits_schedule(config: Config) -> bool:
    match config.configuration:
        case {
            "schedule": {"cronTab": str(), "timezone": str(), "state": "enabled" | "disabled", **timing},
            "target": {"componentId": str(), "configurationId": str()} as target,
            **others,
        } if not timing and not others:
            rows = target.get("configurationRowIds", [])
            texts = [value for key, value in target.items() if key in _TARGET_TEXTS]
            return (
                _is_bare(config)
                and not config.rows
                and target.keys() <= {*_TARGET_TEXTS, "configurationRowIds"}
                and isinstance(rows, list)
                and all(isinstance(text, str) for text in (*texts, *rows))
            )
    return False


def take_variables(
    body: Fields, holder: str, holder_name: str, catalog: Catalog, *, is_snippet: bool
) -> Fields:
    """The `variables` of the holder at this address, if it has its own. Their links leave `body`."""
    key = catalog.keys.get(f"{holder}.variables")
    if key is None or key.component != VARIABLES:
        return {}
    document, set_keys = linked_document(catalog.configs[key], catalog), catalog.row_keys[key]
    body.pop("variables_id", None)
    default = None
    if isinstance(body.get("variables_values_id"), Ref):
        default = set_keys.get(body.pop("variables_values_id").id)
    sets = [_value_set(row, set_keys[row["id"]]) for row in document["rows"]]
    implied = [name for first in sets[:1] for name in first["values"]]
    fields = {
        "id": key.id,
        "name": named_after(unless(f"Variables of {holder_name}", document["name"]), _owner(key, catalog)),
        "description": unless("", document["description"]),
        "declare": unless(implied, list(map(_declaration, document["configuration"]["variables"]))),
        "default": unless(sets[0]["key"] if sets and not is_snippet else None, default),
    }
    short = {**fields, "values": sets[0]["values"]} if _is_one_plain_set(sets, key, catalog) else None
    return {"variables": Either(short, {**fields, "sets": unless([], sets)}, ("values",))}


def draft_schedule(key: str, config: Config, owner: Config, catalog: Catalog) -> Fields:
    timing, target = config.configuration["schedule"], config.configuration["target"]
    rows = target.get("configurationRowIds")
    return {
        "key": key,
        "id": config.key.id,
        "name": named_after(unless(f"{owner.name}: {key}", config.name), _owner(config.key, catalog)),
        "description": unless("", config.description),
        "cron": timing["cronTab"],
        "timezone": unless("UTC", timing["timezone"]),
        "enabled": unless(True, timing["state"] == "enabled"),
        "rows": unless(None, rows and [catalog.row_keys[owner.key].get(row, row) for row in rows]),
        "tag": unless(None, target.get("tag")),
        "mode": unless("run", target.get("mode")),
    }


def _owner(part: ResourceKey, catalog: Catalog) -> Ref:
    address = file_address(catalog.addresses[part])
    return Ref(catalog.keys[address].id, address)


def _is_bare(config: Config) -> bool:
    return bool(config.name) and not (
        config.disabled or config.folder or config.triggers or config.notifications
    )


def _fits_set(row: Row) -> bool:
    if row.disabled or not _lists_pairs(row.configuration, "values", "value"):
        return False
    values = row.configuration["values"]
    return len({entry["name"] for entry in values}) == len(values)


def _lists_pairs(body: Json, field: str, second: str) -> bool:
    """Whether the body is one list, each item of which has a name and one other text."""
    entries = dig(body, field)
    return (
        isinstance(entries, list)
        and len(body) == 1
        and all(
            isinstance(dig(entry, "name"), str) and isinstance(entry.get(second), str) and len(entry) == 2
            for entry in entries
        )
    )


def _declaration(entry: Fields) -> Draft:
    return entry["name"] if entry["type"] == "string" else entry


def _value_set(row: Fields, key: str) -> Fields:
    return {
        "key": key,
        "id": row["id"],
        "name": unless(key, row["name"]),
        "description": unless("", row["description"]),
        "values": {entry["name"]: entry["value"] for entry in row["configuration"]["values"]},
    }


def _is_one_plain_set(sets: list[Fields], key: ResourceKey, catalog: Catalog) -> bool:
    match sets:
        case [{"key": "default", "id": set_id, "name": Default(), "description": Default()}]:
            known = catalog.resources[key].row_ids.values() if key in catalog.resources else ["default"]
            return set_id in known
    return False
