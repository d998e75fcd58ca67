"""Endpoints that list, roll back to and copy past versions of a configuration. Versions do not include state."""

from kbc_iac.sandbox.api.configuration_json import VALIDATION, show_bodies, show_rows
from kbc_iac.sandbox.api.routes import CONFIG, Call, route
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import CONTENT, pick, with_new_ids, without

_VERSION = f"{CONFIG}/versions/<number>"


@route("GET", f"{CONFIG}/versions")
def list_all(call: Call, component: str, config_id: str) -> list[Document]:
    config = call.config(component, config_id)
    query = call.query(VALIDATION)
    numbers = query.page(range(config["version"], 0, -1))
    include = query.words("include") & {"configuration"}
    return [_show_version(call, call.configs.version(config, number), include) for number in numbers]


@route("GET", _VERSION)
def get(call: Call, component: str, config_id: str, number: str) -> Document:
    version = call.configs.version(call.config(component, config_id), number)
    include = {"configuration"}
    return _show_version(call, version, include) | show_rows(version, call.quirks, include)


@route("POST", f"{_VERSION}/rollback", 201)
def rollback(call: Call, component: str, config_id: str, number: str) -> Document:
    config = call.config(component, config_id)
    version = call.configs.version(config, number)
    change = call.body(VALIDATION).text("changeDescription") or f"Rollback to version {number}"
    latest = _latest_rows(config)
    rows = {
        row_id: row | pick(latest[row_id], "state") | {"version": latest[row_id]["version"] + 1}
        for row_id, row in version["rows"].items()
    }
    config |= pick(version, *CONTENT, "rowsSortOrder") | {"rows": rows, "deletedRows": without(latest, *rows)}
    call.configs.commit(config, change)
    return pick(config, "version")


@route("POST", f"{_VERSION}/create", 201)
def copy(call: Call, component: str, config_id: str, number: str) -> Document:
    source = call.config(component, config_id)
    version = call.configs.version(source, number)
    fields = call.body(VALIDATION)
    content = pick(version, *CONTENT) | {"name": fields.required("name")}
    content["description"] = fields.text("description", version["description"])
    config = call.configs.new(component, "", content)
    latest = _latest_rows(source)
    for row_id, row in version["rows"].items():
        call.configs.add_row(config, row_id, pick(row, *CONTENT) | pick(latest[row_id], "state"))
    config["rowsSortOrder"] = version["rowsSortOrder"]
    if call.quirks.copy_has_metadata:
        config.update(metadata=with_new_ids(source["metadata"], call.root), folder=source["folder"])
    change = f'Copied from configuration "{source["name"]}" ({config_id}) version {number}'
    call.configs.commit(config, fields.text("changeDescription") or change)
    return pick(config, "id")


def _latest_rows(config: Document) -> Document:
    """Returns the latest form of every row that the configuration has ever had, including deleted rows."""
    return {**config["deletedRows"], **config["rows"]}


def _show_version(call: Call, version: Document, include: set[str]) -> Document:
    summary = without(version, "configuration", "rows", "rowsSortOrder")
    return summary | show_bodies(version, call.quirks, include)
