"""Reads a branch's three listings (configurations, trash and metadata), and checks them against each other.

An incomplete listing looks just like a project that lacks something, and acting on it would destroy rows and
state. So anything suspicious is read again with another request. If nothing is suspicious, no request is added.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

from kbc_iac.compare.equality import same
from kbc_iac.engine.fetch import FetchRequest
from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.replies import ComponentReply, ConfigReply
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.fetch.version_history import unchanged_baseline
from kbc_iac.kinds.configuration.live import LiveConfig
from kbc_iac.kinds.configuration.normal_form import OAUTH_POINTERS, fingerprint
from kbc_iac.kinds.configuration.record_fields import FOLDER_KEY, ConfigRecord, config_entries
from kbc_iac.model.component_ids import is_journal_store, journal_store_key
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.journal import Run, kept_rows_in, runs_in
from kbc_iac.model.json_values import Json, JsonObject, serialized
from kbc_iac.model.last_applied_record import MARK_START, NOBODY, OWNER_KEY, RECORD_KEY, parse_stored

_FIRST_LEASE_VERSION = 2  # of the configuration that holds the lease and the journal


def disagreement(what: str) -> KbcIacError:
    hint = "try again later, and tell Keboola's support if it goes on"
    return fatal("replies-disagree", f"Keboola's replies disagree: {what}", hint)


def read_listings(session: Session, request: FetchRequest, pool: Executor) -> "BranchListings":
    """Lists a branch's configurations, trash and metadata. Raises if Keboola leaves the same thing out twice."""
    first = BranchListings(session, request, pool)
    if not (omissions := first.cross_check(request.confirming)):
        return first
    # Something may have been created between two requests, so only an omission that repeats is an error.
    second = BranchListings(session, request, pool)
    if lasting := sorted(omissions & second.cross_check(request.confirming)):
        more = f" (and {len(lasting) - 1:,} more)" if len(lasting) > 1 else ""
        raise disagreement(lasting[0] + more)
    return second


