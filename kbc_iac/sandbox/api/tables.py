"""Buckets and tables, enough for triggers and for checking that an input exists. Tables hold no data."""

import re

from kbc_iac.sandbox.api.routes import BRANCH, Call, Routes
from kbc_iac.sandbox.api.storage_jobs import start_job
from kbc_iac.sandbox.errors import ApiError, access_denied
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.timestamps_and_ids import timestamp

routes = Routes()

_BUCKET = f"{BRANCH}/buckets/<bucket_id>"


@routes.add("GET", f"{BRANCH}/buckets")
def buckets(call: Call) -> list[Document]:
    return [each for each in (call.branch.data / "buckets").all() if call.token.sees_bucket(each["id"])]


@routes.add("GET", _BUCKET)
def bucket(call: Call, bucket_id: str) -> Document:
    found = (call.branch.data / "buckets" / bucket_id).require(
        f'Bucket "{bucket_id}"', "storage.buckets.notFound"
    )
    if not call.token.sees_bucket(bucket_id):
        raise access_denied()
    return found


@routes.add("POST", f"{BRANCH}/buckets", 201)
def create_bucket(call: Call) -> Document:
    call.require_branch_writer()
    if not call.token.can_manage_buckets:
        raise access_denied()
    fields = call.body("storage.buckets.validation")
    name, stage = _name(fields), fields.text("stage", "in")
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


@routes.add("GET", f"{BRANCH}/tables")
def tables(call: Call) -> list[Document]:
    return [
        each for each in (call.branch.data / "tables").all() if call.token.sees_bucket(each["bucket"]["id"])
    ]


@routes.add("GET", f"{_BUCKET}/tables")
def tables_of_bucket(call: Call, bucket_id: str) -> list[Document]:
    bucket(call, bucket_id)
    return [each for each in tables(call) if each["bucket"]["id"] == bucket_id]


@routes.add("GET", f"{BRANCH}/tables/<table_id>")
def table(call: Call, table_id: str) -> Document:
    found = (call.branch.data / "tables" / table_id).require(f'Table "{table_id}"', "storage.tables.notFound")
    if not call.token.sees_bucket(found["bucket"]["id"]):
        raise access_denied()
    return found


@routes.add("POST", f"{_BUCKET}/tables-definition", 202)
def create_table(call: Call, bucket_id: str) -> Document:
    call.require_branch_writer()
    parent = bucket(call, bucket_id)
    if not call.token.can_manage_buckets and call.token.bucket_permissions[bucket_id] == "read":
        raise access_denied()
    fields = call.body("storage.tables.validation")
    name = _name(fields)
    columns = [_name(column) for column in fields.objects("columns")]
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
    return start_job(call, "tableDefinitionCreate", created)


def _name(fields: Fields) -> str:
    name = fields.required("name")
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise fields.invalid(f'The name "{name}" may hold only letters, digits, "_" and "-".')
    return name
