"""Plugs tables into the engine. Each stage is imported when it is used, so that commands start quickly."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kbc_iac.engine.kind import Kind
from kbc_iac.kinds.storage.records import StorageEntry
from kbc_iac.kinds.table.content import TableContent, TableDisplay, TableResource
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.links import Link
from kbc_iac.model.plan import Change, PlanOptions
from kbc_iac.model.storage_ids import TABLE

if TYPE_CHECKING:
    from kbc_iac.engine.apply.kind_writer import Writer
    from kbc_iac.engine.fetch import FetchRequest
    from kbc_iac.engine.load.file_kind import FileKind
    from kbc_iac.engine.move.kind_renamer import Renamer
    from kbc_iac.engine.plan.kind_rules import Rules
    from kbc_iac.engine.pull.kind_puller import Puller
    from kbc_iac.engine.rollback import Undo
    from kbc_iac.keboola.session import Session
    from kbc_iac.kinds.storage.live import LiveStorage

    LiveTables = LiveStorage[TableContent]


class TableKind(Kind):
    name = TABLE
    area = "storage"
    content_type = TableContent
    resource_type = TableResource
    journal_entry_type = StorageEntry
    display_type = TableDisplay

    @property
    def file_kinds(self) -> Sequence[FileKind]:
        from kbc_iac.kinds.table.load import FILE_KIND

        return [FILE_KIND]

    def fetch(self, session: Session, request: FetchRequest) -> LiveTables:
        from kbc_iac.kinds.table.fetch import fetch

        return fetch(session, request)

    def links(
        self,
        content: TableContent,
        contents: Mapping[ResourceKey, Any],
        to_kinds: Collection[str] | None = None,
    ) -> Iterable[Link]:
        return content.links()

    def validate(self, desired: Desired) -> Iterable[Diagnostic]:
        from kbc_iac.kinds.table.check import check_files

        return check_files(desired)

    def check(
        self, desired: Desired, live: LiveTables, changes: Sequence[Change[Any]], session: Session
    ) -> Iterable[Diagnostic]:
        from kbc_iac.kinds.table.check import PlanChecks

        return [*self.validate(desired), *PlanChecks(desired, live.listing, changes, session.buckets).run()]

    def rules(self, desired: Desired, live: LiveTables, options: PlanOptions) -> Rules[TableContent]:
        from kbc_iac.kinds.table.rules import TableRules

        return TableRules(desired.of_kind(TABLE), live, options)

    @cached_property
    def writer(self) -> Writer:
        from kbc_iac.kinds.table.writer import TableWriter

        return TableWriter()

    def undo(self, session: Session, owner: str, live: LiveTables, entries: Sequence[StorageEntry]) -> Undo:
        from kbc_iac.kinds.table.rollback import undo

        return undo(live, entries)

    @property
    def puller_type(self) -> type[Puller[TableContent]]:
        from kbc_iac.kinds.table.puller import TablePuller

        return TablePuller

    @property
    def renamer_type(self) -> type[Renamer]:
        from kbc_iac.kinds.table.renamer import TableRenamer

        return TableRenamer