class BranchListings:
    def __init__(self, session: Session, request: FetchRequest, pool: Executor) -> None:
        self._storage = storage = session.storage
        self._branch = session.target.branch_id
        self._journal_key = journal_store_key(self._branch)
        self._owner = request.owner
        self._pulled = request.pulled
        self._entry_types = request.entry_types
        self._pool = pool
        search = pool.submit(storage.metadata_of_all, [OWNER_KEY, RECORD_KEY, FOLDER_KEY])
        trash = pool.submit(storage.components, trashed=True)
        self.components = storage.components()
        self._replies = dict(_by_key(self.components))
        self.metadata = search.result()
        self.trash = dict(_by_key(trash.result()))
        self.runs: tuple[Run, ...] = ()  # of every owner
        self.kept_rows: dict[str, Json] = {}
        # A configuration gets its baseline here only if it is this owner's and still matches its record.
        self.configs: dict[ResourceKey, LiveConfig] = {}
        for key, reply in self._replies.items():
            self._store(key, reply)
        self._omissions: set[str] = set()
        self._already_reread: set[ResourceKey] = set()
        self._is_truncated = False

    def cross_check(self, confirming: Collection[ResourceKey] | None) -> set[str]:
        """Fetches what Keboola's listings left out, and returns a sentence about each omission.

        Before a write, pass the keys to be created as `confirming`. It then checks them too, and rereads more.
        """
        is_thorough = confirming is not None
        self._read_journal(is_thorough)
        journalled = {entry.key for entry in config_entries(self.runs)}
        self._reread(self.metadata.keys() - self._replies.keys())
        self._check_owners(journalled)

        components = {key.component for key in self.configs if self._needs_second_listing(key, is_thorough)}
        if confirming is not None:
            absent = {*confirming, *journalled} - self._replies.keys() - self.trash.keys()
            self._check_trash(absent)
            components |= {key.component for key in absent}
        self._check_components(sorted(components))

        ours = [key for key, live in self.configs.items() if live.owner == self._owner]
        self._reread([key for key in ours if not self.configs[key].baseline])
        self._check_known_versions()
        if self._is_truncated:  # one entry was cut short, so any other may be too
            self._reread([key for key in self.configs if not self._is_as_recorded(key)])
        return self._omissions

    def _read_journal(self, is_thorough: bool) -> None:
        listed = self._replies.get(self._journal_key)
        if listed:  # the journal store always has a row for the lease
            is_suspect = not listed.rows or not all(row.configuration for row in listed.rows)
        else:
            branches = {live.record.branch for live in self.configs.values() if live.record}
            is_suspect = self._journal_key not in self.trash and self._branch in branches
        if is_thorough or is_suspect:
            self._reread([self._journal_key])
        # A journal in the trash counts too, since apply restores it.
        if journal_store := self._replies.get(self._journal_key) or self.trash.get(self._journal_key):
            store = journal_store.config(self._journal_key)
            self.runs = runs_in(store, self._entry_types)
            self.kept_rows = kept_rows_in(store)

    def _check_owners(self, journalled: Collection[ResourceKey]) -> None:
        """Rereads owner metadata that Keboola's search may have missed, so no managed configuration looks unmanaged."""
        journal_store = self._replies.get(self._journal_key)
        # An apply that only adopts leaves no marked version and no run, so the lease is the only sign of it.
        suspect_all = (
            journal_store is not None
            and journal_store.version > _FIRST_LEASE_VERSION
            and not (self.runs or self.kept_rows)
            and not any(OWNER_KEY in values for values in self.metadata.values())
        )

        def is_suspect(key: ResourceKey) -> bool:
            named = {OWNER_KEY, RECORD_KEY} & self.metadata.get(key, {}).keys()
            if named:
                return len(named) == 1
            is_marked = self.configs[key].version.note.startswith(MARK_START)
            return suspect_all or key in journalled or is_marked

        suspects = list(filter(is_suspect, self.configs))
        for key, values in zip(suspects, self._pool.map(self._read_metadata, suspects), strict=True):
            if ({OWNER_KEY, RECORD_KEY} & values.keys()) - self.metadata.get(key, {}).keys():
                self._omissions.add(f"{key} is managed, but the metadata search does not say so")
                self.metadata[key] = values
                self._store(key, self._replies[key])

    def _read_metadata(self, key: ResourceKey) -> dict[str, str]:
        try:
            return {name: entry.value for name, entry in self._storage.metadata(key).items()}
        except ApiError as failure:
            if not failure.is_not_found:
                raise
            return {}

    def _check_trash(self, absent: Collection[ResourceKey]) -> None:
        components = sorted({key.component for key in absent})
        for key, reply in self._relist(components, trashed=True).items():
            if key in absent:
                self._omissions.add(f"{key} is in the trash, but the list of the trash leaves it out")
                self.trash[key] = reply

    def _needs_second_listing(self, key: ResourceKey, is_thorough: bool) -> bool:
        """Says whether to list a configuration again through its component, to confirm its content or row order."""
        is_needed = is_thorough or not self._replies[key].has_certain_row_order
        return is_needed and not self._is_as_recorded(key)

    def _check_components(self, components: Collection[str]) -> None:
        second = self._relist(components, trashed=False)
        disputed = []
        for key in {*second, *(key for key in self.configs if key.component in components)}:
            listed, again = self._replies.get(key), second.get(key)
            if key in self._already_reread or is_journal_store(key) or (listed and self._is_as_recorded(key)):
                continue
            if listed and again and _have_same_content(listed.config(key), again.config(key)):
                self._store(key, again)
            else:
                disputed.append(key)
        self._reread(disputed)

    def _check_known_versions(self) -> None:
        """Raises if Keboola returns less for a configuration than it returns for that configuration's latest version.

        A changed fingerprint proves nothing: disabling makes no version, and a record has what we meant to write.
        """
        suspects = list(filter(self._differs_at_known_version, self.configs))
        self._reread(suspects)
        suspects = list(filter(self._differs_at_known_version, suspects))
        numbers = [self.configs[key].version.number for key in suspects]
        versions = self._pool.map(self._storage.version, suspects, numbers)
        for key, reply in zip(suspects, versions, strict=True):
            if reply and _lacks_content_of(self.configs[key].content, reply.config(key)):
                problem = f"{key} is at version {reply.version}, but holds less than that version does"
                raise disagreement(problem)

    def _differs_at_known_version(self, key: ResourceKey) -> bool:
        """Says whether a configuration has the same version as at the last apply or pull, but other content."""
        live = self.configs[key]
        if live.owner == self._owner and self._is_at_recorded_version(live):
            return live.baseline is None
        note = self._pulled.get(key)
        if note is None or note.version != live.version.number:
            return False
        return note.fingerprint != fingerprint(live.content, OAUTH_POINTERS)

    def _is_at_recorded_version(self, live: LiveConfig) -> bool:
        record = live.record
        return record is not None and (record.branch, record.version) == (self._branch, live.version.number)

    def _is_as_recorded(self, key: ResourceKey) -> bool:
        """Says whether a configuration has the same version and content as when it was last applied."""
        live = self.configs[key]
        return self._is_at_recorded_version(live) and bool(live.baseline or unchanged_baseline(live))

    def _relist(self, components: Collection[str], *, trashed: bool) -> dict[ResourceKey, ConfigReply]:
        listings = self._pool.map(partial(self._storage.configs_of, trashed=trashed), components)
        return {
            ResourceKey(component, reply.id): reply
            for component, listing in zip(components, listings, strict=True)
            for reply in listing
        }

    def _reread(self, keys: Iterable[ResourceKey]) -> None:
        """Fetches configurations one by one, each at most once, and compares them with what Keboola had listed."""
        unread = sorted(set(keys) - self._already_reread)
        self._already_reread.update(unread)
        for key, reply in zip(unread, self._pool.map(self._storage.config, unread), strict=True):
            if reply is None:  # deleted a moment ago
                continue
            listed = self._replies.get(key)
            if listed is None:
                self._omissions.add(f"{key} exists, but the list of configurations leaves it out")
            elif listed.version == reply.version:
                self._compare_replies(listed.config(key), reply.config(key))
            self._store(key, reply)

    def _compare_replies(self, listed: Config, alone: Config) -> None:
        if _have_same_content(listed, alone):
            return
        if len(alone.text) <= len(listed.text):
            raise disagreement(f"{listed.key} holds less when it is read alone than when it is listed")
        self._is_truncated = True

    def _store(self, key: ResourceKey, reply: ConfigReply) -> None:
        self._replies[key] = reply
        if not is_journal_store(key):
            live = _live_config(key, reply, self.metadata.get(key, {}))
            is_ours = live.owner == self._owner
            self.configs[key] = replace(live, baseline=unchanged_baseline(live)) if is_ours else live


