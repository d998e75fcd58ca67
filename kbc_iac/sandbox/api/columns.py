"""Endpoints that add and drop a column. On an alias, they edit its list of columns."""

from kbc_iac.sandbox.api.aliases import add_to_alias, drop_from_alias
from kbc_iac.sandbox.api.routes import Call
from kbc_iac.sandbox.api.storage_access import TABLE, TABLE_VALIDATION, require_column, require_table
from kbc_iac.sandbox.api.storage_entries import mirror_description
from kbc_iac.sandbox.api.storage_jobs import job_route
from kbc_iac.sandbox.api.storage_json import table_detail
from kbc_iac.sandbox.branch_storage import TableView
from kbc_iac.sandbox.column_names import require_valid_name, rewrite_name
from kbc_iac.sandbox.column_types import BIGQUERY, basetype_of, native_of_basetype, native_type
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_tables import Column
from kbc_iac.sandbox.table_rows import append_column, read_rows, save_with_rows

_CANNOT_ADD = "storage.tables.validation.cannotAddColumn"


@job_route("POST", f"{TABLE}/columns", "tableColumnAdd")
def add(call: Call, table_id: str) -> Document:
    view, fields = require_table(call, table_id, "alter"), call.body(TABLE_VALIDATION)
    name = require_valid_name(rewrite_name(fields.text("name")), "storage.tables.invalidColumnName")
    if name.lower() in map(str.lower, view.column_names):
        raise ApiError(400, f'Column "{name}" already exists.', "storage.tables.columnAlreadyExists")
    if view.table.alias:
        add_to_alias(view, name)
    else:
        column = read_column(call, view.bucket.backend, name, fields, nullable=True)
        _require_addable(view, column)
        mirror_description(call, view.table.column_metadata.setdefault(name, []), column.description)
        append_column(view, column)
    return table_detail(call, view)


@job_route("DELETE", f"{TABLE}/columns/<name>", "tableColumnDelete")
def drop(call: Call, table_id: str, name: str) -> None:
    view = require_table(call, table_id, "alter")
    column, table = require_column(view, name), view.table
    if len(view.columns) == 1:
        raise ApiError(400, "The last column of a table cannot be deleted.", TABLE_VALIDATION)
    table.column_metadata.pop(name, None)
    if table.alias:
        drop_from_alias(view, name)
        return
    if name in table.primary_key:
        message = f'"{name}" is part of the primary key.'
        raise ApiError(400, message, "storage.tables.cannotDeletePrimaryKeyColumn")
    for dependent in list(view.dependents()):
        _drop_from_dependent(dependent, name, is_forced=call.query().flag("force"))
    table.columns.remove(column)
    save_with_rows(view, [{kept: row[kept] for kept in view.column_names} for row in read_rows(view)])


def read_column(call: Call, backend: str, name: str, sent: Fields, *, nullable: bool) -> Column:
    """Reads a column's `definition` or `basetype`. `nullable` applies if the definition does not say."""
    definition = sent.object("definition")
    column = Column(name, description=definition.text("description"))
    if "type" in definition:
        column.type, column.length = native_type(
            backend, definition.text("type"), definition.text("length"), call.quirks
        )
    elif "basetype" in sent:
        column.type, column.length = native_of_basetype(backend, sent.text("basetype"))
    elif any(part in definition for part in ("length", "nullable", "default")):
        raise sent.invalid(f'The definition of "{name}" needs a "type".')
    if column.type:
        column.nullable = definition.flag("nullable") if "nullable" in definition else nullable
        column.default = stored_default(call, backend, column, definition.text("default"))
    return column


def stored_default(call: Call, backend: str, column: Column, sent: str) -> str:
    """Returns a default as it reads back."""
    is_text = basetype_of(backend, column.type, column.length) == "STRING"
    return f"'{sent}'" if sent and is_text and call.quirks.text_default_is_quoted else sent


def _require_addable(view: TableView, column: Column) -> None:
    if bool(column.type) != view.table.is_typed:
        message = "A column must have a type if its table is typed, and only then."
        raise ApiError(400, message, TABLE_VALIDATION)
    is_required = bool(column.type) and not column.nullable
    if view.bucket.backend == BIGQUERY:
        if is_required or column.default:
            raise ApiError(400, "BigQuery can add only a nullable column without a default.", _CANNOT_ADD)
    elif column.default and column.type.startswith(("DATE", "TIME")):
        message = f"An added {column.type} column cannot have a default."
        raise ApiError(400, message, "storage.tables.invalidDefaultValueForType")
    elif is_required and view.table.rows_count and not column.default:
        raise ApiError(400, "A required column needs a default, as the table has rows.", _CANNOT_ADD)


def _drop_from_dependent(view: TableView, name: str, *, is_forced: bool) -> None:
    alias = view.table.alias
    is_named = alias is not None and (name in (alias.columns or ()) or alias.filters_on(name))
    if is_named or (name in view.column_names and not is_forced):
        message = f'Column "{name}" is used by "{view.table.id}".'
        raise ApiError(400, message, "storage.tables.cannotDeleteReferencedColumn")
    if view.table.column_metadata.pop(name, None):
        view.save()
