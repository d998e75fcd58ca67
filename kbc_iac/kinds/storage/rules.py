"""The rules that keep the data of buckets and tables safe, and say what stays and what is lost."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from kbc_iac.engine.plan.decide import CONFLICT
from kbc_iac.engine.plan.decision import Decision
from kbc_iac.kinds.storage.compare_declared import DeclaredOnlyRules
from kbc_iac.kinds.storage.content import AnyStorage
from kbc_iac.model.address import Address
from kbc_iac.model.check_findings import Findings, to_diagnostics, warning_at
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, note
from kbc_iac.model.json_values import digest
from kbc_iac.model.plan import DataLoss
from kbc_iac.model.refusal import Refusal
from kbc_iac.syntax.printable_text import short_list

NEEDS_NEW_TABLE = "needs-new-table"
HOW_TO_DROP_UNMANAGED = "to drop it, first apply it without `drop`, so that it is managed"


class StorageRules(DeclaredOnlyRules[AnyStorage], ABC):
    @abstractmethod
    def why_impossible(self, decision: Decision[Any]) -> Refusal | None:
        """Returns the reason why Keboola cannot make an update in place, if there is one."""

    @abstractmethod
    def data_loss(self, decision: Decision[Any]) -> DataLoss | None: ...

    def findings(self, decision: Decision[Any]) -> Findings:
        """Yields the warnings and notes about a resource that has a file."""
        if self.desired.resources[decision.key].drop and decision.intent.existing and not decision.action:
            message = f"`drop` is ignored: {decision.key.id} is not managed, so a job may have made it"
            yield warning_at("drop-ignored", message, f"remove the file; {HOW_TO_DROP_UNMANAGED}", ("drop",))
        elif self._was_replaced(decision.key):
            message = f"{decision.key.id} was dropped outside, and something else has created it again"
            hint = "check that it has its data; the next apply manages the new one"
            yield warning_at("created-again", message, hint, ())

    def _was_replaced(self, key: ResourceKey) -> bool:
        existing = self.live.resources.get(key)
        listed = self.live.inventory.get(key.id)
        was_ours = listed is not None and listed.owner == self.desired.owner
        return was_ours and existing is not None and existing.record is None and not self.live.unfinished(key)

    def holds_data(self, content: AnyStorage) -> bool:
        return content.holds_data

    def adjust(self, decision: Decision[Any]) -> Decision[Any]:
        refusal = decision.refusal
        is_conflict = refusal is not None and refusal.code == CONFLICT
        if decision.action == "create":
            refusal = self._refuse_new_id(decision)
        elif decision.action == "update" and not (decision.intent.leaves_drift or is_conflict):
            refusal = self.why_impossible(decision) or refusal
        loss = self.data_loss(decision) if decision.action in ("update", "delete") else None
        return replace(decision, refusal=refusal, data_loss=loss)

    def _refuse_new_id(self, decision: Decision[Any]) -> Refusal | None:
        """Refuses to leave the data behind under an old id, since whoever changed the id expects it to move."""
        old = self.live.resources.get(self._leaving.get(decision.address, decision.key))
        if old is None or not old.actual.holds_data:
            return None
        kind = decision.key.kind
        reason = f"Its id would change from {old.actual.key.id}, and Keboola cannot rename or move a {kind}."
        forget = self.command("forget", decision.address)
        start_anew = (
            f"run {forget} to get a new, empty {kind} beside the old one, "
            "and copy the data with a transformation"
        )
        return Refusal(NEEDS_NEW_TABLE, reason, ("put the old id back", start_anew))

    @cached_property
    def _leaving(self) -> dict[Address, ResourceKey]:
        """The managed resources that are no longer in the files, by the address that they had."""
        return {
            self.live.address_of(key): key for key in self.live.managed() if key not in self.desired.resources
        }

    def digest(self, decision: Decision[Any]) -> str:
        """Ties a drop to the table that was reviewed, since a job may create another under the same id."""
        usual = super().digest(decision)
        return digest([usual, self.live.resources[decision.key].created]) if decision.data_loss else usual

    def warnings(self, decisions: Sequence[Decision[Any]]) -> Iterator[Diagnostic]:
        for decision in decisions:
            if (resource := self.desired.resources.get(decision.key)) and resource.file:
                yield from to_diagnostics((resource, finding) for finding in self.findings(decision))
            elif decision.action == "release" and decision.key in self.live.resources:
                stays = f"{decision.key.id} stays, with its data"
                hint = "only `drop: true` destroys data; if you have renamed its file, run `kbc-iac mv`"
                yield note("data-stays", f"{decision.address} will no longer be managed; {stays}", hint)

    def can_be_managed(self, key: ResourceKey) -> bool:
        return False  # jobs make most buckets and tables, and those need no file


def still_linked(what: str, projects: Sequence[int]) -> Refusal:
    reason = f"{what} is still linked by project {short_list(list(map(str, projects)))}."
    return Refusal("still-linked", reason, ("remove the link there first", "undo this change"))
