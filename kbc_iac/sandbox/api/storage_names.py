"""Keeps the ids and display names of buckets and tables unique."""

from kbc_iac.sandbox.api.routes import Call
from kbc_iac.sandbox.errors import ApiError, JobError
from kbc_iac.sandbox.stored_buckets import Bucket
from kbc_iac.sandbox.stored_tables import Table


def require_free_bucket_name(call: Call, bucket: Bucket, *, is_new: bool) -> None:
    for other in call.storage.buckets():
        if other.stage == bucket.stage and (is_new or other.id != bucket.id):
            is_same_id = _folded(call, other.id) == _folded(call, bucket.id)
            if (is_new and is_same_id) or other.display_name == bucket.display_name:
                message = f'The name "{bucket.display_name}" is taken by the bucket "{other.id}".'
                raise ApiError(400, message, "storage.buckets.alreadyExists")


def new_table(call: Call, bucket: Bucket, name: str) -> Table:
    """Returns an empty table that is not saved yet, after checking that its name is free."""
    table_id = f"{bucket.id}.{name}"
    # Each name points to the table that last had it, which saves reading the whole bucket for every new table.
    spelling = call.branch.data / "table-spellings" / _folded(call, table_id)
    last = spelling.get()
    if call.storage.table(table_id) or (last and call.storage.table(last["id"])):
        raise _taken(bucket, name)
    _require_free_display_name(call, bucket, name, table_id)
    spelling.put({"id": table_id})
    return Table(id=table_id, display_name=name, created=call.storage.creation_time(table_id))


def set_display_name(call: Call, bucket: Bucket, table: Table, name: str) -> None:
    _require_free_display_name(call, bucket, name, table.id)
    (call.branch.data / "table-display-names" / bucket.id / name).put({"id": table.id})
    table.display_name = name


def _require_free_display_name(call: Call, bucket: Bucket, name: str, table_id: str) -> None:
    last = (call.branch.data / "table-display-names" / bucket.id / name).get()
    for other_id in {f"{bucket.id}.{name}", last["id"] if last else table_id} - {table_id}:
        other = call.storage.table(other_id)
        if other and other.table.display_name == name:
            raise _taken(bucket, name)


def _folded(call: Call, object_id: str) -> str:
    return object_id if call.quirks.ids_differing_in_case_coexist else object_id.lower()


def _taken(bucket: Bucket, name: str) -> JobError:
    message = f'The table "{name}" already exists in the bucket "{bucket.id}".'
    return JobError(message, "storage.buckets.tableAlreadyExists")
