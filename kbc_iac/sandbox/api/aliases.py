"""Endpoints for aliases, which show the rows and columns of another table and hold no data."""

from kbc_iac.sandbox.api.routes import Call, route
from kbc_iac.sandbox.api.storage_access import (
    BUCKET,
    TABLE,
    TABLE_VALIDATION,
    read_name,
    require_bucket,
    require_production_bucket,
    require_table,
)
from kbc_iac.sandbox.api.storage_jobs import job_route
from kbc_iac.sandbox.api.storage_json import table_detail
from kbc_iac.sandbox.api.storage_names import new_table
from kbc_iac.sandbox.branch_storage import TableView
from kbc_iac.sandbox.column_types import BIGQUERY
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_tables import Alias

_INVALID_ALIAS = "storage.buckets.invalidAlias"


def _is_on_bigquery(call: Call, bucket_id: str) -> bool:
    return require_bucket(call, bucket_id).backend == BIGQUERY


@job_route("POST", f"{BUCKET}/table-aliases", "aliasCreate", 201, when=_is_on_bigquery)
def create(call: Call, bucket_id: str) -> Document:
    bucket, fields = require_bucket(call, bucket_id, "write"), call.body(TABLE_VALIDATION)
    source = require_table(call, fields.required("sourceTable"))
    require_production_bucket(call, bucket, _INVALID_ALIAS)
    require_production_bucket(call, source.bucket, _INVALID_ALIAS)
    if source.bucket.backend != bucket.backend:
        raise ApiError(400, "An alias and its source must be on the same backend.", _INVALID_ALIAS)
    if source.table.alias and not source.table.alias.is_plain:
        raise ApiError(400, "An alias with a filter or its own columns cannot be aliased.", _INVALID_ALIAS)
    alias = Alias(source.table.id, list(dict.fromkeys(fields.texts("aliasColumns"))) or None)
    _require_columns(source, alias.columns or [])
    if fields.object("aliasFilter").values:
        alias.filter, alias.was_made_with_filter = _read_filter(source, fields.object("aliasFilter")), True
    table = new_table(call, bucket, read_name(fields, "name", source.table.name))
    table.alias = alias
    view = call.storage.view(bucket, table)
    view.save()
    return table_detail(call, view)


@route("POST", f"{TABLE}/alias-filter")
def set_filter(call: Call, table_id: str) -> Document:
    view = require_table(call, table_id, "alter")
    alias, source = _changeable(view)
    fields = Fields((alias.filter or {}) | call.body_values, TABLE_VALIDATION)
    if not (alias.was_made_with_filter or call.quirks.alias_can_gain_filter):
        raise fields.invalid(f'The alias "{table_id}" was made without a filter, so it cannot get one.')
    alias.filter = _read_filter(source, fields)
    view.save()
    return table_detail(call, view)


@route("DELETE", f"{TABLE}/alias-filter", 204)
def remove_filter(call: Call, table_id: str) -> None:
    view = require_table(call, table_id, "alter")
    alias, _ = _changeable(view)
    alias.filter = None
    view.save()


@route("POST", f"{TABLE}/alias-columns-auto-sync", 204)
def follow_source_columns(call: Call, table_id: str) -> None:
    view = require_table(call, table_id, "alter")
    alias, _ = _changeable(view)
    alias.columns = None
    view.save()


@route("DELETE", f"{TABLE}/alias-columns-auto-sync", 204)
def keep_present_columns(call: Call, table_id: str) -> None:
    view = require_table(call, table_id, "alter")
    alias, _ = _changeable(view)
    alias.columns = view.column_names
    view.save()


def add_to_alias(view: TableView, name: str) -> None:
    _require_columns(_changeable(view)[1], [name])
    _own_columns(view).append(name)
    view.save()


def drop_from_alias(view: TableView, name: str) -> None:
    _own_columns(view).remove(name)
    view.save()


def _changeable(view: TableView) -> tuple[Alias, TableView]:
    """Returns an alias's settings and its source. The settings are frozen while another alias shows this one."""
    if view.table.alias is None or view.source is None:
        raise ApiError(400, f'"{view.table.id}" is not an alias.', TABLE_VALIDATION)
    if any(dependent.bucket.source is None for dependent in view.dependents()):
        message = f'"{view.table.id}" has aliases of its own, so it cannot change.'
        raise ApiError(400, message, TABLE_VALIDATION)
    return view.table.alias, view.source


def _own_columns(view: TableView) -> list[str]:
    alias, _ = _changeable(view)
    if alias.columns is None:
        message = f'The alias "{view.table.id}" follows the columns of its source.'
        raise ApiError(400, message, TABLE_VALIDATION)
    return alias.columns


def _read_filter(source: TableView, fields: Fields) -> Document:
    column = fields.required("column")
    operator = fields.text("operator", "eq")
    values = fields.texts("values")
    _require_columns(source, [column])
    if operator not in ("eq", "ne") or not values:
        raise fields.invalid('A filter needs "values", and its "operator" must be eq or ne.')
    return {"column": column, "operator": operator, "values": values}


def _require_columns(source: TableView, names: list[str]) -> None:
    if missing := [name for name in names if name not in source.column_names]:
        message = f'"{source.table.id}" has no column "{missing[0]}".'
        raise ApiError(400, message, "storage.tables.columnNotExists")
