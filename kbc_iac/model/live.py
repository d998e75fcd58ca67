"""What one branch of a Keboola project holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.pull_notes import PullNote
from kbc_iac.model.records import JournalEntry, Record, Run, SecretEntry


@dataclass(frozen=True)
class Target:
    """Project ids repeat across stacks, so it takes the host too to name a project."""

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
class Baseline:
    """A configuration as we last left it, and the versions that others have made since."""

    content: Config | None  # None when history cannot tell
    outside: tuple[Version, ...] = ()
    matches_record: bool = False  # live has the record's fingerprint, so no history was read
    # Live as it would be, had a write of ours not landed late, on top of somebody's edit.
    overwritten: Config | None = None
    overwritten_version: int = 0  # the one that holds that edit


@dataclass(frozen=True)
class AsPulled:
    """A configuration as `pull` last found it. It stands in for a baseline until the first apply."""

    note: PullNote
    baseline: Baseline


@dataclass(frozen=True)
class LiveConfig:
    content: Config
    version: Version
    owner: str | None = None
    record: Record | None = None
    baseline: Baseline | None = None  # known only for what is ours
    pulled: AsPulled | None = None  # only where nothing tells what was last applied

    @property
    def base(self) -> Config | None:
        """What the files' edits started from: the configuration as it was last applied, or else as pulled."""
        baseline = self.pulled.baseline if self.pulled else self.baseline
        return baseline.content if baseline else None

    @property
    def outside_versions(self) -> tuple[Version, ...]:
        """Those that others have made since `base`, oldest first."""
        baseline = self.pulled.baseline if self.pulled else self.baseline
        return baseline.outside if baseline else ()

    @property
    def secret_entries(self) -> tuple[SecretEntry, ...]:
        """Which cipher in `base` stands for which secret."""
        source = self.pulled.note if self.pulled else self.record
        return source.secrets if source else ()

    @property
    def overwritten(self) -> Config | None:
        return self.baseline.overwritten if self.baseline else None


@dataclass(frozen=True)
class Component:
    """Its JSON Schemas describe `parameters`, and are not always valid."""

    schema: JsonObject = field(default_factory=dict)
    row_schema: JsonObject = field(default_factory=dict)


@dataclass(frozen=True)
class Surroundings:
    """What lies around the configurations. Each is None where it was not read."""

    triggers: Mapping[ResourceKey, tuple[JsonObject, ...]] | None = None
    notifications: Mapping[ResourceKey, tuple[JsonObject, ...]] | None = field(default=None, repr=False)
    tables: frozenset[str] | None = None
    vault: frozenset[str] | None = None  # its keys
    unread: Mapping[str, str] = field(default_factory=dict)  # a field's name -> why reading it failed


@dataclass(frozen=True)
class Live:
    target: Target
    configs: Mapping[ResourceKey, LiveConfig]
    trash: Mapping[ResourceKey, LiveConfig] = field(default_factory=dict)
    # The Scheduler service's copy of each scheduler configuration, by its id. Only the copy starts jobs.
    registrations: Mapping[str, JsonObject] | None = None  # None when it was not read
    components: Mapping[str, Component] = field(default_factory=dict)
    journal: tuple[Run, ...] = ()  # our own runs, oldest first
    surroundings: Surroundings = field(default_factory=Surroundings)

    def contents(self) -> dict[ResourceKey, Config]:
        return {key: found.content for key, found in self.configs.items()}

    def entries_for(self, key: ResourceKey) -> list[JournalEntry]:
        """Oldest first."""
        return self._entries.get(key, [])

    def unfinished(self, key: ResourceKey) -> list[JournalEntry]:
        """What runs that broke off set out to do to it, since the last one that finished. Oldest first."""
        return self._unfinished.get(key, [])

    def address_of(self, key: ResourceKey) -> str:
        """What one of ours was called when it was last applied."""
        record, entries = self.configs[key].record, self.entries_for(key)
        return record.address if record else entries[-1].address if entries else str(key)

    @cached_property
    def _entries(self) -> dict[ResourceKey, list[JournalEntry]]:
        entries: dict[ResourceKey, list[JournalEntry]] = {}
        for run in self.journal:
            for entry in run.entries:
                entries.setdefault(entry.key, []).append(entry)
        return entries

    @cached_property
    def _unfinished(self) -> dict[ResourceKey, list[JournalEntry]]:
        entries: dict[ResourceKey, list[JournalEntry]] = {}
        for run in self.journal:
            for entry in run.entries:
                entries[entry.key] = [] if run.finished else [*entries.get(entry.key, ()), entry]
        return entries
