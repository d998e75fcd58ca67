"""Endpoints that change descriptions, and the length, nullability and default of columns."""

from dataclasses import replace

from kbc_iac.sandbox.api.columns import stored_default
from kbc_iac.sandbox.api.routes import Call
from kbc_iac.sandbox.api.storage_access import (
    TABLE,
    TABLE_VALIDATION,
    read_name,
    require_column,
    require_own_data,
    require_table,
)
from kbc_iac.sandbox.api.storage_entries import mirror_description
from kbc_iac.sandbox.api.storage_jobs import job_route
from kbc_iac.sandbox.api.storage_json import table_detail
from kbc_iac.sandbox.api.storage_names import set_display_name
from kbc_iac.sandbox.branch_storage import TableView
from kbc_iac.sandbox.column_types import BIGQUERY, can_resize, native_type
from kbc_iac.sandbox.errors import ApiError, EarlyError, JobError
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_tables import Column, Table
from kbc_iac.sandbox.table_rows import read_rows

_DROPPED_DEFAULT = "NULL"  # what BigQuery shows in place of a default that was dropped


@job_route("PUT", f"{TABLE}/definition", "tableDefinitionUpdate")
def update(call: Call, table_id: str) -> Document:
    """Changes the columns one by one, so a job that fails leaves the earlier ones changed."""
    if call.branch_id is None and call.quirks.definition_update_needs_branch:
        raise ApiError(404, "This endpoint needs a branch in its path.")
    view, fields = require_table(call, table_id, "alter"), call.body(TABLE_VALIDATION)
    require_own_data(view)
    table, wanted = view.table, _patched_table(view.table, fields)
    columns = [_patched_column(call, view, sent.required("name"), sent) for sent in fields.objects("columns")]
    if wanted == table and all(column in table.columns for column in columns):
        raise EarlyError("No table definition changes were provided.", TABLE_VALIDATION)
    for column in columns:
        _alter(call, view, column)
    if wanted.display_name != table.display_name:
        set_display_name(call, view.bucket, table, wanted.display_name)
    if wanted.description != table.description:
        table.description = wanted.description
        mirror_description(call, table.metadata, table.description)
    table.is_description_system_managed = wanted.is_description_system_managed
    view.save()
    return table_detail(call, view)


@job_route("PUT", f"{TABLE}/columns/<name>/definition", "tableColumnDefinitionUpdate")
def update_column(call: Call, table_id: str, name: str) -> None:
    view = require_table(call, table_id, "alter")
    require_own_data(view)
    _alter(call, view, _patched_column(call, view, name, call.body(TABLE_VALIDATION)))


def _patched_table(table: Table, fields: Fields) -> Table:
    wanted = replace(table, display_name=read_name(fields, "displayName", table.display_name))
    if "description" in fields.values:  # null clears it
        wanted.description = fields.text("description")
    if "isDescriptionSystemManaged" in fields:
        wanted.is_description_system_managed = fields.flag("isDescriptionSystemManaged")
    return wanted


def _patched_column(call: Call, view: TableView, name: str, sent: Fields) -> Column:
    column, backend = replace(require_column(view, name)), view.bucket.backend
    sent.allow_only("name", "description", *(("length", "nullable", "default") if column.type else ()))
    if "description" in sent.values:
        column.description = sent.text("description")
    if sent.text("length"):
        _, column.length = native_type(backend, column.type, sent.text("length"), call.quirks)
    if "nullable" in sent:
        column.nullable = sent.flag("nullable")
    if "default" in sent.values:
        dropped = _DROPPED_DEFAULT if backend == BIGQUERY and column.default else ""
        column.default = stored_default(call, backend, column, sent.text("default")) or dropped
    return column


def _alter(call: Call, view: TableView, new: Column) -> None:
    table, old = view.table, require_column(view, new.name)
    if problem := _why_impossible(view, old, new):
        raise JobError(f'Cannot change the column "{new.name}": {problem}.', TABLE_VALIDATION)
    if new.description != old.description:
        mirror_description(call, table.column_metadata.setdefault(new.name, []), new.description)
    table.columns[table.columns.index(old)] = new
    view.save()


def _why_impossible(view: TableView, old: Column, new: Column) -> str | None:
    backend = view.bucket.backend
    if new.length != old.length and not can_resize(backend, old.type, old.length, new.length):
        return f"{backend} cannot change its length from {old.length or 'the maximum'} to {new.length}"
    becomes_required, has_new_default = old.nullable and not new.nullable, new.default != old.default
    if backend == BIGQUERY:
        if becomes_required:
            return "BigQuery cannot make a column required"
        if new.nullable and new.name in view.table.primary_key:
            return "a key column cannot be nullable"
        if has_new_default and new.default == _DROPPED_DEFAULT and not new.nullable:
            return "BigQuery cannot drop the default of a required column"
    elif becomes_required and any(row[new.name] is None for row in read_rows(view)):
        return "it holds NULL values"
    elif has_new_default and new.default:
        return "Snowflake cannot add or change a default"
    return None
