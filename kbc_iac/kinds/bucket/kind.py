"""Plugs buckets into the engine. Each stage is imported when it is used, so that commands start quickly."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kbc_iac.engine.kind import Kind
from kbc_iac.kinds.bucket.content import BucketContent, BucketDisplay
from kbc_iac.kinds.storage.records import StorageEntry
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.plan import Change, PlanOptions
from kbc_iac.model.storage_ids import BUCKET

if TYPE_CHECKING:
    from kbc_iac.engine.apply.kind_writer import Writer
    from kbc_iac.engine.fetch import FetchRequest
    from kbc_iac.engine.load.file_kind import FileKind
    from kbc_iac.engine.plan.kind_rules import Rules
    from kbc_iac.engine.pull.kind_puller import Puller
    from kbc_iac.engine.rollback import Undo
    from kbc_iac.keboola.session import Session
    from kbc_iac.kinds.storage.live import LiveStorage

    LiveBuckets = LiveStorage[BucketContent]


class BucketKind(Kind):
    name = BUCKET
    area = "storage"
    content_type = BucketContent
    journal_entry_type = StorageEntry
    display_type = BucketDisplay

    @property
    def file_kinds(self) -> Sequence[FileKind]:
        from kbc_iac.kinds.bucket.load import FILE_KIND

        return [FILE_KIND]

    def fetch(self, session: Session, request: FetchRequest) -> LiveBuckets:
        from kbc_iac.kinds.bucket.fetch import fetch

        return fetch(session, request)

    def check(
        self, desired: Desired, live: LiveBuckets, changes: Sequence[Change[Any]], session: Session
    ) -> Iterable[Diagnostic]:
        from kbc_iac.kinds.bucket.check import PlanChecks

        return PlanChecks(desired, live, changes, session).run()

    def rules(self, desired: Desired, live: LiveBuckets, options: PlanOptions) -> Rules[BucketContent]:
        from kbc_iac.kinds.bucket.rules import BucketRules

        return BucketRules(desired.of_kind(BUCKET), live, options)

    @cached_property
    def writer(self) -> Writer:
        from kbc_iac.kinds.bucket.writer import BucketWriter

        return BucketWriter()

    def undo(self, session: Session, owner: str, live: LiveBuckets, entries: Sequence[StorageEntry]) -> Undo:
        from kbc_iac.engine.rollback import Undo, earlier_resource
        from kbc_iac.kinds.storage.rollback import earlier_content, entries_since

        resources = {
            entry.key: earlier_resource(entry, content, Resource)
            for entry in entries
            if (content := earlier_content(entries_since(entry, live), live, BucketContent))
        }
        return Undo(resources, live)

    @property
    def puller_type(self) -> type[Puller[BucketContent]]:
        from kbc_iac.kinds.bucket.puller import BucketPuller

        return BucketPuller
