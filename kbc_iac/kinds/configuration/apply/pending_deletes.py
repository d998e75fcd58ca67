"""Prevents deleting a configuration twice, which purges it for good. An unanswered DELETE may still arrive later."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from pydantic import AwareDatetime

from kbc_iac.engine.apply.journal_store import JournalStore
from kbc_iac.engine.apply.lease import HeldLease
from kbc_iac.keboola.http import UnansweredWriteError
from kbc_iac.keboola.session import Session
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.journal import parse_row
from kbc_iac.model.json_values import digest
from kbc_iac.model.last_applied_record import Stored

DELETE_ROW = "delete-"
LONGEST_DELAY = timedelta(minutes=10)  # after this long, a request that got no answer is assumed to be lost


class PendingDelete(Stored):
    """A DELETE request that got no answer. It is saved in Keboola so that later runs do not send it again."""

    component: str
    id: str
    expires: AwareDatetime


class PendingDeletes:
    def __init__(self, session: Session, store: JournalStore, lease: HeldLease) -> None:
        self._store = store
        self._lease = lease
        # A branch's trash cannot be purged.
        self._can_purge = session.target.is_production and session.token.can_purge_trash is not False
        rows = (row for row in lease.rows_at_start.rows if row.id.startswith(DELETE_ROW))
        self._earlier = {row.id: pending for row in rows if (pending := parse_row(PendingDelete, row))}

    def prune(self) -> None:
        self._store.prune(row_id for row_id, pending in self._earlier.items() if _has_expired(pending))

    @contextmanager
    def guard(self, key: ResourceKey) -> Iterator[None]:
        """Wraps a DELETE: refuses it if an earlier one is pending, and saves it as pending if it gets no answer.

        A run that is killed saves nothing, but its lease makes the next run wait.
        """
        if not self._can_purge:
            yield
            return
        for earlier in self._earlier.values():
            if ResourceKey(earlier.component, earlier.id) == key and not _has_expired(earlier):
                cause = f"could not delete {key}: an earlier run got no answer to its delete"
                raise _still_pending(cause, earlier)
        try:
            yield
        except UnansweredWriteError as failure:
            expires = datetime.now(UTC) + LONGEST_DELAY
            pending = PendingDelete(component=key.component, id=key.id, expires=expires)
            row_id = f"{DELETE_ROW}{self._lease.number:06d}-{digest(list(key))[:16]}"
            cause = failure.diagnostics[0].message
            try:
                self._store.add(row_id, "Delete with no answer", pending)
            except KbcIacError:
                self._lease.leave_to_expire()
                raise _still_pending(cause, pending, is_saved=False) from None
            raise _still_pending(cause, pending) from None


def _has_expired(pending: PendingDelete) -> bool:
    return pending.expires <= datetime.now(UTC)


def _still_pending(cause: str, pending: PendingDelete, *, is_saved: bool = True) -> KbcIacError:
    risk = "Keboola may still carry that delete out, and a second one would purge the configuration"
    message = f"{cause}; {risk}"
    time = f"{pending.expires:%H:%M:%S %Z}"
    hint = f"try again after {time}"
    if not is_saved:
        message += "; that could not be noted in Keboola"
        message += ", so other runs are held back only until the lease expires"
        hint = f"let nobody run apply or rollback here before {time}"
    return fatal("delete-pending", message, hint)
