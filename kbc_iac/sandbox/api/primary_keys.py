"""Endpoints that set and remove a table's primary key. Neither changes whether a column is nullable."""

from kbc_iac.sandbox.api.routes import Call
from kbc_iac.sandbox.api.storage_access import TABLE, require_own_data, require_table
from kbc_iac.sandbox.api.storage_jobs import job_route
from kbc_iac.sandbox.branch_storage import TableView
from kbc_iac.sandbox.column_types import BIGQUERY
from kbc_iac.sandbox.errors import ApiError, JobError
from kbc_iac.sandbox.stored_tables import Column
from kbc_iac.sandbox.table_rows import by_key, read_rows


@job_route("POST", f"{TABLE}/primary-key", "tablePrimaryKeyAdd")
def add(call: Call, table_id: str) -> None:
    view, fields = require_table(call, table_id, "alter"), call.body("storage.validation.primaryKey")
    require_own_data(view)
    table, key = view.table, fields.texts("columns")
    if not key or len(set(key) & set(view.column_names)) < len(key):
        raise fields.invalid('"columns" must name columns of the table, each once.')
    if table.primary_key and not call.quirks.new_primary_key_replaces_old:
        raise fields.invalid(f'"{table_id}" already has a primary key.')
    _require_unreferenced_key(view)
    if view.bucket.backend == BIGQUERY:
        if any(column.nullable for column in table.columns if column.name in key):
            raise fields.invalid("On BigQuery, a key column cannot be nullable.")
    elif not fields.flag("skipDuplicatesCheck") and len(by_key(read_rows(view), key)) < table.rows_count:
        raise JobError("The key columns hold duplicate values.", "storage.tables.primaryKeyDuplicateValues")
    table.primary_key = in_stored_order(call, key, table.columns)
    view.save()


@job_route("DELETE", f"{TABLE}/primary-key", "tablePrimaryKeyDelete")
def remove(call: Call, table_id: str) -> None:
    view = require_table(call, table_id, "alter")
    require_own_data(view)
    _require_unreferenced_key(view)
    view.table.primary_key = []
    view.save()


def in_stored_order(call: Call, key: list[str], columns: list[Column]) -> list[str]:
    if call.quirks.primary_key_order_kept:
        return key
    return [column.name for column in columns if column.name in key]


def _require_unreferenced_key(view: TableView) -> None:
    for dependent in view.dependents():
        if dependent.table.alias and any(map(dependent.table.alias.filters_on, view.table.primary_key)):
            message = f'The alias "{dependent.table.id}" filters on a column of the key.'
            raise ApiError(400, message, "storage.tables.cannotRemoveReferencedColumnFromPrimaryKey")
