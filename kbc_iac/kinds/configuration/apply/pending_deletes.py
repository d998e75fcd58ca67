"""Keeps a DELETE from being sent while an earlier run's may still arrive: the second would purge."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from pydantic import AwareDatetime

from kbc_iac.engine.apply.lease import HeldLease
from kbc_iac.engine.apply.lease_and_journal_store import Ledger
from kbc_iac.keboola.http import UnansweredWriteError
from kbc_iac.keboola.session import Session
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.journal import ledger_entry
from kbc_iac.model.json_values import digest
from kbc_iac.model.records import Stored

DELETE_ROW = "delete-"
LONGEST_DELAY = timedelta(minutes=10)  # after which we take a request for lost


class PendingDelete(Stored):
    """A DELETE that got no answer, as a row of the ledger keeps it."""

    component: str
    id: str
    expires: AwareDatetime


class PendingDeletes:
    def __init__(self, session: Session, ledger: Ledger, lease: HeldLease) -> None:
        self._ledger = ledger
        self._lease = lease
        # A branch's trash cannot be purged.
        self._can_purge = session.target.is_production and session.token.can_purge_trash is not False
        rows = (row for row in lease.ledger_at_start.rows if row.id.startswith(DELETE_ROW))
        self._earlier = {row.id: pending for row in rows if (pending := ledger_entry(PendingDelete, row))}

    def prune(self) -> None:
        self._ledger.prune(row_id for row_id, pending in self._earlier.items() if _is_over(pending))

    @contextmanager
    def sending(self, key: ResourceKey) -> Iterator[None]:
        """A run that is killed notes nothing, but its lease holds the next one back."""
        for earlier in self._earlier.values() if self._can_purge else ():
            if ResourceKey(earlier.component, earlier.id) == key and not _is_over(earlier):
                cause = f"could not delete {key}: an earlier run got no answer to its delete"
                raise _still_pending(cause, earlier)
        try:
            yield
        except UnansweredWriteError as failure:
            if not self._can_purge:
                raise
            expires = datetime.now(UTC) + LONGEST_DELAY
            pending = PendingDelete(component=key.component, id=key.id, expires=expires)
            row_id = f"{DELETE_ROW}{self._lease.number:06d}-{digest(list(key))[:16]}"
            cause = failure.diagnostics[0].message
            try:
                self._ledger.add(row_id, "Delete with no answer", pending)
            except KbcIacError:
                self._lease.leave_to_expire()
                raise _still_pending(cause, pending, is_noted=False) from None
            raise _still_pending(cause, pending) from None


def _is_over(pending: PendingDelete) -> bool:
    return pending.expires <= datetime.now(UTC)


def _still_pending(cause: str, pending: PendingDelete, *, is_noted: bool = True) -> KbcIacError:
    message = (
        f"{cause}; Keboola may still carry that delete out, and a second one would purge the configuration"
    )
    time = f"{pending.expires:%H:%M:%S %Z}"
    hint = f"try again after {time}"
    if not is_noted:
        message += (
            "; that could not be noted in Keboola, so other runs are held back only until the lease expires"
        )
        hint = f"let nobody run apply or rollback here before {time}"
    return KbcIacError(error("delete-pending", message, hint))
