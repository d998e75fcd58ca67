"""The lease is a lock that lets one apply run at a time. A run takes it by being first to add the next numbered row."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

from pydantic import AwareDatetime

from kbc_iac.engine.apply.journal_store import JournalStore
from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.journal import parse_row
from kbc_iac.model.last_applied_record import Stored

LEASE_ROW = "lease-"
DURATION = 60.0  # seconds that a lease lasts without being renewed
POLL_INTERVAL = 1.0
# Writing stops this far into the lease, which leaves the rest for slow requests and skewed clocks.
_SAFE_SHARE = 0.75
_RENEWAL_SHARE = 0.2

_log = logging.getLogger(__name__)


class Lease(Stored):
    """A lock on one branch that expires unless it is renewed. Each is stored as a row, and only the newest counts."""

    holder: str
    claim: str  # random, to tell our own row from another run's
    expires: AwareDatetime | None  # None once it is released


class HeldLease:
    def __init__(self, store: JournalStore, number: int, lease: Lease, taken_at: float, rows: Config) -> None:
        self.number = number
        self.rows_at_start = rows
        self._store = store
        self._lease = lease
        self._safe_until = taken_at + DURATION * _SAFE_SHARE
        self._is_left_to_expire = False

    def check(self) -> None:
        """Raises if the lease may have expired. Call it before each write."""
        if time.monotonic() > self._safe_until:
            message = "the lease could not be renewed, so writing stopped"
            raise fatal("lease-lost", message, "run the command again")

    def renew_until(self, done: threading.Event) -> None:
        while not done.wait(DURATION * _RENEWAL_SHARE):
            try:
                started = time.monotonic()
                renewed = self._lease.model_copy(update={"expires": _expiry()})
                self._store.update(_row_id(self.number), renewed)
                is_still_ours = _latest(self._store.read())[0] == self.number
                self.check()
            except KbcIacError:
                is_still_ours = False
            self._safe_until = started + DURATION * _SAFE_SHARE if is_still_ours else 0
            if not is_still_ours:
                return

    def leave_to_expire(self) -> None:
        """Makes `release` do nothing, so that the next run must wait for the lease to expire, as after a crash."""
        self._is_left_to_expire = True

    def release(self) -> None:
        if self._is_left_to_expire:
            return
        try:
            self._store.update(_row_id(self.number), self._lease.model_copy(update={"expires": None}))
        except KbcIacError as failure:
            cause = failure.diagnostics[0].message
            _log.warning("%s; the lease expires by itself within %d s", cause, DURATION)


@contextmanager
def holding_lease(
    store: JournalStore, holder: str, timeout: float, stop: threading.Event
) -> Iterator[HeldLease]:
    held = _acquire(store, holder, timeout, stop)
    done = threading.Event()
    renewer = threading.Thread(target=held.renew_until, args=[done], daemon=True)
    renewer.start()
    try:
        leases = _lease_rows(held.rows_at_start)
        store.prune(row.id for number, row in leases.items() if number < held.number)
        yield held
    finally:
        done.set()
        renewer.join()
        held.release()


def active_lease(store: JournalStore) -> Lease | None:
    return _latest(store.read())[1]


def break_lease(store: JournalStore, lease: Lease) -> None:
    """Forces the lock open by storing a newer, released lease. The old holder stops when it next tries to renew."""
    number, active = _latest(store.read())
    if active is not None and active.claim != lease.claim:
        raise fatal("locked", f"the lease has just passed to {active.holder}", "run unlock again")
    store.add(_row_id(number + 1), "Lease", lease.model_copy(update={"expires": None}))


def _acquire(store: JournalStore, holder: str, timeout: float, stop: threading.Event) -> HeldLease:
    deadline = time.monotonic() + timeout
    claim = uuid.uuid4().hex
    rows: Config | None = store.read() or store.create()
    waiting_for = None
    while True:
        number, active = _latest(rows)
        if active is None:
            started = time.monotonic()
            lease = Lease(holder=holder, claim=claim, expires=_expiry())
            failure = _try_adding(store, number + 1, lease)
            rows = store.read()
            newest, active = _latest(rows)
            if rows and active is not None and active.claim == claim:
                return HeldLease(store, newest, lease, started, rows)
            if newest == number and failure:
                raise failure
        if active is not None:
            if time.monotonic() >= deadline:
                raise _locked(active)
            if waiting_for != active.claim:
                waiting_for = active.claim
                _log.warning("Waiting for the lease, which %s holds.", active.holder)
            if stop.wait(POLL_INTERVAL):
                raise fatal("interrupted", "stopped while waiting for the lease; nothing was changed")
            rows = store.read()


def _try_adding(store: JournalStore, number: int, lease: Lease) -> ApiError | None:
    """Tries to store a new lease. Returns the error if Keboola refuses, for example because another run was first."""
    try:
        store.add(_row_id(number), "Lease", lease)
    except ApiError as failure:
        return failure
    return None


def _locked(lease: Lease) -> KbcIacError:
    return fatal(
        "locked",
        f"another apply is running: {lease.holder} holds the lease until {lease.expires:%H:%M:%S %Z}",
        "wait longer with --lock-timeout; if that run is dead, its lease expires, "
        "or `kbc-iac unlock` with the same --env and --branch frees it",
    )


def _latest(journal: Config | None) -> tuple[int, Lease | None]:
    """Returns the number of the newest lease, and the lease itself unless it has expired or been released."""
    leases = _lease_rows(journal) if journal else {}
    number = max(leases, default=0)
    lease = parse_row(Lease, leases[number]) if leases else None
    is_active = lease and lease.expires and lease.expires > datetime.now(UTC)
    return number, lease if is_active else None


def _lease_rows(journal: Config) -> dict[int, Row]:
    by_number = {}
    for row in journal.rows:
        if row.id.startswith(LEASE_ROW):
            with suppress(ValueError):
                by_number[int(row.id.removeprefix(LEASE_ROW))] = row
    return by_number


def _row_id(number: int) -> str:
    return f"{LEASE_ROW}{number:06d}"


def _expiry() -> datetime:
    return datetime.now(UTC) + timedelta(seconds=DURATION)