def _have_same_content(left: Config, right: Config) -> bool:
    """Says whether two configurations are equal, apart from the folder and row order, which some replies omit."""

    def document(config: Config) -> JsonObject:
        return replace(config, folder="", rows=tuple(sorted(config.rows, key=lambda row: row.id))).document()

    return same(document(left), document(right))


def _lacks_content_of(config: Config, whole: Config) -> bool:
    """Says whether a configuration looks cut short next to a complete copy: a row is missing or JSON is shorter."""

    def is_less(body: JsonObject, whole_body: JsonObject) -> bool:
        return not same(body, whole_body) and len(serialized(body)) < len(serialized(whole_body))

    bodies = {row.id: row.configuration for row in config.rows}
    return is_less(config.configuration, whole.configuration) or any(
        row.id not in bodies or is_less(bodies[row.id], row.configuration) for row in whole.rows
    )


def _by_key(components: list[ComponentReply]) -> Iterator[tuple[ResourceKey, ConfigReply]]:
    for component in components:
        yield from ((ResourceKey(component.id, reply.id), reply) for reply in component.configurations)


def _live_config(key: ResourceKey, reply: ConfigReply, metadata: Mapping[str, str]) -> LiveConfig:
    config = reply.config(key, folder=metadata.get(FOLDER_KEY, "").strip())
    owner = metadata.get(OWNER_KEY, NOBODY)
    record = None if owner == NOBODY else parse_stored(ConfigRecord, metadata.get(RECORD_KEY, ""))
    if owner == NOBODY or (record and record.id != key.id):
        return LiveConfig(config, version=reply.version_info())
    return LiveConfig(config, owner, record, version=reply.version_info())
