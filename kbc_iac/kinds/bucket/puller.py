"""Writes buckets to files."""

from typing import Any

from kbc_iac.engine.pull.decompiled import Decompiled, mark_document
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.engine.pull.safe_unique_names import NewFile, slug
from kbc_iac.kinds.bucket.content import NAME, SHARE, BucketContent, default_name, has_default_name
from kbc_iac.kinds.bucket.rules import SPECIFIC_USERS
from kbc_iac.kinds.storage.puller import FOLDERS, StoragePuller, present
from kbc_iac.model.address import Address
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.storage_ids import BUCKET


class BucketPuller(StoragePuller[BucketContent]):
    def skipped(self) -> dict[ResourceKey, str]:
        reasons = self.skipped_buckets()
        return super().skipped() | {key: reasons[key.id] for key in self.without_file() if key.id in reasons}

    def apply_settings(self, resource: Any, content: BucketContent) -> tuple[BucketContent, list[Diagnostic]]:
        return _without_named_users(content), []

    def to_import(self, key: ResourceKey) -> BucketContent:
        bucket = _without_named_users(super().to_import(key))
        return bucket.with_settings({**bucket.settings, NAME: None}) if has_default_name(bucket) else bucket

    def suggest_file(self, content: BucketContent) -> NewFile:
        return NewFile(BUCKET, slug(default_name(content.key.id)) or BUCKET, FOLDERS, suffix=content.stage)

    def decompile(self, address: Address, index: ResourceIndex) -> Decompiled:
        bucket = index.contents[index.keys[address]]
        has_default_id = bucket.key.id == f"{bucket.stage}.c-{address.key}"
        identity = {"stage": bucket.stage} if has_default_id else {"id": bucket.key.id}
        return {"kind": BUCKET, **identity, **present(mark_document(bucket, (), index))}


def _without_named_users(bucket: BucketContent) -> BucketContent:
    """Leaves out sharing with named users, which a file cannot declare."""
    is_with_users = bucket.settings.get(SHARE) == SPECIFIC_USERS
    return bucket.with_settings({**bucket.settings, SHARE: None}) if is_with_users else bucket
