"""The plan: frozen data that the terminal, Markdown, JSON and apply all read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, has_errors
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, Pointer
from kbc_iac.model.live import LiveConfig, Target, Version
from kbc_iac.model.records import Action, JournalEntry, Run

BOOKKEEPING: frozenset[Action] = frozenset({"adopt", "record"})


@dataclass(frozen=True)
class Difference:
    """One changed field. In `path`, a list item that has an id goes by it, and any other by its index.

    For `reordered`, the path names a list, and `before` and `after` are the ids that both sides have.
    """

    kind: Literal["added", "removed", "changed", "reordered"]
    path: JsonPath
    before: Json = None
    after: Json = None


@dataclass(frozen=True)
class Comparison:
    """Two sides of a configuration, with secrets and sensitive values masked: all that a reader is shown."""

    diff: tuple[Difference, ...] = ()
    before: JsonObject | None = None  # whole documents, for context
    after: JsonObject | None = None
    # Keboola's ids to our keys, for a flow's conditions.
    phase_keys: Mapping[str, str] = field(default_factory=dict)
    task_keys: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SecretUse:
    name: str
    version: int
    path: JsonPath


@dataclass(frozen=True)
class Intent:
    """What apply needs to carry out a change. It may hold live plaintext, so it is never shown or saved."""

    found: LiveConfig | None  # live or in the trash, as the plan saw it
    wanted: Config | None  # kept ciphers are in place; `${secret.NAME}` stands where one must be written
    protect: bool = False
    ignore: tuple[Pointer, ...] = ()
    secrets: tuple[SecretUse, ...] = ()
    registration: Literal["required", "optional"] | None = None  # with the Scheduler service
    needs: frozenset[ResourceKey] = frozenset()  # other changes, to what `wanted` refers to
    needed: frozenset[ResourceKey] = frozenset()  # other changes, to what `found` refers to
    undoing: JournalEntry | None = None  # in a rollback: what was there before
    leaves_drift: bool = False  # only the address and `protect` in the record change

    @property
    def before(self) -> Config | None:
        return self.found.content if self.found else None

    @property
    def lifts_protect(self) -> bool:
        record = self.found.record if self.found else None
        return record is not None and record.protect and not self.protect


@dataclass(frozen=True)
class ShownChange:
    """A change as a reader sees it: masked, so it may be stored and sent."""

    address: str
    action: Action
    component: str
    id: str
    name: str
    comparison: Comparison
    digest: str
    blocked: str | None = None  # why apply refuses it, and the way out
    affects: tuple[str, ...] = ()  # who uses this shared code or these variables
    file: str | None = None

    @property
    def key(self) -> ResourceKey:
        return ResourceKey(self.component, self.id)

    @property
    def diff(self) -> tuple[Difference, ...]:
        return self.comparison.diff


@dataclass(frozen=True, kw_only=True)
class Change(ShownChange):
    intent: Intent = field(repr=False, compare=False)


@dataclass(frozen=True)
class Drift:
    """A change made outside: last applied against live."""

    address: str
    kind: Literal["changed", "deleted"]
    component: str
    id: str
    name: str
    comparison: Comparison
    versions: tuple[Version, ...] = ()  # oldest first; empty when the change made no version
    file: str | None = None

    @property
    def diff(self) -> tuple[Difference, ...]:
        return self.comparison.diff


@dataclass(frozen=True)
class Unmanaged:
    component: str
    id: str
    name: str
    owner: str | None


@dataclass(frozen=True)
class PlanOptions:
    only: tuple[str, ...] = ()
    overwrite_drift: bool = False
    allow_deletes: int | None = None
    rotate_secrets: tuple[str, ...] = ()
    take_over: tuple[str, ...] = ()


@dataclass(frozen=True)
class ShownPlan:
    """A plan as a reader sees it: masked, so it may be stored and sent."""

    environment: str
    target: Target
    digest: str
    changes: tuple[ShownChange, ...]  # in the order of applying
    drift: tuple[Drift, ...]
    diagnostics: tuple[Diagnostic, ...]
    unmanaged: tuple[Unmanaged, ...]

    @property
    def has_changes(self) -> bool:
        """Whether apply would change more than our own records."""
        return any(change.action not in BOOKKEEPING for change in self.changes)

    @property
    def waiting(self) -> list[Diagnostic]:
        """One for each resource with a trigger that apply cannot make yet."""
        return [found for found in self.diagnostics if found.code == "trigger-waiting"]

    @property
    def differs(self) -> bool:
        """Whether the live project is not what the files say."""
        return bool(self.drift or self.has_changes or self.waiting)

    @property
    def is_conclusive(self) -> bool:
        """Whether all that is managed could be compared."""
        return not has_errors(self.diagnostics) and not any(
            found.severity == "warning" and found.code.endswith("-not-checked") for found in self.diagnostics
        )

    @property
    def can_apply(self) -> bool:
        return not has_errors(self.diagnostics) and not any(change.blocked for change in self.changes)


@dataclass(frozen=True)
class Plan(ShownPlan):
    changes: tuple[Change, ...]
    # What it was made from: apply plans again under its lease, to confirm that nothing moved.
    desired: Desired = field(repr=False, compare=False)
    options: PlanOptions = PlanOptions()
    undoes: tuple[int, ...] = ()  # in a rollback: the numbers of the runs
    journal: tuple[Run, ...] = field(default=(), repr=False, compare=False)
    saved_as: str | None = None  # the checksum of the saved plan that it comes from
