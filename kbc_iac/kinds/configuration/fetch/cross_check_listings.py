"""A branch's three listings (configurations, trash and metadata), checked against each other.

A listing that lacks something looks just like a project that lacks it, and acting on that would destroy
rows and state. So whatever is in doubt is read a second way. Where nothing is, this costs no request.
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
from kbc_iac.kinds.configuration.record import FOLDER_KEY, ConfigRecord, config_entries
from kbc_iac.model.component_ids import is_ledger, ledger_key
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.journal import Run, runs_in
from kbc_iac.model.json_values import JsonObject, serialized
from kbc_iac.model.records import MARK_START, NOBODY, OWNER_KEY, RECORD_KEY, parse_stored

_FIRST_LEASE_VERSION = 2  # of the configuration that holds the lease and the journal


def disagreement(what: str) -> KbcIacError:
    hint = "try again later, and tell Keboola's support if it goes on"
    return KbcIacError(error("replies-disagree", f"Keboola's replies disagree: {what}", hint))


def read_listings(session: Session, request: FetchRequest, pool: Executor) -> "Listings":
    """With `confirming`, all that no record vouches for is read twice, and so is the absence of those keys."""
    first = Listings(session, request, pool)
    if not (gaps := first.cross_check(request.confirming)):
        return first
    # Something may have been created between two requests. Only a gap that stays is a fault.
    second = Listings(session, request, pool)
    if lasting := sorted(gaps & second.cross_check(request.confirming)):
        more = f" (and {len(lasting) - 1:,} more)" if len(lasting) > 1 else ""
        raise disagreement(lasting[0] + more)
    return second


class Listings:
    def __init__(self, session: Session, request: FetchRequest, pool: Executor) -> None:
        self._storage = storage = session.storage
        self._branch = session.target.branch_id
        self._ledger = ledger_key(self._branch)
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
        # Those of `owner` that still match their record have their baseline.
        self.configs: dict[ResourceKey, LiveConfig] = {}
        for key, reply in self._replies.items():
            self._take(key, reply)
        self._gaps: set[str] = set()
        self._read_alone: set[ResourceKey] = set()
        self._lacks_content = False

    def cross_check(self, confirming: Collection[ResourceKey] | None) -> set[str]:
        """Fills in what a second source shows to be missing. Returns what a listing left out altogether."""
        is_thorough = confirming is not None
        self._read_journal(is_thorough)
        journalled = {entry.key for entry in config_entries(self.runs)}
        self._read_each(self.metadata.keys() - self._replies.keys())
        self._check_owners(journalled)

        components = {key.component for key in self.configs if self._needs_second_listing(key, is_thorough)}
        if confirming is not None:
            absent = {*confirming, *journalled} - self._replies.keys() - self.trash.keys()
            self._check_trash(absent)
            components |= {key.component for key in absent}
        self._check_components(sorted(components))

        self._read_each(
            [key for key, one in self.configs.items() if one.owner == self._owner and not one.baseline]
        )
        self._check_known_versions()
        if self._lacks_content:  # then the listing cannot be trusted about the others either
            self._read_each([key for key in self.configs if not self._is_as_recorded(key)])
        return self._gaps

    def _read_journal(self, is_thorough: bool) -> None:
        listed = self._replies.get(self._ledger)
        if listed:  # it always has a lease
            is_in_doubt = not listed.rows or not all(row.configuration for row in listed.rows)
        else:
            records = (found.record for found in self.configs.values() if found.record)
            is_in_doubt = self._ledger not in self.trash and any(
                one.branch == self._branch for one in records
            )
        if is_thorough or is_in_doubt:
            self._read_each([self._ledger])
        if ledger := self._replies.get(self._ledger) or self.trash.get(self._ledger):  # apply restores it
            self.runs = runs_in(ledger.config(self._ledger), self._entry_types)

    def _check_owners(self, journalled: Collection[ResourceKey]) -> None:
        """Without its owner and record, a managed configuration would look like anyone's."""
        ledger = self._replies.get(self._ledger)
        # Applies that only adopt leave neither a mark nor a run in the journal.
        are_all_in_doubt = (
            ledger is not None
            and ledger.version > _FIRST_LEASE_VERSION
            and not self.runs
            and not any(OWNER_KEY in values for values in self.metadata.values())
        )

        def is_in_doubt(key: ResourceKey) -> bool:
            named = {OWNER_KEY, RECORD_KEY} & self.metadata.get(key, {}).keys()
            if named:
                return len(named) == 1
            return (
                are_all_in_doubt or key in journalled or self.configs[key].version.note.startswith(MARK_START)
            )

        doubted = list(filter(is_in_doubt, self.configs))
        for key, values in zip(doubted, self._pool.map(self._own_metadata, doubted), strict=True):
            if ({OWNER_KEY, RECORD_KEY} & values.keys()) - self.metadata.get(key, {}).keys():
                self._gaps.add(f"{key} is managed, but the metadata search does not say so")
                self.metadata[key] = values
                self._take(key, self._replies[key])

    def _own_metadata(self, key: ResourceKey) -> dict[str, str]:
        try:
            return {name: entry.value for name, entry in self._storage.metadata(key).items()}
        except ApiError as failure:
            if not failure.is_not_found:
                raise
            return {}

    def _check_trash(self, absent: Collection[ResourceKey]) -> None:
        components = sorted({key.component for key in absent})
        for key, reply in self._list_each(components, trashed=True).items():
            if key in absent:
                self._gaps.add(f"{key} is in the trash, but the list of the trash leaves it out")
                self.trash[key] = reply

    def _needs_second_listing(self, key: ResourceKey, is_thorough: bool) -> bool:
        """A component's own listing always tells the order of rows."""
        is_needed = is_thorough or not self._replies[key].has_certain_row_order
        return is_needed and not self._is_as_recorded(key)

    def _check_components(self, components: Collection[str]) -> None:
        second = self._list_each(components, trashed=False)
        disputed = []
        for key in {*second, *(key for key in self.configs if key.component in components)}:
            listed, again = self._replies.get(key), second.get(key)
            if key in self._read_alone or is_ledger(key) or (listed and self._is_as_recorded(key)):
                continue
            if listed and again and _have_same_content(listed.config(key), again.config(key)):
                self._take(key, again)
            else:
                disputed.append(key)
        self._read_each(disputed)

    def _check_known_versions(self) -> None:
        """A fingerprint that differs proves nothing: the disabled flag can change with no version, and a
        record describes what we meant to write. So it takes the version itself to show that content is missing.
        """
        doubted = list(filter(self._differs_at_known_version, self.configs))
        self._read_each(doubted)
        doubted = list(filter(self._differs_at_known_version, doubted))
        numbers = [self.configs[key].version.number for key in doubted]
        for key, reply in zip(doubted, self._pool.map(self._storage.version, doubted, numbers), strict=True):
            if reply and _lacks_content_of(self.configs[key].content, reply.config(key)):
                raise disagreement(
                    f"{key} is at version {reply.version}, but holds less than that version does"
                )

    def _differs_at_known_version(self, key: ResourceKey) -> bool:
        """Whether it is at the version that was last applied or pulled, but has another fingerprint."""
        found, note = self.configs[key], self._pulled.get(key)
        if found.owner == self._owner and self._is_at_recorded_version(found):
            return found.baseline is None
        return (
            note is not None
            and note.version == found.version.number
            and note.fingerprint != fingerprint(found.content, OAUTH_POINTERS)
        )

    def _is_at_recorded_version(self, found: LiveConfig) -> bool:
        record = found.record
        return record is not None and (record.branch, record.version) == (self._branch, found.version.number)

    def _is_as_recorded(self, key: ResourceKey) -> bool:
        """Every edit makes a version, so with none since the record, its fingerprint vouches for the listing."""
        found = self.configs[key]
        return (
            self._is_at_recorded_version(found) and (found.baseline or unchanged_baseline(found)) is not None
        )

    def _list_each(self, components: Collection[str], *, trashed: bool) -> dict[ResourceKey, ConfigReply]:
        listings = self._pool.map(partial(self._storage.configs_of, trashed=trashed), components)
        return {
            ResourceKey(component, reply.id): reply
            for component, listing in zip(components, listings, strict=True)
            for reply in listing
        }

    def _read_each(self, keys: Iterable[ResourceKey]) -> None:
        unread = sorted(set(keys) - self._read_alone)
        self._read_alone.update(unread)
        for key, reply in zip(unread, self._pool.map(self._storage.config, unread), strict=True):
            if reply is None:  # deleted a moment ago
                continue
            listed = self._replies.get(key)
            if listed is None:
                self._gaps.add(f"{key} exists, but the list of configurations leaves it out")
            elif listed.version == reply.version:
                self._compare(listed.config(key), reply.config(key))
            self._take(key, reply)

    def _compare(self, listed: Config, alone: Config) -> None:
        if _have_same_content(listed, alone):
            return
        if len(alone.text) <= len(listed.text):
            raise disagreement(f"{listed.key} holds less when it is read alone than when it is listed")
        self._lacks_content = True

    def _take(self, key: ResourceKey, reply: ConfigReply) -> None:
        self._replies[key] = reply
        if not is_ledger(key):
            found = _live_config(key, reply, self.metadata.get(key, {}))
            is_ours = found.owner == self._owner
            self.configs[key] = replace(found, baseline=unchanged_baseline(found)) if is_ours else found


