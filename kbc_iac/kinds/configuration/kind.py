"""Plugs configurations into the engine. Each stage is imported when it is used, so that commands start quickly."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, cast

from kbc_iac.engine.kind import Kind
from kbc_iac.kinds.configuration.display import ConfigDisplay
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.live import ConfigChange, LiveConfigs
from kbc_iac.kinds.configuration.record_fields import ConfigEntry
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.kinds.configuration.storage_links import storage_links
from kbc_iac.model.check_findings import to_diagnostics
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import CONFIG, ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.links import Link
from kbc_iac.model.plan import PlanOptions

if TYPE_CHECKING:
    from kbc_iac.engine.apply.kind_writer import Writer
    from kbc_iac.engine.fetch import FetchRequest
    from kbc_iac.engine.load.file_kind import FileKind
    from kbc_iac.engine.move.kind_renamer import Renamer
    from kbc_iac.engine.plan.kind_rules import Rules
    from kbc_iac.engine.pull.kind_puller import Puller
    from kbc_iac.engine.rollback import Undo
    from kbc_iac.keboola.session import Session


class ConfigurationKind(Kind):
    name = CONFIG
    content_type = Config
    has_branches = True
    resource_type = ConfigResource
    journal_entry_type = ConfigEntry
    display_type = ConfigDisplay

    @property
    def file_kinds(self) -> Sequence[FileKind]:
        from kbc_iac.kinds.configuration.load.file_kinds import FILE_KINDS

        return FILE_KINDS

    def fetch(self, session: Session, request: FetchRequest) -> LiveConfigs:
        from kbc_iac.kinds.configuration.fetch.read_branch import read_branch

        return read_branch(session, request)

    def links(
        self, content: Config, contents: Mapping[ResourceKey, Config], to_kinds: Collection[str] | None = None
    ) -> Iterable[Link]:
        # Finding the links to other kinds takes a walk of every value.
        if to_kinds is not None and set(to_kinds) == {CONFIG}:
            return links(content, contents)
        return chain(links(content, contents), storage_links(content))

    def validate(self, desired: Desired) -> Iterable[Diagnostic]:
        from kbc_iac.kinds.configuration.check import check
        from kbc_iac.kinds.configuration.data_flow import all_data_findings

        return (*check(desired.of_kind(CONFIG)), *to_diagnostics(all_data_findings(desired)))

    def check(
        self, desired: Desired, live: LiveConfigs, changes: Sequence[ConfigChange], session: Session
    ) -> Iterable[Diagnostic]:
        from kbc_iac.kinds.configuration.check_plan import check_plan

        return check_plan(desired.of_kind(CONFIG), live.with_declared(desired), changes, session)

    def with_live_ids(self, desired: Desired, live: LiveConfigs) -> Desired:
        from kbc_iac.kinds.configuration.plan.schedule_copies import with_ids_of_copies

        return with_ids_of_copies(cast(DesiredConfigs, desired), live)

    def rules(self, desired: Desired, live: LiveConfigs, options: PlanOptions) -> Rules[Config]:
        from kbc_iac.kinds.configuration.plan.rules import ConfigRules

        return ConfigRules(desired.of_kind(CONFIG), live.with_declared(desired), options)

    @cached_property
    def writer(self) -> Writer:
        from kbc_iac.kinds.configuration.apply.writer import ConfigWriter

        return ConfigWriter()

    def undo(self, session: Session, owner: str, live: LiveConfigs, entries: Sequence[ConfigEntry]) -> Undo:
        from kbc_iac.kinds.configuration.rollback import undo

        return undo(session, owner, live, entries)

    @property
    def puller_type(self) -> type[Puller[Config]]:
        from kbc_iac.kinds.configuration.pull.puller import ConfigPuller

        return ConfigPuller

    @property
    def renamer_type(self) -> type[Renamer]:
        from kbc_iac.kinds.configuration.renamer import ConfigRenamer

        return ConfigRenamer
