"""Stops managing configurations, and leaves them in Keboola as they are."""

from collections.abc import Iterable

from kbc_iac.engine.apply.applier import ApplyOptions
from kbc_iac.engine.apply.lease import holding_lease
from kbc_iac.engine.apply.lease_and_journal_store import Ledger
from kbc_iac.keboola.session import Session
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import file_address
from kbc_iac.model.diagnostics import KbcIacError, did_you_mean, error
from kbc_iac.model.live import Live
from kbc_iac.model.records import NOBODY, ownership


def managed_under(address: str, live: Live) -> dict[ResourceKey, str]:
    """The address's configuration and those of its parts. It goes by the records, so the file may be gone."""
    ours = {key: live.address_of(key) for key, found in live.configs.items() if found.baseline}
    chosen = {key: name for key, name in ours.items() if address in (name, file_address(name), str(key))}
    if not chosen:
        hint = did_you_mean(address, ours.values(), "give the address that it had when it was last applied")
        raise KbcIacError(error("not-managed", f"{address} is not managed in this environment", hint))
    return chosen


def forget(session: Session, keys: Iterable[ResourceKey], options: ApplyOptions) -> None:
    session.http.stop_waiting_when(options.stop)
    with holding_lease(Ledger(session), options.holder, options.lock_timeout, options.stop) as lease:
        for key in keys:
            lease.check()
            session.storage.set_metadata(key, ownership(NOBODY, None))
