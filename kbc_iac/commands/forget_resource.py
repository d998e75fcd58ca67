"""Stops managing resources, and leaves them in Keboola as they are."""

from collections.abc import Iterable
from threading import Event

from kbc_iac.commands.apply_plan import lease_holder
from kbc_iac.commands.project import Project
from kbc_iac.engine.apply.journal_store import JournalStore
from kbc_iac.engine.apply.lease import holding_lease
from kbc_iac.engine.fetch import ProjectFetcher
from kbc_iac.keboola.session import Session
from kbc_iac.kinds import KINDS
from kbc_iac.model.address import Address
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import did_you_mean, fatal


def find_managed(address: str, session: Session, owner: str) -> dict[ResourceKey, Address]:
    """Finds a managed resource and its parts in Keboola by their address. Works even if the file has been deleted."""
    managed = {
        key: live.address_of(key)
        for live in ProjectFetcher(KINDS, session, owner).finish().by_kind.values()
        for key in live.managed()
    }
    matching = {key: known for key, known in managed.items() if address in (known, known.root, str(key))}
    if not matching:
        otherwise = "give the address that it had when it was last applied"
        hint = did_you_mean(address, managed.values(), otherwise)
        raise fatal("not-managed", f"{address} is not managed in this environment", hint)
    return matching


def forget(project: Project, session: Session, keys: Iterable[ResourceKey], lock_timeout: float) -> None:
    """Stops managing resources: takes the lease, and removes their last-applied records from Keboola."""
    stop = Event()
    session.http.stop_waiting_when(stop)
    holder = lease_holder(project.workspace, session)
    with holding_lease(JournalStore(session), holder, lock_timeout, stop) as lease:
        for key in keys:
            lease.check()
            KINDS[key.kind].writer.forget(session, key)
