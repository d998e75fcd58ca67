"""Keeps a DELETE from being sent while an earlier run's may still arrive: the second would purge."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from kbc_iac.applying.lease import HeldLease
from kbc_iac.applying.ledger import Ledger
from kbc_iac.keboola.http import UnansweredWriteError
from kbc_iac.keboola.session import Session
from kbc_iac.model.config import ConfigKey
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.records import DELETE_ROW, PendingDelete, ledger_entry
from kbc_iac.model.values import digest

LONGEST_DELAY = timedelta(minutes=10)  # after which we take a request for lost


class PendingDeletes:
    def __init__(
        self, session: Session, ledger: Ledger, lease: HeldLease, before_write: Callable[[], None]
    ) -> None:
        self._before_write = before_write
        self._ledger = ledger
        self._run = lease.number
        self._can_purge = session.target.is_production  # a branch's trash cannot be purged
        rows = (row for row in lease.ledger_at_start.rows if row.id.startswith(DELETE_ROW))
        self._earlier = {row.id: pending for row in rows if (pending := ledger_entry(PendingDelete, row))}

    def prune(self) -> None:
        self._ledger.prune(row_id for row_id, pending in self._earlier.items() if _is_over(pending))

    @contextmanager
    def sending(self, key: ConfigKey) -> Iterator[None]:
        """Noted beforehand, so that the note also outlives a run that is killed or cut off from Keboola."""
        if not self._can_purge:
            yield
            return
        for earlier in self._earlier.values():
            if ConfigKey(earlier.component, earlier.id) == key and not _is_over(earlier):
                raise _still_pending(
                    f"could not delete {key}: an earlier run got no answer to its delete", earlier
                )
        row_id = f"{DELETE_ROW}{self._run:06d}-{digest(list(key))[:16]}"
        pending = PendingDelete(component=key.component, id=key.id, expires=datetime.now(UTC) + LONGEST_DELAY)
        self._before_write()
        self._ledger.add(row_id, "Delete in progress", pending)
        try:
            yield
        except UnansweredWriteError as failure:
            raise _still_pending(failure.diagnostics[0].message, pending) from None
        except Exception:  # it was refused, or never sent
            self._ledger.prune([row_id])
            raise
        self._ledger.prune([row_id])


def _is_over(pending: PendingDelete) -> bool:
    return pending.expires <= datetime.now(UTC)


def _still_pending(cause: str, pending: PendingDelete) -> KbcIacError:
    message = (
        f"{cause}; Keboola may still carry that delete out, and a second one would purge the configuration"
    )
    return KbcIacError(error("delete-pending", message, f"try again after {pending.expires:%H:%M:%S %Z}"))
