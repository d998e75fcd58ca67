"""Endpoints for the metadata of configurations and branches. Writing metadata does not make a new version."""

from kbc_iac.sandbox.api.components import visible_configs
from kbc_iac.sandbox.api.configurations import set_folder
from kbc_iac.sandbox.api.routes import BRANCH, CONFIG, Call, route
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.projects import Branch
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import FOLDER_KEY
from kbc_iac.sandbox.timestamps_and_ids import timestamp

_VALIDATION = "storage.metadata.validation"
_MAX_KEY_LENGTH = 255


@route("GET", f"{CONFIG}/metadata")
def list_for_config(call: Call, component: str, config_id: str) -> list[Document]:
    return list(call.config(component, config_id)["metadata"])


@route("POST", f"{CONFIG}/metadata", 201)
def set_on_config(call: Call, component: str, config_id: str) -> list[Document]:
    config = call.config(component, config_id)
    sent = read_entries(call, call.body(_VALIDATION))
    config["metadata"] = entries = _upsert(call, config["metadata"], sent)
    if call.quirks.folder_is_field and FOLDER_KEY in sent:
        set_folder(config, sent[FOLDER_KEY])
    call.configs.save(config)
    return entries


@route("DELETE", f"{CONFIG}/metadata/<entry_id>", 204)
def delete_from_config(call: Call, component: str, config_id: str, entry_id: str) -> None:
    config = call.config(component, config_id)
    if not call.branch.is_default:
        raise ApiError(501, "Not implemented in a development branch.", "notImplemented")
    if remove_entry(config["metadata"], entry_id)["key"] == FOLDER_KEY:
        set_folder(config, "")
    call.configs.save(config)


@route("GET", f"{BRANCH}/search/component-configurations")
def search(call: Call) -> list[Document]:
    if call.branch_id is None:
        raise ApiError(501, "Not implemented without a branch.", "notImplemented")
    query = call.query(_VALIDATION)
    query.allow_only("idComponent", "configurationId", "metadataKeys", "include")
    keys = query.texts("metadataKeys")
    ids = query.given("idComponent", "configurationId")
    with_metadata = "filteredMetadata" in query.words("include")
    lists_all = call.quirks.search_lists_configs_without_metadata and not keys
    hits = []
    for config in visible_configs(call, call.configs.metadata_of_all()):
        hit = {"idComponent": config["component"], "configurationId": config["id"]}
        entries = [entry for entry in config["metadata"] if not keys or entry["key"] in keys]
        if ids.items() <= hit.items() and (entries or lists_all):
            hits.append(hit | {"metadata": entries} if with_metadata else hit)
    return hits


@route("GET", f"{BRANCH}/metadata")
def list_for_branch(call: Call) -> list[Document]:
    return branch_entries(call.branch)


@route("POST", f"{BRANCH}/metadata", 201)
def set_on_branch(call: Call) -> list[Document]:
    call.require_branch_writer()
    entries = _upsert(call, branch_entries(call.branch), read_entries(call, call.body(_VALIDATION)))
    save_branch_entries(call.branch, entries)
    return entries


@route("DELETE", f"{BRANCH}/metadata/<entry_id>", 204)
def delete_from_branch(call: Call, entry_id: str) -> None:
    call.require_branch_writer()
    entries = branch_entries(call.branch)
    remove_entry(entries, entry_id)
    save_branch_entries(call.branch, entries)


def branch_entries(branch: Branch) -> list[Document]:
    stored = (branch.data / "metadata").get()
    return stored["entries"] if stored else []


def save_branch_entries(branch: Branch, entries: list[Document]) -> None:
    (branch.data / "metadata").put({"entries": entries})


def read_entries(call: Call, fields: Fields) -> dict[str, str]:
    sent = {entry.text("key"): entry.text("value") for entry in fields.objects("metadata")}
    if not sent:
        raise fields.invalid('"metadata" is required.')
    for key, value in sent.items():
        if not 0 < len(key) <= _MAX_KEY_LENGTH or "%" in key:
            raise ApiError(400, f'Invalid metadata key "{key}".', "storage.metadata.invalidKey")
        if not value and not call.quirks.empty_metadata_value_allowed:
            raise fields.invalid(f'The value of "{key}" should not be blank.')
    return sent


def _upsert(call: Call, entries: list[Document], sent: dict[str, str]) -> list[Document]:
    by_key = {entry["key"]: entry for entry in entries}
    for key, value in sent.items():
        entry_id = by_key[key]["id"] if key in by_key else str(call.root.next_id())
        by_key[key] = {"id": entry_id, "key": key, "value": value, "timestamp": timestamp()}
    return list(by_key.values())


def remove_entry(entries: list[Document], entry_id: str, code: str = "notFound") -> Document:
    for position, entry in enumerate(entries):
        if entry["id"] == entry_id:
            return entries.pop(position)
    raise ApiError(404, f'Metadata "{entry_id}" not found.', code)
