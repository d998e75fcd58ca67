"""Endpoints for buckets and tables. Tables have no data: they exist for triggers and for checks of inputs."""

import re

from kbc_iac.sandbox.api.routes import BRANCH, Call, route
from kbc_iac.sandbox.api.storage_jobs import start_storage_job
from kbc_iac.sandbox.errors import ApiError, access_denied
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.timestamps_and_ids import timestamp

_BUCKET = f"{BRANCH}/buckets/<bucket_id>"


@route("GET", f"{BRANCH}/buckets")
def list_buckets(call: Call) -> list[Document]:
    return [bucket for bucket in (call.branch.data / "buckets").all() if call.token.sees_bucket(bucket["id"])]


@route("GET", _BUCKET)
def get_bucket(call: Call, bucket_id: str) -> Document:
    node = call.branch.data / "buckets" / bucket_id
    bucket = node.require(f'Bucket "{bucket_id}"', "storage.buckets.notFound")
    if not call.token.sees_bucket(bucket_id):
        raise access_denied()
    return bucket


@route("POST", f"{BRANCH}/buckets", 201)
def create_bucket(call: Call) -> Document:
    call.require_branch_writer()
    if not call.token.can_manage_buckets:
        raise access_denied()
    fields = call.body("storage.buckets.validation")
    name, stage = _read_name(fields), fields.text("stage", "in")
    if stage not in ("in", "out"):
        raise fields.invalid('"stage" must be in or out.')
    bucket_id = f"{stage}.c-{name}"
    node = call.branch.data / "buckets" / bucket_id
    if node.get():
        raise ApiError(400, f'Bucket "{bucket_id}" already exists.', "storage.buckets.alreadyExists")
    created = {
        "id": bucket_id,
        "name": f"c-{name}",
        "displayName": fields.text("displayName") or name,
        "stage": stage,
        "description": fields.text("description"),
        "backend": "snowflake",
        "isReadOnly": False,
        "idBranch": call.branch.id,
        "created": timestamp(),
        "metadata": [],
    }
    node.put(created)
    return created


@route("GET", f"{BRANCH}/tables")
def list_tables(call: Call) -> list[Document]:
    tables = (call.branch.data / "tables").all()
    return [table for table in tables if call.token.sees_bucket(table["bucket"]["id"])]


@route("GET", f"{_BUCKET}/tables")
def list_bucket_tables(call: Call, bucket_id: str) -> list[Document]:
    get_bucket(call, bucket_id)
    return [table for table in list_tables(call) if table["bucket"]["id"] == bucket_id]


@route("GET", f"{BRANCH}/tables/<table_id>")
def get_table(call: Call, table_id: str) -> Document:
    table = (call.branch.data / "tables" / table_id).require(f'Table "{table_id}"', "storage.tables.notFound")
    if not call.token.sees_bucket(table["bucket"]["id"]):
        raise access_denied()
    return table


@route("POST", f"{_BUCKET}/tables-definition", 202)
def create_table(call: Call, bucket_id: str) -> Document:
    call.require_branch_writer()
    parent = get_bucket(call, bucket_id)
    if not call.token.can_manage_buckets and call.token.bucket_permissions[bucket_id] == "read":
        raise access_denied()
    fields = call.body("storage.tables.validation")
    name = _read_name(fields)
    columns = [_read_name(column) for column in fields.objects("columns")]
    primary_key = fields.texts("primaryKeysNames")
    if not columns or not set(primary_key) <= set(columns):
        raise fields.invalid("A table needs columns, and its primary key must be among them.")
    node = call.branch.data / "tables" / f"{bucket_id}.{name}"
    if node.get():
        raise ApiError(400, f'Table "{name}" already exists.', "storage.buckets.tableAlreadyExists")
    created = {
        "id": f"{bucket_id}.{name}",
        "name": name,
        "displayName": name,
        "bucket": parent,
        "columns": columns,
        "primaryKey": primary_key,
        "isTyped": False,
        "isAlias": False,
        "rowsCount": 0,
        "created": timestamp(),
        "metadata": [],
        "columnMetadata": [],
    }
    node.put(created)
    return start_storage_job(call, "tableDefinitionCreate", created)


def _read_name(fields: Fields) -> str:
    name = fields.required("name")
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise fields.invalid(f'The name "{name}" may hold only letters, digits, "_" and "-".')
    return name
