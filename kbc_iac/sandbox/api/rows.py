"""Rows. Every change to one is also a new version of its configuration."""

from kbc_iac.sandbox.api import configuration_json as content
from kbc_iac.sandbox.api.configuration_json import show_row
from kbc_iac.sandbox.api.routes import CONFIG, Call, Routes
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import ordered_rows

routes = Routes()

_ROW = f"{CONFIG}/rows/<row_id>"
_VALIDATION = "storage.componentsRows.validation"


@routes.add("GET", f"{CONFIG}/rows")
def listing(call: Call, component: str, config_id: str) -> list[Document]:
    return [show_row(row, call.quirks) for row in ordered_rows(call.config(component, config_id))]


@routes.add("POST", f"{CONFIG}/rows", 201)
def create(call: Call, component: str, config_id: str) -> Document:
    config = call.config(component, config_id)
    fields = call.body(_VALIDATION)
    sent = content.sent_content(fields, call.quirks)
    row = call.configs.add_row(config, fields.text("rowId"), sent, fields.text("changeDescription"))
    call.configs.commit(config, row["changeDescription"])
    return show_row(row, call.quirks)


@routes.add("GET", _ROW)
def detail(call: Call, component: str, config_id: str, row_id: str) -> Document:
    return show_row(_row(call.config(component, config_id), row_id), call.quirks)


@routes.add("PUT", _ROW)
def update(call: Call, component: str, config_id: str, row_id: str) -> Document:
    config = call.config(component, config_id)
    row = _row(config, row_id)
    fields = call.body(_VALIDATION)
    # Unlike a configuration, a row gets a new version from a name that has not changed.
    if content.update(call, row, fields) or "name" in fields:
        change = fields.text("changeDescription") or f"Row {row_id} changed"
        row.update(version=row["version"] + 1, changeDescription=change)
        call.configs.commit(config, change)
    else:
        call.configs.save(config)
    return show_row(row, call.quirks)


@routes.add("PUT", f"{_ROW}/state")
def set_state(call: Call, component: str, config_id: str, row_id: str) -> Document:
    config = call.config(component, config_id)
    row = _row(config, row_id)
    row["state"] = content.sent_state(call.body(_VALIDATION), call.quirks)
    call.configs.save(config)
    return show_row(row, call.quirks)


@routes.add("DELETE", _ROW, 204)
def delete(call: Call, component: str, config_id: str, row_id: str) -> None:
    config = call.config(component, config_id)
    config["deletedRows"][row_id] = _row(config, row_id)
    del config["rows"][row_id]
    config["rowsSortOrder"] = [other for other in config["rowsSortOrder"] if other != row_id]
    call.configs.commit(config, call.body(_VALIDATION).text("changeDescription") or f"Row {row_id} deleted")


def _row(config: Document, row_id: str) -> Document:
    row: Document | None = config["rows"].get(row_id)
    if row is None:
        raise ApiError(404, f'Row "{row_id}" not found.', "notFound")
    return row
