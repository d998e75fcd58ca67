"""What lies around the configurations. A service that is missing or refuses fails nothing."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor

from kbc_iac.keboola.session import Session
from kbc_iac.keboola.triggers_and_notifications import TriggerOrSubscription
from kbc_iac.kinds.configuration.live import OtherServices
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import Json, JsonObject
from kbc_iac.model.triggers_and_notifications import sorted_by_id


def start_reading(session: Session, pool: Executor) -> Callable[[], OtherServices]:
    """Four requests at most. Call the result to wait for them."""
    readers: dict[str, Callable[[], Json]] = {"tables": session.table_ids, "vault": session.vault_keys}
    if session.target.is_production:
        readers["triggers"] = lambda: _by_owner(session.triggers.all())
        readers["notifications"] = lambda: _by_owner(session.subscriptions.all())
    futures = {name: pool.submit(reader) for name, reader in readers.items()}

    def collect() -> OtherServices:
        read, unread = {}, {}
        for name, future in futures.items():
            try:
                read[name] = future.result()
            except KbcIacError as failure:
                unread[name] = failure.diagnostics[0].message
        return OtherServices(**read, unread=unread)

    return collect


def _by_owner(attached: Iterable[TriggerOrSubscription]) -> dict[ResourceKey, tuple[JsonObject, ...]]:
    items: dict[ResourceKey, list[JsonObject]] = {}
    for one in attached:
        items.setdefault(one.owner, []).append(one.item)
    return {owner: sorted_by_id(owned) for owner, owned in items.items()}
