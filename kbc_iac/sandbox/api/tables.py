"""Endpoints that list, create, rename and delete tables."""

from kbc_iac.sandbox.api.columns import read_column
from kbc_iac.sandbox.api.primary_keys import in_stored_order
from kbc_iac.sandbox.api.routes import BRANCH, Call, route
from kbc_iac.sandbox.api.storage_access import (
    BUCKET,
    TABLE,
    TABLE_VALIDATION,
    read_include,
    read_name,
    require_bucket,
    require_table,
)
from kbc_iac.sandbox.api.storage_entries import mirror_description
from kbc_iac.sandbox.api.storage_jobs import asks_for_job, job_route
from kbc_iac.sandbox.api.storage_json import TABLE_INCLUDES, listed_table, table_detail
from kbc_iac.sandbox.api.storage_names import new_table, set_display_name
from kbc_iac.sandbox.column_names import require_valid_name, rewrite_name
from kbc_iac.sandbox.column_types import BIGQUERY
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_buckets import Bucket
from kbc_iac.sandbox.stored_tables import Column

_PARTITIONING = ("timePartitioning", "rangePartitioning", "clustering")


@route("GET", f"{BRANCH}/tables")
def list_all(call: Call) -> list[Document]:
    return _list(call, [bucket for bucket in call.storage.buckets() if call.token.sees_bucket(bucket.id)])


@route("GET", f"{BUCKET}/tables")
def list_in_bucket(call: Call, bucket_id: str) -> list[Document]:
    return _list(call, [require_bucket(call, bucket_id)])


@route("GET", TABLE)
def get(call: Call, table_id: str) -> Document:
    return table_detail(call, require_table(call, table_id))


@job_route("POST", f"{BUCKET}/tables-definition", "tableDefinitionCreate")
def create(call: Call, bucket_id: str) -> Document:
    bucket, fields = require_bucket(call, bucket_id, "write"), call.body(TABLE_VALIDATION)
    name = read_name(fields, "name")
    columns, key = _read_columns_and_key(call, bucket, fields)
    partitioning = {part: fields.object(part).values for part in _PARTITIONING if part in fields}
    if partitioning and bucket.backend != BIGQUERY:
        raise fields.invalid("Only BigQuery has partitioning and clustering.")
    table = new_table(call, bucket, name)
    table.columns, table.primary_key = columns, in_stored_order(call, key, columns)
    table.partitioning = partitioning
    if call.quirks.table_create_keeps_descriptions:
        table.description = fields.text("description")
        mirror_description(call, table.metadata, table.description)
        for column in columns:
            mirror_description(call, table.column_metadata.setdefault(column.name, []), column.description)
    else:
        for column in columns:
            column.description = ""
    view = call.storage.view(bucket, table)
    view.save()
    return table_detail(call, view)


@job_route("PUT", TABLE, "tableUpdate", 200, when=asks_for_job)
def rename(call: Call, table_id: str) -> Document:
    view = require_table(call, table_id, "alter")
    set_display_name(call, view.bucket, view.table, read_name(call.body(TABLE_VALIDATION), "displayName"))
    view.save()
    return table_detail(call, view)


@job_route("DELETE", TABLE, "tableDrop", 204, when=asks_for_job)
def delete(call: Call, table_id: str) -> None:
    view = require_table(call, table_id, "alter")
    if not call.query().flag("force") and any(view.dependents()):
        message = f'"{table_id}" has aliases, or its bucket is linked.'
        raise ApiError(400, message, "tables.cannotDeletedTableWithAliases")
    view.drop()


def _list(call: Call, buckets: list[Bucket]) -> list[Document]:
    include = read_include(call, TABLE_INCLUDES, default={"buckets", "columns"})
    return [listed_table(call, view, include) for bucket in buckets for view in call.storage.tables(bucket)]


def _read_columns_and_key(call: Call, bucket: Bucket, fields: Fields) -> tuple[list[Column], list[str]]:
    key, columns = fields.texts("primaryKeysNames"), []
    for sent in fields.objects("columns"):
        name = require_valid_name(sent.text("name"), TABLE_VALIDATION)
        column = read_column(call, bucket.backend, name, sent, nullable=name not in key)
        if column.nullable and name in key:
            raise fields.invalid(f'The key column "{name}" cannot be nullable.')
        columns.append(column)
    if not columns or len(set(key) & {column.name for column in columns}) < len(key):
        raise fields.invalid("A table needs columns, and its primary key must be among them.")
    if len({bool(column.type) for column in columns}) > 1:
        raise fields.invalid("Either every column has a type, or none has.")
    if not call.quirks.table_create_keeps_dashes:
        key = [rewrite_name(name) for name in key]
        for column in columns:
            column.name = rewrite_name(column.name)
    if len({column.name.lower() for column in columns}) < len(columns):
        raise fields.invalid("Column names must differ, and in more than case.")
    return columns, key
