"""The planner's rules for vault variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from kbc_iac.engine.plan.decision import Decision
from kbc_iac.engine.plan.keep_or_rotate_secrets import WithCiphers
from kbc_iac.engine.plan.kind_rules import Rules
from kbc_iac.kinds.vault.content import Variable, VaultRecord
from kbc_iac.model.check_findings import to_diagnostics, warning_at
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.journal import JournalEntry
from kbc_iac.model.json_values import JsonObject, Pointer
from kbc_iac.model.live import Baseline, LiveResource
from kbc_iac.model.plan import PlanOptions

if TYPE_CHECKING:  # that module talks to Keboola, and the planner does not
    from kbc_iac.kinds.vault.fetch import LiveVault


class VaultRules(Rules[Variable]):
    live: LiveVault

    def __init__(self, desired: Desired[Resource[Variable]], live: LiveVault, options: PlanOptions) -> None:
        super().__init__(desired, live, options)
        resources = {key: self._hidden(self._caught_up(existing)) for key, existing in live.resources.items()}
        self.live = replace(live, resources=resources)

    def _caught_up(self, existing: LiveResource[Variable]) -> LiveResource[Variable]:
        """If an apply wrote the value and stopped before it stored the record, counts that value as applied."""
        variable, record = existing.content, existing.record
        for entry in self.live.unrecorded(variable.key, record):
            is_ours = existing.baseline or (entry.adds and not record)
            if is_ours and entry.wanted == variable.value != entry.before:
                record = record or self._first_record(entry)
                record = record.model_copy(update={"value": entry.wanted, "secrets": entry.secrets})
                return replace(existing, owner=self.desired.owner, record=record, baseline=Baseline(variable))
        return existing

    def _first_record(self, entry: JournalEntry) -> VaultRecord:
        """Stands in for the record of a variable that an apply has created."""
        names: JsonObject = {"address": entry.address, "id": entry.id, "branch": self.live.target.branch_id}
        return VaultRecord(**names, fingerprint="", owner=self.desired.owner, run=0, value="")

    def _hidden(self, existing: LiveResource[Variable]) -> LiveResource[Variable]:
        """Treats a plain value as a secret if it has replaced one, or is about to become one, so no plan shows it."""
        resource = self.desired.resources.get(existing.content.key)
        base = existing.base
        wanted = resource.content if resource else None
        becomes_secret = wanted is not None and wanted.is_secret
        if not becomes_secret and (base is None or not base.is_secret or wanted == existing.content):
            return existing
        baseline = existing.baseline
        if baseline and base:
            baseline = replace(baseline, content=replace(base, is_secret=True))
        content = replace(existing.content, is_secret=True)
        pulled = existing.pulled and replace(existing.pulled, baseline=Baseline(content))
        return replace(existing, content=content, baseline=baseline, pulled=pulled)

    def with_live_values(
        self, wanted: Variable, existing: LiveResource, applied: Content | None, ignore: Sequence[Pointer]
    ) -> WithCiphers[Variable]:
        if isinstance(applied, Variable) and applied.is_unencrypted_secret:  # a plain value becomes a secret
            return WithCiphers(wanted, wanted)
        return super().with_live_values(wanted, existing, applied, ignore)

    def adjust(self, decision: Decision[Any]) -> Decision[Any]:
        """Encrypts a secret that Keboola holds in plain text, where the plan would otherwise just adopt it."""
        wanted = decision.intent.wanted
        is_kept = wanted and wanted.is_unencrypted_secret and not decision.drift
        return replace(decision, action="update") if is_kept else decision

    def rank(self, key: ResourceKey) -> int:
        return -1  # before configurations

    def warnings(self, decisions: Sequence[Decision[Any]]) -> Iterator[Diagnostic]:
        shadowed = {key for key, branch in self.live.others if branch == self.live.target.branch_id}
        for decision in decisions:
            resource = self.desired.resources.get(decision.key)
            if resource and resource.file and decision.key.id in shadowed:
                message = f'the vault has another "{decision.key.id}" for production alone, and jobs may read that one'
                finding = warning_at("vault-shadowed", message, "delete the other one in Keboola", ())
                yield from to_diagnostics([(resource, finding)])

    def can_be_managed(self, key: ResourceKey) -> bool:
        return False  # `drift --unmanaged` lists configurations
