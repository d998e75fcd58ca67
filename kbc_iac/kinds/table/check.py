"""Finds the tables that Keboola could not create as their files declare them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from kbc_iac.kinds.bucket.check import cannot_create
from kbc_iac.kinds.storage.content import COLUMNS
from kbc_iac.kinds.table.column_types import ColumnType, InvalidTypeError, native_type, spellings
from kbc_iac.kinds.table.content import ALIAS, TableContent
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic, did_you_mean, error, note
from kbc_iac.model.plan import Change
from kbc_iac.model.storage_ids import TABLE, bucket_key, bucket_of, table_key

if TYPE_CHECKING:
    from kbc_iac.keboola.session import Session
    from kbc_iac.kinds.storage.live import Listing


def check_files(desired: Desired[Any]) -> Iterator[Diagnostic]:
    contents = desired.contents()
    for key, table in contents.items():
        if key.kind == TABLE:
            resource, bucket = desired.resources[key], contents.get(bucket_key(table.bucket_id))
            if bucket and not bucket.holds_data:
                yield _read_only(resource, "a link, so its tables belong to the project that shares it")
            yield from _check_chain(resource, contents)


def check_plan(
    desired: Desired[Any], listing: Listing, changes: Sequence[Change[Any]], session: Session
) -> Iterator[Diagnostic]:
    for change in changes:
        if not change.intent.wanted:
            continue
        resource = desired.resources[change.key]
        yield from _check_types(resource, listing.backend_of(bucket_of(change.id)))
        if change.action == "create":
            yield from _check_new(resource, desired, listing, session)
        if change.intent.wanted.alias and change.action in ("create", "update"):
            yield from _check_source(resource, desired, listing)


def _check_chain(resource: Resource[TableContent], contents: dict[Any, Any]) -> Iterator[Diagnostic]:
    table, seen = resource.content, {resource.content.key}
    while table.alias and (source := contents.get(table_key(table.alias["source"]))):
        place = resource.place((*ALIAS, "source"))
        if source.key in seen:
            yield error("invalid-alias", "this alias leads to a loop of aliases", "name a real table", place)
            return
        if table is resource.content and source.alias.keys() - {"source"}:
            message = f"{source.key.id} is an alias with its own columns or filter, and cannot have an alias"
            yield error("invalid-alias", message, "name its source in its place", place)
        seen.add((table := source).key)


def _check_types(resource: Resource[TableContent], backend: str) -> Iterator[Diagnostic]:
    table = resource.content
    for name in table.part_ids:
        try:
            if written := table.column(name, "type") or table.column(name, "basetype"):
                native_type(backend, written)
        except InvalidTypeError as failure:
            portable = "write one of the backend's own types, or a `basetype`, which works on both"
            spelling = ColumnType.parse(written).name
            hint = "correct it" if spelling in spellings(backend) else portable
            yield error("invalid-type", str(failure), hint, resource.place((COLUMNS, name, "type")))


def _check_new(
    resource: Resource[TableContent], desired: Desired[Any], listing: Listing, session: Session
) -> Iterator[Diagnostic]:
    table, place = resource.content, resource.place(("bucket",))
    bucket, declared = (
        listing.buckets.get(table.bucket_id),
        desired.resources.get(bucket_key(table.bucket_id)),
    )
    if not (table.part_ids or table.alias):
        message = f"{table.key.id} does not exist, and its file has no columns to create it with"
        yield error(
            "missing-key", message, "add `columns`, or let its job create it first", resource.place(())
        )
    if bucket and bucket.link:
        yield _read_only(resource, "a link, so its tables belong to the project that shares it")
    elif bucket and bucket.has_external_schema:
        yield _read_only(resource, "external, so its tables are made outside Keboola")
    elif bucket is None and declared and declared.drop:
        yield _read_only(resource, f"dropped by {declared.file}")
    elif bucket is None and declared is None:
        if session.buckets.can_create(table.bucket_id):
            message = f"the bucket {table.bucket_id} does not exist, so apply creates it, as a job would"
            hint = did_you_mean(table.bucket_id, listing.buckets, "to describe or share it, give it a file")
            yield note("new-bucket", message, hint, place)
        else:
            yield cannot_create(table.bucket_id, place)


def _check_source(
    resource: Resource[TableContent], desired: Desired[Any], listing: Listing
) -> Iterator[Diagnostic]:
    alias, place = resource.content.alias, resource.place((*ALIAS, "source"))
    source_id = alias["source"]
    live, declared = listing.tables.get(source_id), desired.resources.get(table_key(source_id))
    declared = None if declared is None or declared.drop else declared
    if not (live or declared):
        bucket = desired.resources.get(bucket_key(bucket_of(source_id)))
        is_in_new_link = (
            bucket and not bucket.content.holds_data and bucket_of(source_id) not in listing.buckets
        )
        if not is_in_new_link:  # whose tables are not known yet
            hint = did_you_mean(source_id, listing.tables, "declare it, or let its job create it first")
            yield error("invalid-alias", f"the source {source_id} does not exist", hint, place)
        return
    if listing.backend_of(bucket_of(source_id)) != listing.backend_of(resource.content.bucket_id):
        yield error(
            "invalid-alias",
            f"the source {source_id} is on another backend",
            "use a bucket on that one",
            place,
        )
    columns = [*(live.columns if live else ()), *(declared.content.part_ids if declared else ())]
    for link in resource.content.links() if columns else ():
        if link.part is not None and link.part not in columns:
            hint = did_you_mean(link.part, columns, "name one of its columns")
            yield error(
                "invalid-alias",
                f'the source {source_id} has no column "{link.part}"',
                hint,
                resource.place(ALIAS),
            )


def _read_only(resource: Resource[TableContent], why: str) -> Diagnostic:
    message = f"the bucket {resource.content.bucket_id} is {why}"
    return error(
        "read-only-bucket", message, "use another bucket, or remove this file", resource.place(("bucket",))
    )
