"""Reads, writes and shows the metadata entries of buckets, tables and columns."""

import zlib

from kbc_iac.sandbox.api.routes import Call
from kbc_iac.sandbox.branch_storage import TableView
from kbc_iac.sandbox.column_types import basetype_of
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_buckets import Bucket
from kbc_iac.sandbox.stored_tables import Column
from kbc_iac.sandbox.timestamps_and_ids import timestamp

SERVER_PROVIDER = "storage"  # the provider of the entries that Keboola writes itself


def bucket_entries(call: Call, bucket: Bucket) -> list[Document]:
    """Returns the entries that a bucket shows: those of a linked bucket's source come first."""
    return (call.storage.follow(bucket.source)[1].metadata if bucket.source else []) + bucket.metadata


def show_entries(call: Call, entries: list[Document]) -> list[Document]:
    if call.quirks.metadata_id_is_number:
        return [entry | {"id": int(entry["id"])} for entry in entries]
    return entries


def show_column_entries(call: Call, view: TableView, *, with_types: bool = True) -> Document | list[Document]:
    by_column = {column.name: column_entries(view, column, with_types=with_types) for column in view.columns}
    return {name: show_entries(call, entries) for name, entries in by_column.items() if entries} or []


def mirror_description(call: Call, entries: list[Document], description: str) -> None:
    """Copies the description of a table or a column into its metadata. Nothing is ever copied the other way."""
    if description:
        upsert_entries(call, entries, SERVER_PROVIDER, {"KBC.description": description})
    elif entry := _find(entries, SERVER_PROVIDER, "KBC.description"):
        entries.remove(entry)


def column_entries(view: TableView, column: Column, *, with_types: bool = True) -> list[Document]:
    """Returns the entries that state the column's type, then the stored ones. An alias has only stored ones."""
    facts = {}
    if with_types and column.type and view.source is None:
        optional = {"length": column.length, "default": column.default}
        facts = {
            "type": column.type,
            "nullable": "1" if column.nullable else "",
            "basetype": basetype_of(view.bucket.backend, column.type, column.length),
            **{name: value for name, value in optional.items() if value},
        }
    derived = [
        {
            # The id is the same in every reply.
            "id": str(zlib.crc32(f"{view.table.id}.{column.name}.{name}".encode())),
            "key": f"KBC.datatype.{name}",
            "value": value,
            "provider": SERVER_PROVIDER,
            "timestamp": view.table.created,
        }
        for name, value in facts.items()
    ]
    return derived + view.table.column_metadata.get(column.name, [])


def upsert_entries(call: Call, entries: list[Document], provider: str, sent: dict[str, str]) -> None:
    for key, value in sent.items():
        entry = _find(entries, provider, key)
        if entry is None:
            entries.append(entry := {"id": str(call.root.next_id()), "key": key, "provider": provider})
        entry.update(value=value, timestamp=timestamp())


def _find(entries: list[Document], provider: str, key: str) -> Document | None:
    return next((entry for entry in entries if (entry["provider"], entry["key"]) == (provider, key)), None)
