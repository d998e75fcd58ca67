"""Writes vault variables. The vault has no update, so a new value may take a delete and a create."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from kbc_iac.engine.apply.journal_store import JournalStore
from kbc_iac.engine.apply.kind_writer import ApplyContext, Stage, Steps, Writer
from kbc_iac.engine.apply.run_again_messages import changed_meanwhile
from kbc_iac.engine.plan.keep_or_rotate_secrets import secret_entries
from kbc_iac.engine.plan.kind_rules import record_fields
from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.session import Session
from kbc_iac.keboola.vault import ENCRYPTED, Vault, VaultVariable
from kbc_iac.kinds.vault.content import Variable, VaultRecord
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, error
from kbc_iac.model.journal import record_row_id
from kbc_iac.model.json_values import JsonObject, digest
from kbc_iac.model.plan import BOOKKEEPING, Change

_KEY_IS_TAKEN = (400, 409, 422)  # the service does not say which it answers


class VaultWriter(Writer):
    def obstacles(
        self, session: Session, changes: Sequence[Change[Any]], desired: Desired
    ) -> Iterator[Diagnostic]:
        for change in changes:
            if _writes_value(change) and not session.user_token.is_writing_user:
                message = f"cannot {change.action} {change.address}: only a user's token may write the vault"
                resource = desired.resources.get(change.key)
                place = resource.place(()) if resource and resource.file else None
                yield error("cannot-write-vault", message, session.role_hint, place)

    def journal_fields(self, change: Change[Any]) -> JsonObject:
        before, wanted, record = change.intent.before, change.intent.wanted, change.intent.record
        # A plain value that we applied ourselves is no secret yet, even if this change makes it one.
        is_safe = before and (not before.is_unencrypted_secret or (record and record.value == before.value))
        fields = {"before": before.value if is_safe else None}
        if wanted and not wanted.is_unencrypted_secret:
            fields |= {"wanted": wanted.value, "secrets": secret_entries(change.intent.secrets, wanted)}
        return fields

    def steps(self, changes: Sequence[Change[Any]], context: ApplyContext) -> dict[ResourceKey, Steps]:
        return {change.key: {_stage(change): partial(_apply, change, context)} for change in changes}

    def forget(self, session: Session, key: ResourceKey) -> None:
        JournalStore(session).remove(record_row_id(key))


def _stage(change: Change[Any]) -> Stage:
    return Stage.REMOVE if change.action == "delete" else Stage.WRITE


def _writes_value(change: Change[Any]) -> bool:
    return change.action not in BOOKKEEPING and not change.intent.leaves_drift


def _apply(change: Change[Any], context: ApplyContext) -> None:
    before, wanted = change.intent.before, change.intent.wanted
    if _writes_value(change):
        vault = context.session.vault_as_user
        live = vault.find(change.id)
        if (live and live.value) not in (before and before.value, wanted and wanted.value):
            what = f"the vault variable {change.id} was changed outside"
            raise changed_meanwhile(what, is_rollback=bool(context.plan.undoes))
        if wanted and (live is None or live.value != wanted.value):
            _set(context, wanted, live)
        elif live and not wanted:
            vault.delete(live)
    context.put_record_row(change.key, _record(change, context) if wanted else None)


def _set(context: ApplyContext, wanted: Variable, old: VaultVariable | None) -> None:
    vault = context.session.vault_as_user
    flags = (ENCRYPTED,) if wanted.is_secret else ()
    new = VaultVariable(key=wanted.name, value=wanted.value, flags=flags, group=old.group if old else None)
    try:
        vault.create(new)  # where this overwrites, no job can start while the variable is missing
    except ApiError as failure:
        if old is None or failure.status not in _KEY_IS_TAKEN:
            raise
        vault.delete(old)
        _create_or_put_back(context.finishing_session.vault_as_user, new, old)


def _create_or_put_back(vault: Vault, new: VaultVariable, old: VaultVariable) -> None:
    try:
        vault.create(new)
    except ApiError:
        vault.create(old)
        raise


def _record(change: Change[Any], context: ApplyContext) -> VaultRecord | None:
    intent = change.intent
    if intent.undoing:
        earlier: VaultRecord | None = intent.undoing.record
        return earlier
    fields = record_fields(change.address, intent, intent.wanted, context.session.target.branch_id)
    value = intent.wanted.value
    if intent.leaves_drift:
        value = intent.record.value
        fields["secrets"] = intent.record.secrets
    owner, run = context.plan.desired.owner, context.lease.number
    return VaultRecord(**fields, fingerprint=digest(value), owner=owner, run=run, value=value)
