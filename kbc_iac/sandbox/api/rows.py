"""Endpoints for the rows of a configuration. A change to a row's content makes a new version of the configuration."""

from kbc_iac.sandbox.api.configuration_json import apply_put, read_content, read_state, show_row
from kbc_iac.sandbox.api.routes import CONFIG, Call, route
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import ordered_rows

_ROW = f"{CONFIG}/rows/<row_id>"
_VALIDATION = "storage.componentsRows.validation"


@route("GET", f"{CONFIG}/rows")
def list_all(call: Call, component: str, config_id: str) -> list[Document]:
    return [show_row(row, call.quirks) for row in ordered_rows(call.config(component, config_id))]


@route("POST", f"{CONFIG}/rows", 201)
def create(call: Call, component: str, config_id: str) -> Document:
    config = call.config(component, config_id)
    fields = call.body(_VALIDATION)
    content = read_content(fields, call.quirks)
    row = call.configs.add_row(config, fields.text("rowId"), content, fields.text("changeDescription"))
    call.configs.commit(config, row["changeDescription"])
    return show_row(row, call.quirks)


@route("GET", _ROW)
def get(call: Call, component: str, config_id: str, row_id: str) -> Document:
    return show_row(_require_row(call.config(component, config_id), row_id), call.quirks)


@route("PUT", _ROW)
def update(call: Call, component: str, config_id: str, row_id: str) -> Document:
    config = call.config(component, config_id)
    row = _require_row(config, row_id)
    fields = call.body(_VALIDATION)
    # Unlike a configuration, a row gets a new version whenever `name` is sent, even if it is unchanged.
    if apply_put(call, row, fields) or "name" in fields:
        change = fields.text("changeDescription") or f"Row {row_id} changed"
        row.update(version=row["version"] + 1, changeDescription=change)
        call.configs.commit(config, change)
    else:
        call.configs.save(config)
    return show_row(row, call.quirks)


@route("PUT", f"{_ROW}/state")
def set_state(call: Call, component: str, config_id: str, row_id: str) -> Document:
    config = call.config(component, config_id)
    row = _require_row(config, row_id)
    row["state"] = read_state(call.body(_VALIDATION), call.quirks)
    call.configs.save(config)
    return show_row(row, call.quirks)


@route("DELETE", _ROW, 204)
def delete(call: Call, component: str, config_id: str, row_id: str) -> None:
    config = call.config(component, config_id)
    config["deletedRows"][row_id] = _require_row(config, row_id)
    del config["rows"][row_id]
    config["rowsSortOrder"] = [kept_id for kept_id in config["rowsSortOrder"] if kept_id != row_id]
    call.configs.commit(config, call.body(_VALIDATION).text("changeDescription") or f"Row {row_id} deleted")


def _require_row(config: Document, row_id: str) -> Document:
    row: Document | None = config["rows"].get(row_id)
    if row is None:
        raise ApiError(404, f'Row "{row_id}" not found.', "notFound")
    return row
