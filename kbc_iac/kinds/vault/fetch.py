"""Reads the vault's variables, each with its last-applied record."""

from dataclasses import dataclass, field

from kbc_iac.engine.fetch import FetchRequest
from kbc_iac.keboola.session import Session
from kbc_iac.keboola.vault import ENCRYPTED
from kbc_iac.kinds.vault.content import Variable, VaultEntry, VaultRecord
from kbc_iac.model.journal import KEPT_ROW
from kbc_iac.model.last_applied_record import parse_stored
from kbc_iac.model.live import Baseline, Live, LiveResource
from kbc_iac.model.storage_ids import VAULT, vault_key


@dataclass(frozen=True)
class LiveVault(Live[LiveResource[Variable], VaultEntry]):
    # The variables that no file can declare, each as its key and the id of its branch, or "" if it has none.
    others: list[tuple[str, str]] = field(default_factory=list)


def fetch(session: Session, request: FetchRequest) -> LiveVault:
    rows = (text for row_id, text in request.kept_rows.items() if row_id.startswith(f"{KEPT_ROW}{VAULT}-"))
    records = {record.id: record for text in rows if (record := parse_stored(VaultRecord, text))}
    resources = {}
    others = []
    for listed in session.vault_as_user.all():
        if listed.is_project_wide:
            variable = Variable.of(listed.key, listed.value, is_secret=ENCRYPTED in listed.flags)
            resources[variable.key] = _with_record(variable, records.pop(listed.key, None), request.owner)
        else:
            others.append((listed.key, str(listed.attributes.get("branchId") or "")))
    gone = {
        vault_key(name): _with_record(Variable.of(name, record.value), record, request.owner)
        for name, record in records.items()
        if record.owner == request.owner
    }
    resources = {key: existing.if_as_pulled(request.pulled) for key, existing in resources.items()}
    return LiveVault(session.target, resources, others=others, gone=gone)


def _with_record(variable: Variable, record: VaultRecord | None, owner: str) -> LiveResource[Variable]:
    if record is None:
        return LiveResource(variable)
    baseline = Baseline(Variable.of(record.id, record.value), matches_record=record.value == variable.value)
    return LiveResource(variable, record.owner, record, baseline if record.owner == owner else None)
