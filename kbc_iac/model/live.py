"""What one branch of a Keboola project holds, and what we last applied there."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Self, cast

from typing_extensions import TypeVar

from kbc_iac.model.address import Address
from kbc_iac.model.content import AnyContent, ResourceKey
from kbc_iac.model.journal import JournalEntry, Run
from kbc_iac.model.json_values import Json
from kbc_iac.model.last_applied_record import Record, SecretEntry
from kbc_iac.model.pull_notes import PullNote, PullNotes, fingerprint_note


@dataclass(frozen=True)
class Target:
    """The Keboola branch that a plan is for. It includes the host, because project ids repeat across stacks."""

    host: str
    project_id: str
    project_name: str
    branch_id: str
    branch_name: str
    is_production: bool = True


@dataclass(frozen=True)
class Version:
    number: int
    by: str = ""  # the token's description
    at: str = ""  # ISO 8601
    note: str = ""


@dataclass(frozen=True)
class Baseline(Generic[AnyContent]):
    """A resource as we last applied it. Drift is the difference between this and the live resource."""

    content: AnyContent | None  # None if it cannot be worked out, as when old versions are gone
    outside: tuple[Version, ...] = ()  # the versions that others have made since, if the kind has versions
    matches_record: bool = False  # whether the live resource still has the fingerprint in its record
    # If a delayed write of ours replaced someone's edit: the live resource with that edit put back.
    overwritten: AnyContent | None = None
    overwritten_version: int = 0  # the version that still has that edit


@dataclass(frozen=True)
class AsPulled(Generic[AnyContent]):
    """A resource as `pull` last saw it. Until the first apply, drift is measured against this."""

    note: PullNote
    baseline: Baseline[AnyContent]


@dataclass(frozen=True)
class LiveResource(Generic[AnyContent]):
    content: AnyContent
    owner: str | None = None
    record: Record | None = None
    baseline: Baseline[AnyContent] | None = None  # set exactly when this directory manages the resource
    pulled: AsPulled[AnyContent] | None = None  # set only when what was last applied is unknown

    @property
    def base(self) -> AnyContent | None:
        """The version that edits in the files started from: the last applied, or else the last pulled."""
        baseline = self.pulled.baseline if self.pulled else self.baseline
        return baseline.content if baseline else None

    @property
    def outside_versions(self) -> tuple[Version, ...]:
        """The versions that were made outside kbc-iac since the last apply or pull, oldest first."""
        baseline = self.pulled.baseline if self.pulled else self.baseline
        return baseline.outside if baseline else ()

    @property
    def secret_entries(self) -> tuple[SecretEntry, ...]:
        """Says which encrypted value belonged to which `${secret.NAME}` at the last apply or pull."""
        source = self.pulled.note if self.pulled else self.record
        return source.secrets if source else ()

    def if_as_pulled(self, notes: PullNotes) -> Self:
        """Notes that edits in the files start from this unmanaged resource, if it is still as `pull` saw it."""
        note = notes.get(self.content.key)
        if note and self.owner is None and note == fingerprint_note(self.content):
            return replace(self, pulled=AsPulled(note, Baseline(self.content)))
        return self

    @property
    def overwritten(self) -> AnyContent | None:
        return self.baseline.overwritten if self.baseline else None


_Resource = TypeVar("_Resource", bound=LiveResource, default=LiveResource, covariant=True)
_Entry = TypeVar("_Entry", bound=JournalEntry, default=JournalEntry, covariant=True)


@dataclass(frozen=True)
class Live(Generic[_Resource, _Entry]):
    """All the live resources of one kind, managed or not."""

    target: Target
    resources: Mapping[ResourceKey, _Resource]
    journal: tuple[Run, ...] = ()  # this owner's runs, oldest first
    # The managed resources whose record has outlived them, as they were last applied.
    gone: Mapping[ResourceKey, _Resource] = field(default_factory=dict, kw_only=True)
    # The text of the journal's rows that are never pruned, by their ids.
    kept_rows: Mapping[str, Json] = field(default_factory=dict, kw_only=True, repr=False)

    def contents(self: "Live[LiveResource[AnyContent]]") -> dict[ResourceKey, AnyContent]:
        return {key: resource.content for key, resource in self.resources.items()}

    def entries_for(self, key: ResourceKey) -> list[_Entry]:
        """Returns every journal entry about a resource, oldest first."""
        return self._entries.get(key, [])

    def unfinished(self, key: ResourceKey) -> list[_Entry]:
        """Returns a resource's journal entries from the runs that failed or were killed since its last finished run."""
        return self._unfinished.get(key, [])

    def unrecorded(self, key: ResourceKey, record: Record | None) -> list[_Entry]:
        """Returns the entries of the changes that were begun since this record was stored, and never completed."""
        return [entry for entry in self.unfinished(key) if entry.record == record]

    def managed(self) -> list[ResourceKey]:
        """Returns the keys of everything that this directory has a record of."""
        return [*(key for key, resource in self.resources.items() if resource.baseline), *self.gone]

    def address_of(self, key: ResourceKey) -> Address:
        """Returns the address that a managed resource had when it was last applied."""
        if record := (self.gone.get(key) or self.resources[key]).record:
            return Address(record.address)
        entries = self.entries_for(key)
        return Address(entries[-1].address if entries else key)

    @cached_property
    def _entries(self) -> dict[ResourceKey, list[_Entry]]:
        entries: dict[ResourceKey, list[_Entry]] = {}
        for _, entry in self._runs_and_entries():
            entries.setdefault(entry.key, []).append(entry)
        return entries

    @cached_property
    def _unfinished(self) -> dict[ResourceKey, list[_Entry]]:
        entries: dict[ResourceKey, list[_Entry]] = {}
        for run, entry in self._runs_and_entries():
            entries[entry.key] = [] if run.finished else [*entries.get(entry.key, ()), entry]
        return entries

    def _runs_and_entries(self) -> Iterator[tuple[Run, _Entry]]:
        return ((run, cast(_Entry, entry)) for run in self.journal for entry in run.entries)


@dataclass(frozen=True)
class LiveProject:
    target: Target
    journal: tuple[Run, ...]
    by_kind: Mapping[str, Any]  # each kind's own `Live`; a kind that was not read is missing