def _have_same_content(one: Config, other: Config) -> bool:
    """Apart from the folder and the order of rows, which not every reply tells."""
    first, second = (
        replace(config, folder="", rows=tuple(sorted(config.rows, key=lambda row: row.id))).document()
        for config in (one, other)
    )
    return same(first, second)


def _lacks_content_of(config: Config, whole: Config) -> bool:
    """Whether a row is missing, or a part of any body."""

    def is_less(body: JsonObject, whole_body: JsonObject) -> bool:
        return not same(body, whole_body) and len(serialized(body)) < len(serialized(whole_body))

    bodies = {row.id: row.configuration for row in config.rows}
    return is_less(config.configuration, whole.configuration) or any(
        row.id not in bodies or is_less(bodies[row.id], row.configuration) for row in whole.rows
    )


def _by_key(components: list[ComponentReply]) -> Iterator[tuple[ResourceKey, ConfigReply]]:
    return ((ResourceKey(one.id, reply.id), reply) for one in components for reply in one.configurations)


def _live_config(key: ResourceKey, reply: ConfigReply, metadata: Mapping[str, str]) -> LiveConfig:
    config = reply.config(key, folder=metadata.get(FOLDER_KEY, "").strip())
    owner = metadata.get(OWNER_KEY, NOBODY)
    record = None if owner == NOBODY else parse_stored(ConfigRecord, metadata.get(RECORD_KEY, ""))
    if owner == NOBODY or (record and record.id != key.id):
        return LiveConfig(config, version=reply.version_info())
    return LiveConfig(config, owner, record, version=reply.version_info())
