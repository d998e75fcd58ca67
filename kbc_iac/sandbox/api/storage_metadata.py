"""Endpoints for the metadata of buckets, tables and columns. An entry is identified by its provider and its key."""

from typing import Any

from kbc_iac.sandbox.api.metadata import read_entries, remove_entry
from kbc_iac.sandbox.api.routes import BRANCH, Call, route
from kbc_iac.sandbox.api.storage_access import (
    BUCKET,
    TABLE,
    Right,
    require_bucket,
    require_column,
    require_permission,
    require_table,
)
from kbc_iac.sandbox.api.storage_entries import (
    SERVER_PROVIDER,
    bucket_entries,
    column_entries,
    show_column_entries,
    show_entries,
    upsert_entries,
)
from kbc_iac.sandbox.branch_storage import TableView
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_buckets import Bucket
from kbc_iac.sandbox.stored_tables import Column

_COLUMN = f"{BRANCH}/columns/<column_id>"
_INVALID = "storage.metadata.invalidStructure"
_NOT_FOUND = "storage.metadata.notFound"


@route("GET", f"{BUCKET}/metadata")
def list_for_bucket(call: Call, bucket_id: str) -> list[Document]:
    return show_entries(call, bucket_entries(call, require_bucket(call, bucket_id)))


@route("POST", f"{BUCKET}/metadata", 201)
def set_on_bucket(call: Call, bucket_id: str) -> list[Document]:
    bucket = _writable_bucket(call, bucket_id)
    upsert_entries(call, bucket.metadata, _read_provider(call), read_entries(call, call.body(_INVALID)))
    call.storage.save_bucket(bucket)
    return show_entries(call, bucket_entries(call, bucket))


@route("DELETE", f"{BUCKET}/metadata/<entry_id>", 204)
def delete_from_bucket(call: Call, bucket_id: str, entry_id: str) -> None:
    bucket = _writable_bucket(call, bucket_id)
    remove_entry(bucket.metadata, entry_id, _NOT_FOUND)
    call.storage.save_bucket(bucket)


@route("GET", f"{TABLE}/metadata")
def list_for_table(call: Call, table_id: str) -> list[Document]:
    return show_entries(call, require_table(call, table_id).table.metadata)


@route("POST", f"{TABLE}/metadata", 201)
def set_on_table(call: Call, table_id: str) -> Document | list[Document]:
    view, fields = require_table(call, table_id, "write"), call.body(_INVALID)
    provider = _require_not_reserved(view, _read_provider(call))
    by_column = _entries_by_column(fields)
    if fields.objects("metadata") or not by_column:
        upsert_entries(call, view.table.metadata, provider, read_entries(call, fields))
    for name, sent in by_column.items():
        entries = view.table.column_metadata.setdefault(require_column(view, name).name, [])
        upsert_entries(call, entries, provider, read_entries(call, Fields({"metadata": sent}, _INVALID)))
    view.save()
    shown = show_entries(call, view.table.metadata)
    if call.request.is_json:
        return {"metadata": shown, "columnsMetadata": show_column_entries(call, view)}
    return shown


@route("DELETE", f"{TABLE}/metadata/<entry_id>", 204)
def delete_from_table(call: Call, table_id: str, entry_id: str) -> None:
    view = require_table(call, table_id, "write")
    _require_not_reserved(view, remove_entry(view.table.metadata, entry_id, _NOT_FOUND)["provider"])
    view.save()


@route("GET", f"{_COLUMN}/metadata")
def list_for_column(call: Call, column_id: str) -> list[Document]:
    return show_entries(call, column_entries(*_find_column(call, column_id, "read")))


@route("POST", f"{_COLUMN}/metadata", 201)
def set_on_column(call: Call, column_id: str) -> list[Document]:
    view, column = _find_column(call, column_id, "write")
    provider = _require_not_reserved(view, _read_provider(call))
    entries = view.table.column_metadata.setdefault(column.name, [])
    upsert_entries(call, entries, provider, read_entries(call, call.body(_INVALID)))
    view.save()
    return show_entries(call, column_entries(view, column))


@route("DELETE", f"{_COLUMN}/metadata/<entry_id>", 204)
def delete_from_column(call: Call, column_id: str, entry_id: str) -> None:
    view, column = _find_column(call, column_id, "write")
    entry = remove_entry(column_entries(view, column), entry_id, _NOT_FOUND)
    _require_not_reserved(view, entry["provider"])
    view.table.column_metadata[column.name].remove(entry)
    view.save()


def _writable_bucket(call: Call, bucket_id: str) -> Bucket:
    bucket = require_bucket(call, bucket_id, "read" if call.quirks.link_accepts_metadata else "write")
    require_permission(call, bucket, "write")
    return bucket


def _find_column(call: Call, column_id: str, right: Right) -> tuple[TableView, Column]:
    table_id, _, name = column_id.rpartition(".")
    view = require_table(call, table_id, right)
    return view, require_column(view, name)


def _read_provider(call: Call) -> str:
    fields = call.body("storage.metadata.invalidProvider")
    if "%" in fields.required("provider"):
        raise fields.invalid('"provider" must not contain "%".')
    return fields.text("provider")


def _require_not_reserved(view: TableView, provider: str) -> str:
    if provider == SERVER_PROVIDER and view.origin.is_typed:
        message = f'The provider "{SERVER_PROVIDER}" is reserved on a typed table.'
        raise ApiError(403, message, "storage.metadata.invalidProvider")
    return provider


def _entries_by_column(fields: Fields) -> dict[str, list[Document]]:
    """Reads `columnsMetadata`: lists of entries, under their column's name or each with a `columnName`."""
    sent: Any = fields.values.get("columnsMetadata")
    if isinstance(sent, list):
        groups = Fields({str(index): entries for index, entries in enumerate(sent)}, _INVALID)
    else:
        groups = fields.object("columnsMetadata")
    by_column: dict[str, list[Document]] = {}
    for group in groups.values:
        for entry in groups.objects(group):
            by_column.setdefault(entry.text("columnName", group), []).append(entry.values)
    return by_column
