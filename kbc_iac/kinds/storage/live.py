"""Reads production's buckets and tables, each with its last-applied record."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic

from kbc_iac.engine.fetch import READERS, FetchRequest
from kbc_iac.keboola.buckets import Bucket
from kbc_iac.keboola.replies import MetadataEntry
from kbc_iac.keboola.session import Session
from kbc_iac.keboola.storage_objects import AnyObject, StorageObject, StorageObjects, values_of
from kbc_iac.keboola.tables import Table
from kbc_iac.kinds.storage.content import METADATA, AnyStorage, Settings
from kbc_iac.kinds.storage.records import (
    PROVIDER,
    Listed,
    StorageEntry,
    StorageRecord,
    from_metadata,
    inventory_row_id,
    parse_inventory,
)
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.journal import record_row_id
from kbc_iac.model.last_applied_record import Record, parse_stored
from kbc_iac.model.live import Baseline, Live, LiveResource
from kbc_iac.model.storage_ids import BRANCH_KEY, DESCRIPTION_KEY, bucket_of

USER = "user"  # the provider of the metadata that people write


@dataclass(frozen=True)
class Listing:
    """All of production's buckets and tables, by id."""

    buckets: Mapping[str, Bucket]
    tables: Mapping[str, Table]
    default_backend: str

    def backend_of(self, bucket_id: str) -> str:
        bucket = self.buckets.get(bucket_id)
        return (bucket and bucket.backend) or self.default_backend

    def projects_that_link(self, bucket_id: str) -> list[int]:
        bucket = self.buckets.get(bucket_id)
        return sorted(link.project.id for link in bucket.linked_by) if bucket else []

    @cached_property
    def tables_by_bucket(self) -> dict[str, list[Table]]:
        tables: dict[str, list[Table]] = {}
        for table in self.tables.values():
            tables.setdefault(bucket_of(table.id), []).append(table)
        return tables


@dataclass(frozen=True)
class LiveObject(LiveResource[AnyStorage]):
    """A live bucket or table. The rules narrow its `content` to what the file declares."""

    actual: AnyStorage = field(kw_only=True)  # all its settings
    applied: AnyStorage | None = field(default=None, kw_only=True)  # all that we declared, if it is ours
    created: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class LiveStorage(Live[LiveObject[AnyStorage], StorageEntry], Generic[AnyStorage]):
    listing: Listing = field(kw_only=True, repr=False)
    inventory: Mapping[str, Listed] = field(kw_only=True, repr=False)


def read_listing(session: Session) -> Listing:
    with ThreadPoolExecutor(1) as pool:
        buckets = pool.submit(session.buckets.all)
        tables = {table.id: table for table in session.tables.all()}
        backend = session.token.owner.default_backend or "snowflake"
        return Listing({bucket.id: bucket for bucket in buckets.result()}, tables, backend)


def user_metadata(entries: Sequence[MetadataEntry]) -> Settings:
    """Returns the metadata that a file can declare."""
    values = values_of(USER, entries)
    keys = (key for key in values if key not in (DESCRIPTION_KEY, BRANCH_KEY) and not key.startswith("#"))
    return {(METADATA, key): values[key] or None for key in keys}


def read_live(
    session: Session,
    request: FetchRequest,
    client: StorageObjects[AnyObject],
    listed: Iterable[AnyObject],
    content_type: type[AnyStorage],
    settings_of: Callable[[AnyObject], Settings],
    lacks_details: Callable[[AnyObject, StorageRecord | None], bool],
) -> LiveStorage[AnyStorage]:
    """Builds the live buckets, or tables, from the listing. If that lacks details of one that we need, reads it too."""
    replies = {ResourceKey.of_kind(client.noun, reply.id): reply for reply in listed}
    records = {key: _record_of(key, reply, session, request) for key, reply in replies.items()}
    incomplete = [
        key
        for key, record in records.items()
        if (request.is_import or record or key in request.declared) and lacks_details(replies[key], record)
    ]
    with ThreadPoolExecutor(READERS) as pool:
        details = dict(zip(incomplete, pool.map(client.find, (key.id for key in incomplete)), strict=True))
    resources = {
        key: _with_record(content_type.of(key, settings_of(reply)), reply.created, record, request.owner)
        for key, record in records.items()
        if (reply := details.get(key, replies[key]))  # it may have gone since the listing
    }
    resources = {key: existing.if_as_pulled(request.pulled) for key, existing in resources.items()}
    inventory = parse_inventory(request.kept_rows.get(inventory_row_id(client.noun)))
    ours = {
        ResourceKey.of_kind(client.noun, name): item
        for name, item in inventory.items()
        if item.owner == request.owner
    }
    gone = {key: _remains(content_type.of(key, {}), ours[key]) for key in ours if key not in resources}
    listing = request.shared(read_listing, session)
    return LiveStorage(session.target, resources, gone=gone, listing=listing, inventory=inventory)


def _with_record(
    actual: AnyStorage, created: str, record: StorageRecord | None, owner: str
) -> LiveObject[AnyStorage]:
    applied = actual.from_document(actual.key, record.applied) if record and record.owner == owner else None
    baseline = Baseline(applied) if applied else None
    owned_by = record.owner if record else None
    return LiveObject(actual, owned_by, record, baseline, actual=actual, applied=applied, created=created)


def _remains(empty: AnyStorage, listed: Listed) -> LiveObject[AnyStorage]:
    """Stands for a bucket or table that is gone, and whose record went with it."""
    record = Record(address=listed.address, id=empty.key.id, branch="", fingerprint=listed.fingerprint)
    return LiveObject(empty, listed.owner, record, actual=empty)


def is_link(reply: StorageObject) -> bool:
    """Whether this is a linked bucket. It shows its source's metadata, so its record is a row of the journal."""
    return isinstance(reply, Bucket) and reply.link is not None


def _record_of(
    key: ResourceKey, reply: StorageObject, session: Session, request: FetchRequest
) -> StorageRecord | None:
    if is_link(reply):
        record = parse_stored(StorageRecord, request.kept_rows.get(record_row_id(key)))
    else:
        record = from_metadata(values_of(PROVIDER, reply.metadata))
    identity = {"project": session.target.project_id, "id": reply.id, "created": reply.created}
    return record if record and record.has(identity) else None
