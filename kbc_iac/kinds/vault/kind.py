"""Plugs the vault into the engine. Each stage is imported when it is used, so that commands start quickly."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from kbc_iac.engine.kind import Kind
from kbc_iac.kinds.vault.content import Variable, VariableDisplay, VaultEntry
from kbc_iac.model.check_findings import to_diagnostics
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.plan import PlanOptions
from kbc_iac.model.storage_ids import VAULT

if TYPE_CHECKING:
    from kbc_iac.engine.apply.kind_writer import Writer
    from kbc_iac.engine.fetch import FetchRequest
    from kbc_iac.engine.load.file_kind import FileKind
    from kbc_iac.engine.plan.kind_rules import Rules
    from kbc_iac.engine.pull.kind_puller import Puller
    from kbc_iac.engine.rollback import Undo
    from kbc_iac.keboola.session import Session
    from kbc_iac.kinds.vault.fetch import LiveVault


class VaultKind(Kind):
    name = VAULT
    area = "vault"
    content_type = Variable
    journal_entry_type = VaultEntry
    display_type = VariableDisplay

    @property
    def file_kinds(self) -> Sequence[FileKind]:
        from kbc_iac.kinds.vault.load import FILE_KIND

        return [FILE_KIND]

    def fetch(self, session: Session, request: FetchRequest) -> LiveVault:
        from kbc_iac.kinds.vault.fetch import fetch

        return fetch(session, request)

    def validate(self, desired: Desired) -> Iterable[Diagnostic]:
        from kbc_iac.kinds.vault.check import findings

        return to_diagnostics(findings(desired))

    def rules(self, desired: Desired, live: LiveVault, options: PlanOptions) -> Rules[Variable]:
        from kbc_iac.kinds.vault.rules import VaultRules

        return VaultRules(desired.of_kind(VAULT), live, options)

    @cached_property
    def writer(self) -> Writer:
        from kbc_iac.kinds.vault.writer import VaultWriter

        return VaultWriter()

    def undo(self, session: Session, owner: str, live: LiveVault, entries: Sequence[VaultEntry]) -> Undo:
        from kbc_iac.engine.rollback import Undo, earlier_resource

        # A variable that was forgotten since is no longer ours to change.
        forgotten = {key for key, one in live.resources.items() if not (one.baseline or live.unfinished(key))}
        resources = {
            entry.key: earlier_resource(entry, Variable.of(entry.id, entry.before), Resource)
            for entry in entries
            if entry.before is not None and entry.key not in forgotten
        }
        return Undo(resources, live)

    @property
    def puller_type(self) -> type[Puller[Variable]]:
        from kbc_iac.kinds.vault.puller import VaultPuller

        return VaultPuller
