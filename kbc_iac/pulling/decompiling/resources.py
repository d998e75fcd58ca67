"""The draft of one resource file."""

from kbc_iac.model.component_ids import LEGACY_FLOW, SHARED_CODE
from kbc_iac.model.configuration import Config
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.decompiling.attachments import draft_attachments
from kbc_iac.pulling.decompiling.code import with_blocks, with_long_texts, with_snippet
from kbc_iac.pulling.decompiling.flows import draft_phases
from kbc_iac.pulling.decompiling.linking import linked_document
from kbc_iac.pulling.decompiling.parts import draft_schedule, take_variables
from kbc_iac.pulling.decompiling.tasks import without_keys
from kbc_iac.pulling.drafts import Either, Fields, unless, unless_empty


def draft_file(address: str, catalog: Catalog) -> Either:
    """The catalog says which kind it is, and which variables and schedules are inside it."""
    config = catalog.configs[catalog.keys[address]]
    document = linked_document(config, catalog)
    body = dict(document["configuration"])
    schedules = [draft_schedule(*entry, config, catalog) for entry in catalog.schedules(address).items()]
    common = {
        "id": config.key.id,
        "name": config.name,
        "description": unless("", config.description),
        "folder": unless("", config.folder),
        "disabled": unless(False, config.disabled),
        "schedules": unless([], schedules),
        **draft_attachments(config, catalog.resources.get(config.key)),
        **take_variables(body, address, config.name, catalog, is_snippet=False),
    }
    if address.startswith("flow."):
        flow = {
            "kind": "flow",
            "legacy": unless(False, config.key.component == LEGACY_FLOW),
            **common,
            "configuration": unless_empty(without_keys(body, "phases", "tasks")),
            "phases": draft_phases(config, body, catalog),
        }
        return Either(flow, flow, ("phases",))
    head = {"kind": "config", "component": config.key.component, **common}
    tail = {"rows": unless([], [_row(row, config, catalog) for row in document["rows"]])}
    body = with_long_texts(body, "", config.key.component)
    short = with_blocks(body, config.key.component, catalog)
    raw = {**head, "configuration": unless_empty(body), **tail}
    return Either(short and {**head, **short, **tail}, raw, ("blocks",))


def _row(row: Fields, config: Config, catalog: Catalog) -> Either:
    key, component = catalog.row_keys[config.key][row["id"]], config.key.component
    address, is_snippet = str(catalog.address(config.key, row["id"])), component == SHARED_CODE
    body = with_long_texts(dict(row["configuration"]), key, component)
    head = {
        "key": key,
        "id": row["id"],
        "name": unless(key, row["name"]),
        "description": unless("", row["description"]),
        "disabled": unless(False, row["disabled"]),
        **take_variables(body, address, f"{config.name}: {row['name']}", catalog, is_snippet=is_snippet),
    }
    if is_snippet:
        short = with_snippet(body, key, str(config.configuration.get("componentId")))
    else:
        short = with_blocks(body, component, catalog)
    return Either(
        short and {**head, **short}, {**head, "configuration": unless_empty(body)}, ("blocks", "file")
    )
