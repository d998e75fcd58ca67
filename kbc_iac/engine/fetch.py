"""Reads the live project from Keboola, fetching all kinds of resource in parallel. Nothing here writes to it."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from kbc_iac.engine.kind import Kind, Kinds
from kbc_iac.keboola.session import Session
from kbc_iac.model.content import CONFIG, ResourceKey
from kbc_iac.model.journal import EntryTypes
from kbc_iac.model.live import Live, LiveProject
from kbc_iac.model.pull_notes import NO_NOTES, PullNotes


@dataclass(frozen=True)
class FetchRequest:
    owner: str
    pulled: PullNotes
    entry_types: EntryTypes  # to read the journal with
    # Set before a write, to the keys that it may create. The fetch then double-checks its reads and those keys.
    confirming: Collection[ResourceKey] | None


def fetch_project(
    kinds: Kinds,
    session: Session,
    owner: str,
    pulled: PullNotes = NO_NOTES,
    *,
    confirming: Collection[ResourceKey] | None = None,
) -> LiveProject:
    """Reads every resource from Keboola. A caller that is about to write passes `confirming`: see `FetchRequest`."""
    entry_types = {name: kind.journal_entry_type for name, kind in kinds.items()}

    def fetch(kind: Kind) -> Live:
        own_keys = confirming and [key for key in confirming if key.kind == kind.name]
        return kind.fetch(session, FetchRequest(owner, pulled, entry_types, own_keys))

    # The journal is kept in a configuration, so it comes with them and costs no request of its own.
    with ThreadPoolExecutor() as pool:
        others = {name: pool.submit(fetch, kind) for name, kind in kinds.items() if name != CONFIG}
        configs = fetch(kinds[CONFIG])
    by_kind = {name: replace(future.result(), journal=configs.journal) for name, future in others.items()}
    return LiveProject(session.target, configs.journal, {CONFIG: configs, **by_kind})
