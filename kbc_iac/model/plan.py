"""The plan: frozen data that the terminal, Markdown, JSON and apply all read."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Generic, Literal, TypeAlias

from typing_extensions import TypeVar

from kbc_iac.model.code_file import CodeFile
from kbc_iac.model.content import AnyContent, ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, Place, has_errors
from kbc_iac.model.impact import Impact
from kbc_iac.model.journal import Action, JournalEntry, Run
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, Pointer
from kbc_iac.model.last_applied_record import Frozen, Record
from kbc_iac.model.live import LiveResource, Target, Version
from kbc_iac.model.refusal import Refusal

BOOKKEEPING: frozenset[Action] = frozenset({"adopt", "record", "release"})  # they write only our metadata


@dataclass(frozen=True)
class Difference:
    """One changed field in a diff. In its path, a list item is named by its id, or by its index if it has none.

    For `reordered`, the path leads to a list, and `before` and `after` are its ids in the old and the new order.
    """

    kind: Literal["added", "removed", "changed", "reordered"]
    path: JsonPath
    before: Json = None
    after: Json = None


@dataclass(frozen=True)
class LinkTarget:
    """What an id in a resource stands for, such as the configuration or the row that a task runs."""

    path: tuple[str, ...]  # where the id is, without list indexes
    id: str
    key: str  # an address, or the key of a part; empty if no file has it
    name: str


CodeFiles: TypeAlias = tuple[tuple[JsonPath, CodeFile], ...]


@dataclass(frozen=True)
class Comparison:
    """A resource before and after, with secrets and sensitive values masked, ready to be shown."""

    diff: tuple[Difference, ...] = ()
    before: JsonObject | None = None  # whole documents, for context
    after: JsonObject | None = None
    item_keys: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # see `Resource.item_keys`
    masked_edits: tuple[JsonPath, ...] = ()  # the scripts and texts in which masking hides a changed line
    link_targets: tuple[LinkTarget, ...] = ()
    # The same diff for people, if an item with no id has moved. Its `reordered` lists such items by their new
    # indexes, so it is not for JSON, which promises ids.
    diff_with_moves: tuple[Difference, ...] = ()

    @property
    def diff_for_people(self) -> tuple[Difference, ...]:
        return self.diff_with_moves or self.diff

    def plus(self, extra: Sequence[Difference]) -> "Comparison":
        with_moves = self.diff_with_moves and (*self.diff_with_moves, *extra)
        return replace(self, diff=(*self.diff, *extra), diff_with_moves=with_moves)


@dataclass(frozen=True)
class DataLoss:
    """The data that a change destroys."""

    what: str  # such as "the column total of out.c-shop.orders"
    rows: int | None  # as Keboola counted them when the plan was made; None if it does not know


@dataclass(frozen=True)
class SecretUse:
    name: str
    version: int
    path: JsonPath


@dataclass(frozen=True)
class Intent(Generic[AnyContent]):
    """What apply needs to carry out a change. It may hold live plaintext, so it is never shown or saved."""

    existing: LiveResource[AnyContent] | None  # as the plan saw it
    wanted: AnyContent | None  # has the ciphers to keep, and `${secret.NAME}` where a secret must be written
    protect: bool = False
    ignore: tuple[Pointer, ...] = ()
    secrets: tuple[SecretUse, ...] = ()
    new_targets: Set[ResourceKey] = frozenset()  # other changed resources that `wanted` links to
    old_targets: Set[ResourceKey] = frozenset()  # other changed resources that `existing` links to
    undoing: JournalEntry | None = None  # in a rollback: what was there before
    leaves_drift: bool = False  # only the address and `protect` in the record change
    replaces: LiveResource[AnyContent] | None = None  # in a `migrate`: the resource whose place it takes

    @property
    def before(self) -> AnyContent | None:
        return self.existing.content if self.existing else None

    @property
    def record(self) -> Record | None:
        return self.existing.record if self.existing else None

    @property
    def lifts_protect(self) -> bool:
        return self.record is not None and self.record.protect and not self.protect


AnyIntent = TypeVar("AnyIntent", bound=Intent, default=Intent, covariant=True)


@dataclass(frozen=True, kw_only=True)
class ResourceDiff:
    """One resource and its diff, with secrets masked. The base class of planned changes and of drift."""

    address: str
    component: str
    id: str
    name: str
    comparison: Comparison
    file: str | None = None
    code_files: CodeFiles = ()  # of the code in the diff: its new lines in a change, and its old ones in drift
    # Set if a module makes the resource: the line of the first value that differs, and the instance.
    in_module: Place | None = None

    @property
    def key(self) -> ResourceKey:
        return ResourceKey(self.component, self.id)

    @property
    def place(self) -> Place | None:
        return self.in_module or (Place(self.file) if self.file else None)

    @property
    def diff(self) -> tuple[Difference, ...]:
        return self.comparison.diff


@dataclass(frozen=True, kw_only=True)
class ShownChange(ResourceDiff):
    """A planned change with its secrets masked, so that it is safe to print, store and send."""

    action: Action
    digest: str
    refusals: tuple[Refusal, ...] = ()
    affects: tuple[str, ...] = ()  # the addresses of resources that behave differently after it
    data_loss: DataLoss | None = None
    replaces: ResourceKey | None = None  # in a `migrate`

    @property
    def blocked(self) -> str | None:
        """A message that says why apply refuses this change and what to do about it, or None if it is not blocked."""
        return " ".join(map(str, self.refusals)) or None


@dataclass(frozen=True, kw_only=True)
class Change(ShownChange, Generic[AnyIntent]):
    intent: AnyIntent = field(repr=False, compare=False)


class SavedChange(Frozen):
    """What a saved plan keeps of a change."""

    address: str
    action: Action
    component: str
    id: str
    digest: str
    code_files: CodeFiles = ()  # so that apply can name them without reading any file

    @property
    def key(self) -> ResourceKey:
        return ResourceKey(self.component, self.id)


ReviewedChange = ShownChange | SavedChange


@dataclass(frozen=True, kw_only=True)
class Drift(ResourceDiff):
    """A change made outside kbc-iac: the difference between what was last applied and what is live."""

    kind: Literal["changed", "deleted"]
    versions: tuple[Version, ...] = ()  # oldest first; empty when the change made no version
    can_be_overwritten: bool = True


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
    strict: bool | None = None  # None leaves it to the settings
    # A drift check compares what is live with Storage, and does not ask what the changes would break.
    is_drift_check: bool = False


DRIFT_CHECK = PlanOptions(strict=False, is_drift_check=True)


@dataclass(frozen=True)
class ShownPlan:
    """A plan with its secrets masked, so that it is safe to print, store and send."""

    environment: str
    target: Target
    digest: str
    changes: tuple[ShownChange, ...]  # in the order of applying
    drift: tuple[Drift, ...]
    diagnostics: tuple[Diagnostic, ...]
    unmanaged: tuple[Unmanaged, ...]
    waiting: list[Diagnostic]  # the diagnostics about changes that apply cannot make yet
    overwrites_drift: bool
    has_unread_parts: bool  # whether something that is managed could not be read from Keboola
    impact: tuple[Impact, ...] = field(default=(), kw_only=True)

    @property
    def has_changes(self) -> bool:
        """Whether apply would change any resource, and not just kbc-iac's own records of them."""
        return any(change.action not in BOOKKEEPING for change in self.changes)

    @property
    def differs(self) -> bool:
        """Whether the live project is not what the files say."""
        return bool(self.drift or self.has_changes or self.waiting)

    @property
    def is_conclusive(self) -> bool:
        """Whether the plan is complete: it has no errors, and every managed resource could be read from Keboola."""
        return not has_errors(self.diagnostics) and not self.has_unread_parts

    @property
    def can_apply(self) -> bool:
        return not has_errors(self.diagnostics) and not any(change.refusals for change in self.changes)


@dataclass(frozen=True)
class Plan(ShownPlan):
    changes: tuple[Change, ...]
    # The plan's inputs. Apply plans again once it has the lease, to confirm that nothing has changed.
    desired: Desired = field(repr=False, compare=False)
    options: PlanOptions = PlanOptions()
    undoes: tuple[int, ...] = ()  # in a rollback: the numbers of the runs
    journal: tuple[Run, ...] = field(default=(), repr=False, compare=False)
    saved_as: str | None = None  # the checksum of the saved plan that it comes from


@dataclass(frozen=True)
class PlanAttempt:
    """The plan or the errors for one environment, when several are planned at once."""

    environment: str
    plan: Plan | None = None
    failure: tuple[Diagnostic, ...] = ()  # why there is no plan, or why apply would refuse the plan
