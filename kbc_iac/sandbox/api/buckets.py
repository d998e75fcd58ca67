"""Endpoints that list, create, link, update and delete buckets."""

from kbc_iac.sandbox.api.links import link_to_source, require_right_to_unlink
from kbc_iac.sandbox.api.routes import BRANCH, Call, route
from kbc_iac.sandbox.api.storage_access import (
    BUCKET,
    read_include,
    read_name,
    require_bucket,
    require_bucket_manager,
)
from kbc_iac.sandbox.api.storage_jobs import asks_for_job, job_route
from kbc_iac.sandbox.api.storage_json import BUCKET_INCLUDES, bucket_detail, listed_bucket
from kbc_iac.sandbox.api.storage_names import require_free_bucket_name
from kbc_iac.sandbox.column_types import BACKENDS
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.projects import NO_BUCKET_PREFIX, stack_features
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_buckets import Bucket

_VALIDATION = "storage.buckets.validation"


@route("GET", f"{BRANCH}/buckets")
def list_all(call: Call) -> list[Document]:
    include = read_include(call, BUCKET_INCLUDES, default=set())
    visible = (bucket for bucket in call.storage.buckets() if call.token.sees_bucket(bucket.id))
    return [listed_bucket(call, bucket, include) for bucket in visible]


@route("GET", BUCKET)
def get(call: Call, bucket_id: str) -> Document:
    return bucket_detail(call, require_bucket(call, bucket_id))


def _is_link_job(call: Call) -> bool:
    return "sourceBucketId" in call.body() and asks_for_job(call)


@job_route("POST", f"{BRANCH}/buckets", "bucketLink", 201, when=_is_link_job)
def create(call: Call) -> Document:
    require_bucket_manager(call)
    fields = call.body(_VALIDATION)
    name, stage = read_name(fields, "name"), fields.text("stage", "in")
    backend = fields.text("backend") or call.project.backend
    if stage not in ("in", "out"):
        raise fields.invalid('"stage" must be in or out.')
    if backend not in BACKENDS:
        raise fields.invalid(f'"backend" must be {" or ".join(BACKENDS)}.')
    bucket_id = f"{stage}.{name}" if NO_BUCKET_PREFIX in stack_features(call.root) else f"{stage}.c-{name}"
    bucket = Bucket(
        id=bucket_id,
        display_name=read_name(fields, "displayName", name),
        backend=backend,
        created=call.storage.creation_time(bucket_id),
        description=fields.text("description"),
        color=fields.text("color") or None,
    )
    require_free_bucket_name(call, bucket, is_new=True)
    if "sourceBucketId" in fields:
        link_to_source(call, bucket, fields)
    call.storage.save_bucket(bucket)
    return bucket_detail(call, bucket)


@job_route("PUT", BUCKET, "bucketUpdate", 200, when=asks_for_job)
def update(call: Call, bucket_id: str) -> Document:
    require_bucket_manager(call)
    bucket, fields = require_bucket(call, bucket_id), call.body(_VALIDATION)
    bucket.display_name = read_name(fields, "displayName")
    if "color" in fields.values:  # null clears it
        bucket.color = fields.text("color") or None
    require_free_bucket_name(call, bucket, is_new=False)
    call.storage.save_bucket(bucket)
    return bucket_detail(call, bucket)


@job_route("DELETE", BUCKET, "bucketDrop", 204, when=asks_for_job)
def delete(call: Call, bucket_id: str) -> None:
    require_bucket_manager(call)
    bucket, is_forced = require_bucket(call, bucket_id), call.query().flag("force")
    if bucket.links:
        message = f'Bucket "{bucket_id}" is linked, so it cannot be deleted.'
        raise ApiError(400, message, "storage.buckets.alreadyLinked")
    tables = call.storage.tables(bucket)
    if bucket.source:
        require_right_to_unlink(call, bucket.source)
    elif tables and not is_forced:
        raise ApiError(400, f'Bucket "{bucket_id}" is not empty.', "buckets.deleteNotEmpty")
    aliases = (alias for view in tables for alias in view.dependents())
    drops_aliases = is_forced and call.quirks.forced_bucket_delete_drops_aliases
    if not drops_aliases and any(alias.bucket.id != bucket_id for alias in aliases):
        message = f'A table of "{bucket_id}" has an alias in another bucket.'
        raise ApiError(400, message, "tables.cannotDeletedTableWithAliases")
    call.storage.drop_bucket(bucket)
