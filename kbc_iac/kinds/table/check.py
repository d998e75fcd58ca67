"""Finds the tables that Keboola could not create as their files declare them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kbc_iac.kinds.bucket.check import cannot_create, check_case
from kbc_iac.kinds.storage.content import COLUMNS
from kbc_iac.kinds.table.column_types import ColumnType, InvalidTypeError, native_type, spellings
from kbc_iac.kinds.table.content import ALIAS, TableContent
from kbc_iac.model.check_findings import Finding, Findings, error_at, note_at, to_diagnostics
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, did_you_mean
from kbc_iac.model.plan import Change
from kbc_iac.model.storage_ids import TABLE, bucket_key, bucket_of, table_key

if TYPE_CHECKING:  # `validate` needs no client, and starts faster without one
    from kbc_iac.keboola.buckets import Buckets
    from kbc_iac.keboola.tables import Table
    from kbc_iac.kinds.storage.live import Listing

_SOURCE = (*ALIAS, "source")
_IS_LINK = "a link, so its tables belong to the project that shares it"
_IS_EXTERNAL = "external, and is filled outside Keboola"


def check_files(desired: Desired[Any]) -> Iterator[Diagnostic]:
    contents = desired.contents()
    tables = (desired.resources[key] for key in contents if key.kind == TABLE)
    return to_diagnostics(
        (table, finding) for table in tables for finding in _check_file(table.content, contents)
    )


def _check_file(table: TableContent, contents: Mapping[ResourceKey, Any]) -> Findings:
    if (bucket := contents.get(bucket_key(table.bucket_id))) and not bucket.holds_data:
        yield _read_only(table, _IS_LINK)
    chain = [table]
    while (source := contents.get(table_key(chain[-1].alias.get("source", "")))) and source not in chain:
        chain.append(source)
    if source:
        yield error_at("invalid-alias", "this alias leads to a loop of aliases", "name a real table", _SOURCE)
    elif len(chain) > 1 and chain[1].alias.keys() - {"source"}:
        yield _cannot_have_alias(chain[1].key.id)


@dataclass(frozen=True)
class PlanChecks:
    """The checks that need to know what the project has."""

    desired: Desired[Any]
    listing: Listing
    changes: Sequence[Change[Any]]
    buckets: Buckets
    _new_buckets: set[str] = field(default_factory=set)  # so that each is mentioned once

    def run(self) -> Iterator[Diagnostic]:
        for change in (change for change in self.changes if change.intent.wanted):
            resource = self.desired.resources[change.key]
            findings = [*self._types(resource.content)]
            if change.action == "create":
                findings += self._new_table(resource.content)
            if resource.content.alias and change.action in ("create", "update"):
                findings += self._source(resource.content)
            yield from to_diagnostics((resource, finding) for finding in findings)

    def _types(self, table: TableContent) -> Findings:
        backend = self.listing.backend_of(table.bucket_id)
        for name in table.part_ids:
            try:
                if written := table.column(name, "type") or table.column(name, "basetype"):
                    native_type(backend, written)
            except InvalidTypeError as failure:
                portable = "write one of the backend's own types, or a `basetype`, which works on both"
                hint = "correct it" if ColumnType.parse(written).name in spellings(backend) else portable
                yield error_at("invalid-type", str(failure), hint, (COLUMNS, name, "type"))

    def _new_table(self, table: TableContent) -> Findings:
        if not (table.part_ids or table.alias):
            message = f"{table.key.id} does not exist, and its file has no columns to create it with"
            yield error_at("missing-key", message, "add `columns`, or let its job create it first", ())
        if bucket := self.listing.buckets.get(table.bucket_id):
            neighbours = [other.id for other in self.listing.tables_by_bucket.get(bucket.id, ())]
            yield from check_case(table.key.id, neighbours, ("name",))
            if bucket.link or bucket.has_external_schema:
                yield _read_only(table, _IS_LINK if bucket.link else _IS_EXTERNAL)
        elif declared := self.desired.resources.get(bucket_key(table.bucket_id)):
            if declared.drop:
                yield _read_only(table, f"dropped by {declared.file}")
        elif not self.buckets.can_create(table.bucket_id):
            yield cannot_create(table.bucket_id, ("bucket",))
        elif table.bucket_id not in self._new_buckets:
            self._new_buckets.add(table.bucket_id)
            message = f"the bucket {table.bucket_id} does not exist, so apply creates it, as a job would"
            otherwise = "to describe or share it, give it a file"
            hint = did_you_mean(table.bucket_id, self.listing.buckets, otherwise)
            yield note_at("new-bucket", message, hint, ("bucket",))

    def _source(self, table: TableContent) -> Findings:
        source, listing = table.alias["source"], self.listing
        live = listing.tables.get(source)
        declared = self._declared.get(table_key(source))
        if not (live or declared):
            bucket = self._declared.get(bucket_key(bucket_of(source)))
            is_in_new_link = bucket and not bucket.holds_data and bucket.key.id not in listing.buckets
            if not is_in_new_link:  # whose tables are not known yet
                hint = did_you_mean(source, listing.tables, "declare it, or let its job create it first")
                yield error_at("invalid-alias", f"the source {source} does not exist", hint, _SOURCE)
        elif listing.backend_of(bucket_of(source)) != listing.backend_of(table.bucket_id):
            message = f"the source {source} is on another backend"
            yield error_at("invalid-alias", message, "put the alias in a bucket on that one", _SOURCE)
        elif live and not declared and _is_partial_alias(live):
            yield _cannot_have_alias(source)
        columns = [*(live.columns if live else ()), *(declared.part_ids if declared else ())]
        for link in table.links() if columns else ():
            if link.part is not None and link.part not in columns:
                hint = did_you_mean(link.part, columns, "name one of its columns")
                message = f'the source {source} has no column "{link.part}"'
                yield error_at("invalid-alias", message, hint, ALIAS)

    @cached_property
    def _declared(self) -> dict[ResourceKey, Any]:
        return self.desired.contents()


def _is_partial_alias(table: Table) -> bool:
    """Whether it is an alias that shows only some rows or columns."""
    return bool(table.source_table and (table.alias_filter or not table.alias_columns_auto_sync))


def _cannot_have_alias(source: str) -> Finding:
    message = f"{source} is an alias with its own columns or filter, and cannot have an alias"
    return error_at("invalid-alias", message, "name its source in its place", _SOURCE)


def _read_only(table: TableContent, why: str) -> Finding:
    message = f"the bucket {table.bucket_id} is {why}"
    return error_at("read-only-bucket", message, "use another bucket, or remove this file", ("bucket",))
