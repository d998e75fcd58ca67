"""The JSON that describes a bucket or a table in a reply."""

from collections.abc import Set

from kbc_iac.sandbox.api.routes import Call
from kbc_iac.sandbox.api.storage_entries import bucket_entries, show_column_entries, show_entries
from kbc_iac.sandbox.branch_storage import Storage, TableView
from kbc_iac.sandbox.column_types import basetype_of
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_buckets import Bucket
from kbc_iac.sandbox.stored_tables import Column

BUCKET_INCLUDES = {"metadata", "linkedBuckets"}
TABLE_INCLUDES = {
    "buckets",
    "columns",
    "metadata",
    "columnMetadata",
    "sourceMetadata",
    "sourceColumnMetadata",
}


def bucket_detail(call: Call, bucket: Bucket) -> Document:
    return listed_bucket(call, bucket, BUCKET_INCLUDES) | {"sharingParameters": bucket.audience or []}


def listed_bucket(call: Call, bucket: Bucket, include: Set[str]) -> Document:
    shown = brief_bucket(bucket) | {
        "idBranch": call.branch.id,
        "isReadOnly": bucket.source is not None,
        "isLinkedBucket": bucket.source is not None,
        "hasExternalSchema": False,
    }
    if call.quirks.listing_has_sharing_parameters:
        shown["sharingParameters"] = bucket.audience or []
    if bucket.source:
        storage, source = call.storage.follow(bucket.source)
        shown["sourceBucket"] = brief_bucket(source) | {"project": show_project(storage)}
    if "metadata" in include:
        shown["metadata"] = show_entries(call, bucket_entries(call, bucket))
    if "linkedBuckets" in include:
        shown["linkedBy"] = [
            {"id": link.id, "created": link.created, "project": show_project(storage)}
            for storage, link in map(call.storage.follow, bucket.links)
        ]
    return shown


def brief_bucket(bucket: Bucket) -> Document:
    return {
        "id": bucket.id,
        "name": bucket.name,
        "displayName": bucket.display_name,
        "stage": bucket.stage,
        "description": bucket.description,
        "backend": bucket.backend,
        "color": bucket.color,
        "sharing": bucket.sharing,
        "created": bucket.created,
    }


def show_project(storage: Storage) -> Document:
    return {"id": storage.project.id, "name": storage.project.name}


def table_detail(call: Call, view: TableView) -> Document:
    shown = _show_table(call, view, TABLE_INCLUDES, is_detail=True)
    return shown | {"definition": _show_definition(call, view)}


def listed_table(call: Call, view: TableView, include: Set[str]) -> Document:
    return _show_table(call, view, include, is_detail=False)


def _show_table(call: Call, view: TableView, include: Set[str], *, is_detail: bool) -> Document:
    table, origin, quirks = view.table, view.origin, call.quirks
    has_no_count = view.is_filtered or (origin.rows_count == 0 and quirks.empty_table_count_is_null)
    shown: Document = {
        "id": table.id,
        "name": table.name,
        "displayName": table.display_name,
        "primaryKey": origin.primary_key,
        "isTyped": origin.is_typed,
        "isAlias": table.alias is not None,
        "rowsCount": None if has_no_count else origin.rows_count,
        "created": table.created,
        "lastImportDate": origin.last_import,
    }
    with_types = is_detail or quirks.listing_has_column_types
    if is_detail or quirks.listing_has_description_flag:
        shown["isDescriptionSystemManaged"] = table.is_description_system_managed
    if "buckets" in include:
        shown["bucket"] = listed_bucket(call, view.bucket, set())
    if "columns" in include:
        shown["columns"] = view.column_names
    if "metadata" in include:
        shown["metadata"] = show_entries(call, table.metadata)
    if "columnMetadata" in include:
        shown["columnMetadata"] = show_column_entries(call, view, with_types=with_types)
    if table.alias and view.source:
        shown["sourceTable"] = _show_source(call, view.source, include, with_types=with_types)
        shown["aliasColumnsAutoSync"] = table.alias.columns is None
        if table.alias.filter and (is_detail or quirks.listing_has_alias_filter):
            shown["aliasFilter"] = table.alias.filter
    return shown


def _show_source(call: Call, source: TableView, include: Set[str], *, with_types: bool) -> Document:
    shown = {
        "id": source.table.id,
        "isAlias": source.source is not None,
        "project": show_project(source.storage),
    }
    if "sourceMetadata" in include:
        shown["metadata"] = show_entries(call, source.table.metadata)
    if include & {"columnMetadata", "sourceColumnMetadata"}:
        shown["columnMetadata"] = show_column_entries(call, source, with_types=with_types)
    return shown


def _show_definition(call: Call, view: TableView) -> Document | list[Document]:
    origin = view.origin
    is_described = origin.description or any(column.description for column in view.columns)
    if not (origin.is_typed or is_described) and call.quirks.untyped_definition_is_empty:
        return []
    columns = [_show_column(view, column) for column in sorted(view.columns, key=lambda column: column.name)]
    shown = {"primaryKeysNames": origin.primary_key, "columns": columns, **origin.partitioning}
    return shown | ({"description": origin.description} if origin.description else {})


def _show_column(view: TableView, column: Column) -> Document:
    optional = {"length": column.length, "default": column.default, "description": column.description}
    definition = {name: value for name, value in optional.items() if value}
    if not column.type:
        return {"name": column.name, "definition": definition or []}
    return {
        "name": column.name,
        "definition": {"type": column.type, "nullable": column.nullable, **definition},
        "basetype": basetype_of(view.bucket.backend, column.type, column.length),
    }
