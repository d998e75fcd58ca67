"""Endpoints for snapshots of tables. A snapshot outlives its table, but then no listing shows it."""

from dataclasses import replace

from kbc_iac.sandbox.api.routes import BRANCH, Call, route
from kbc_iac.sandbox.api.storage_access import (
    BUCKET,
    TABLE,
    TABLE_VALIDATION,
    read_name,
    require_bucket,
    require_bucket_manager,
    require_table,
)
from kbc_iac.sandbox.api.storage_jobs import job_route
from kbc_iac.sandbox.api.storage_json import table_detail
from kbc_iac.sandbox.api.storage_names import new_table
from kbc_iac.sandbox.errors import access_denied
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import with_new_ids
from kbc_iac.sandbox.stored_tables import Table
from kbc_iac.sandbox.table_rows import read_rows, save_with_rows
from kbc_iac.sandbox.timestamps_and_ids import timestamp

_SNAPSHOT = f"{BRANCH}/snapshots/<snapshot_id>"
_PAGE_SIZE = 20


@job_route("POST", f"{TABLE}/snapshots", "tableSnapshotCreate")
def create(call: Call, table_id: str) -> Document:
    view = require_table(call, table_id, "write")
    key = [name for name in view.origin.primary_key if name in view.column_names]
    summary = {
        "id": str(call.root.next_id()),
        "type": "table",
        "description": call.body(TABLE_VALIDATION).text("description"),
        "createdTime": timestamp(),
        "creatorToken": call.token.as_creator,
        "dataFileId": None if view.source else str(call.root.next_id()),
    }
    snapshot = {
        "summary": summary,
        "backend": view.bucket.backend,
        "table": replace(view.table, columns=view.columns, primary_key=key, alias=None).to_stored(),
        "rows": [] if view.source else read_rows(view),
    }
    (call.branch.data / "snapshots" / str(summary["id"])).put(snapshot)
    return summary


@route("GET", f"{TABLE}/snapshots")
def list_for_table(call: Call, table_id: str) -> list[Document]:
    table = require_table(call, table_id).table
    summaries = [
        snapshot["summary"]
        for snapshot in (call.branch.data / "snapshots").select("summary", "table")
        if (snapshot["table"]["id"], snapshot["table"]["created"]) == (table.id, table.created)
    ]
    return call.query().page(summaries[::-1], _PAGE_SIZE)


@route("GET", _SNAPSHOT)
def get(call: Call, snapshot_id: str) -> Document:
    snapshot, table = _require_snapshot(call, snapshot_id)
    shown = {
        "id": table.id,
        "columns": [column.name for column in table.columns],
        "primaryKey": table.primary_key,
    }
    return {**snapshot["summary"], "table": shown}


@job_route("DELETE", _SNAPSHOT, "tableSnapshotDelete")
def delete(call: Call, snapshot_id: str) -> None:
    require_bucket_manager(call)
    _require_snapshot(call, snapshot_id)
    (call.branch.data / "snapshots" / snapshot_id).delete()


@job_route("POST", f"{BUCKET}/tables-async", "tableCreate")
def restore(call: Call, bucket_id: str) -> Document:
    """Creates a table from a snapshot. The sandbox has no files or workspaces to create one from."""
    bucket, fields = require_bucket(call, bucket_id, "write"), call.body(TABLE_VALIDATION)
    snapshot, saved = _require_snapshot(call, fields.required("snapshotId"))
    if saved.is_typed and snapshot["backend"] != bucket.backend:
        raise fields.invalid("A typed table cannot be restored on another backend.")
    new = new_table(call, bucket, read_name(fields, "name"))
    table = replace(
        saved,
        id=new.id,
        display_name=new.display_name,
        created=new.created,
        metadata=with_new_ids(saved.metadata, call.root),
        column_metadata={
            name: with_new_ids(entries, call.root) for name, entries in saved.column_metadata.items()
        },
    )
    view = call.storage.view(bucket, table)
    save_with_rows(view, snapshot["rows"])
    return table_detail(call, view)


def _require_snapshot(call: Call, snapshot_id: str) -> tuple[Document, Table]:
    snapshot = (call.branch.data / "snapshots" / snapshot_id).require(f'Snapshot "{snapshot_id}"', "notFound")
    table = Table.from_stored(snapshot["table"])
    if not call.token.sees_bucket(table.id.rpartition(".")[0]):
        raise access_denied()
    return snapshot, table
