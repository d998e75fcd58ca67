"""Reads the live project from Keboola. Nothing here writes to it."""

import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from kbc_iac.engine.kind import Kind, Kinds
from kbc_iac.keboola.session import Session
from kbc_iac.model.content import CONFIG, ResourceKey
from kbc_iac.model.journal import EntryTypes, area_row_id
from kbc_iac.model.json_values import Json
from kbc_iac.model.live import Live, LiveProject
from kbc_iac.model.progress import step
from kbc_iac.model.pull_notes import NO_NOTES, PullNotes

READERS = 16  # how many requests a kind sends at once
READING = "Reading from Keboola"

_Reply = TypeVar("_Reply")


@dataclass(frozen=True)
class FetchRequest:
    owner: str
    pulled: PullNotes
    entry_types: EntryTypes  # to read the journal with
    # Set before a write, to the keys that it may create. The fetch then double-checks its reads and those keys.
    confirming: Collection[ResourceKey] | None
    # Configurations are read first, and without the fields below.
    declared: Collection[ResourceKey] = ()  # what the files define
    is_import: bool = False  # whether `pull` may import this kind, and so needs every resource in full
    kept_rows: Mapping[str, Json] = field(default_factory=dict)
    _replies: dict[object, Any] = field(default_factory=dict)
    _reading: threading.Lock = field(default_factory=threading.Lock)

    def shared(self, read: Callable[[Session], _Reply], session: Session) -> _Reply:
        """Calls `read` only once, however many kinds ask for it, as both buckets and tables do for the buckets."""
        with self._reading:
            if read not in self._replies:
                self._replies[read] = read(session)
        reply: _Reply = self._replies[read]
        return reply


class ProjectFetcher:
    """Reads the configurations at once, since that needs no files. `finish` then reads the other kinds."""

    def __init__(
        self,
        kinds: Kinds,
        session: Session,
        owner: str,
        pulled: PullNotes = NO_NOTES,
        *,
        confirming: Collection[ResourceKey] | None = None,  # for a caller that is about to write
    ) -> None:
        self._kinds, self._session = kinds, session
        entry_types = {name: kind.journal_entry_type for name, kind in kinds.items()}
        self._request = FetchRequest(owner, pulled, entry_types, confirming)
        with step(READING):
            self._configs = self._fetch(kinds[CONFIG], self._request)  # the journal comes with them

    def finish(self, declared: Collection[ResourceKey] = (), importing: Collection[str] = ()) -> LiveProject:
        """Reads the kinds whose area the files use, an earlier apply has used, or `pull` is `importing`."""
        configs = self._configs
        target = self._session.target
        in_journal = (entry.key for run in configs.journal for entry in run.entries)
        used = self._kinds.keys() & {key.kind for key in (*declared, *in_journal)}
        areas = {None, *importing, *(self._kinds[name].area for name in used)}
        request = replace(self._request, declared=declared, kept_rows=configs.kept_rows)

        def is_needed(kind: Kind) -> bool:
            is_used = kind.area in areas or area_row_id(request.owner, str(kind.area)) in configs.kept_rows
            return is_used and (kind.has_branches or target.is_production)

        def fetch(kind: Kind) -> Live:
            live = self._fetch(kind, replace(request, is_import=kind.area in importing))
            return replace(live, journal=configs.journal)

        others = {name: kind for name, kind in self._kinds.items() if name != CONFIG and is_needed(kind)}
        with step(READING), ThreadPoolExecutor() as pool:
            by_kind = dict(zip(others, pool.map(fetch, others.values()), strict=True))
        return LiveProject(target, configs.journal, {CONFIG: configs, **by_kind})

    def _fetch(self, kind: Kind, request: FetchRequest) -> Live:
        own_keys = request.confirming and [key for key in request.confirming if key.kind == kind.name]
        return kind.fetch(self._session, replace(request, confirming=own_keys))
