"""Finds the bucket or table that a request names, and checks the token's right to read, write or alter it."""

import re
from typing import Literal

from kbc_iac.sandbox.api.routes import BRANCH, Call
from kbc_iac.sandbox.branch_storage import TableView
from kbc_iac.sandbox.errors import ApiError, access_denied
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.stored_buckets import Bucket
from kbc_iac.sandbox.stored_tables import Column

BUCKET = f"{BRANCH}/buckets/<bucket_id>"
TABLE = f"{BRANCH}/tables/<table_id>"
TABLE_VALIDATION = "storage.tables.validation"

Right = Literal["read", "write", "alter"]

_NAME = re.compile(r"[A-Za-z0-9_-]{1,96}")


def require_bucket(call: Call, bucket_id: str, right: Right = "read") -> Bucket:
    bucket = call.storage.bucket(bucket_id)
    if bucket is None:
        raise ApiError(404, f'Bucket "{bucket_id}" not found.', "storage.buckets.notFound")
    _require_right(call, bucket, right)
    return bucket


def require_table(call: Call, table_id: str, right: Right = "read") -> TableView:
    view = call.storage.table(table_id)
    if view is None:
        raise ApiError(404, f'Table "{table_id}" not found.', "storage.tables.notFound")
    _require_right(call, view.bucket, right)
    return view


def require_column(view: TableView, name: str) -> Column:
    column = next((column for column in view.columns if column.name == name), None)
    if column is None:
        message = f'Column "{name}" not found in "{view.table.id}".'
        raise ApiError(404, message, "storage.tables.columnNotExists")
    return column


def require_own_data(view: TableView) -> None:
    if view.table.alias:
        raise ApiError(400, f'"{view.table.id}" is an alias.', "storage.tables.aliasImportNotAllowed")


def require_bucket_manager(call: Call) -> None:
    call.require_branch_writer()
    if not call.token.can_manage_buckets:
        raise access_denied()


def require_permission(call: Call, bucket: Bucket, right: Right) -> None:
    """Checks only that the token may change things in the bucket, and not that the bucket can be changed."""
    call.require_branch_writer()
    write_is_enough = right == "write" or call.quirks.write_permission_can_alter
    enough = ("write", "manage") if write_is_enough else ("manage",)
    if not (call.token.can_manage_buckets or call.token.bucket_permissions.get(bucket.id) in enough):
        raise access_denied()


def require_production_bucket(call: Call, bucket: Bucket, code: str) -> None:
    """Refuses the buckets of development branches, which take no part in sharing or in aliases."""
    if not call.branch.is_default or bucket.stamped_branch not in (None, str(call.branch.id)):
        raise ApiError(400, f'Bucket "{bucket.id}" belongs to a development branch.', code)


def read_name(fields: Fields, field: str, default: str = "") -> str:
    name = fields.text(field) or default or fields.required(field)
    if not _NAME.fullmatch(name):
        raise fields.invalid(f'"{field}" may hold only letters, digits, "_" and "-", and at most 96 of them.')
    return name


def read_include(call: Call, known: set[str], default: set[str]) -> set[str]:
    query = call.query("validation.failed")
    if not query.words("include") <= known:
        raise query.invalid(f'"include" accepts only {", ".join(sorted(known))}.')
    return query.words("include") if "include" in query else default


def _require_right(call: Call, bucket: Bucket, right: Right) -> None:
    if not call.token.sees_bucket(bucket.id):
        raise access_denied()
    if right != "read":
        require_permission(call, bucket, right)
        if bucket.source:
            raise access_denied(f'Bucket "{bucket.id}" is a link, so it is read-only.')
