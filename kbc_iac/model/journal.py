"""The stored format of the journal, which lists past applies for rollback. Every later release must read it."""

from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar, Literal, Self, TypeAlias

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, JsonObject, dig, digest
from kbc_iac.model.last_applied_record import AnyStored, Frozen, Record, Stored, parse_stored

RUN_ROW = "run-"
# Only a run with a `migrate` has this format. A release that knows none would roll it back to a disabled flow.
MIGRATION_FORMAT = 2
KEPT_ROW = "keep-"  # these rows are never pruned

Action: TypeAlias = Literal["create", "restore", "update", "migrate", "delete", "adopt", "record", "release"]


class JournalEntry(Frozen):
    """One change that a run was about to make. A kind adds, in a subclass, what it needs to undo the change."""

    component: str
    id: str
    address: str
    action: Action
    # The resource's metadata before the change.
    owner: str | None = None
    record: SerializeAsAny[Record] | None = None
    # A `migrate` has two entries: for the resource that it goes to, and for the one that it leaves.
    migration: Literal["to", "from"] | None = None

    may_replace: ClassVar[bool] = False  # whether an update can take a delete and a create

    @property
    def key(self) -> ResourceKey:
        return ResourceKey(self.component, self.id)

    @property
    def adds(self) -> bool:
        return self.action in ("create", "restore")

    def continues(self, earlier: Self) -> bool:
        """Whether this change retries one that an earlier run began but did not get as far as recording."""
        if self.may_replace and earlier.action == "update" and (self.adds or self.record is None):
            return True  # that update had deleted the resource, and stopped
        return self.action == "delete" if earlier.action == "delete" else self.record == earlier.record


EntryTypes: TypeAlias = Mapping[str, type[JournalEntry]]  # by kind


def _as_entry_of_its_kind(entry: Json, info: ValidationInfo) -> Json:
    entry_types: EntryTypes = info.context or {}
    kind = ResourceKey(str(dig(entry, "component")), "").kind
    return entry_types.get(kind, JournalEntry).model_validate(entry) if isinstance(entry, dict) else entry


class Rollout(Frozen):
    """What the runs of one command, or of one CI pipeline, have in common across environments."""

    id: str
    environments: tuple[str, ...] = ()  # those that a fleet apply set out to change


class Run(Stored):
    """One apply, destroy or rollback, written to the journal before its first change."""

    number: int
    owner: str
    at: str
    by: str | None = None  # the token's description
    commit: str | None = None
    rollout: Rollout | None = None
    delivers_commit: bool = False  # whether it is the first apply of `commit` here, with no edit or --var
    destroys: bool = False
    undoes: tuple[int, ...] = ()  # the runs that this one rolls back
    saved_plan: str | None = None  # the checksum of the saved plan that it applies
    finished: bool = False
    entries: tuple[Annotated[SerializeAsAny[JournalEntry], BeforeValidator(_as_entry_of_its_kind)], ...]

    newest_format: ClassVar[int] = MIGRATION_FORMAT

    @property
    def moment(self) -> tuple[str, str]:
        """Sorts the runs of different projects by time. Within a second, the id of a command's rollout decides."""
        return self.at, self.rollout.id if self.rollout else ""

    @property
    def changes(self) -> list[JournalEntry]:
        """The entries as the plan showed them, where a `migrate` is one change."""
        return [
            entry.model_copy(update={"action": "migrate"}) if entry.migration else entry
            for entry in self.entries
            if entry.migration != "from"
        ]

    @property
    def command(self) -> str:
        return "rollback" if self.undoes else "destroy" if self.destroys else "apply"

    @property
    def applied_commit(self) -> str | None:
        """A rollback or a destroy runs at a commit too, but does not apply it."""
        return self.commit if self.command == "apply" else None

    def shares_rollout(self, other: "Run") -> bool:
        if self.delivers_commit and other.delivers_commit and self.commit == other.commit:
            return True
        return self.rollout is not None and other.rollout is not None and self.rollout.id == other.rollout.id


def undone_by(journal: Sequence[Run]) -> dict[int, int]:
    """Maps the number of each run that is undone to that of its rollback. A rollback can itself be undone."""
    undone: dict[int, int] = {}
    for run in reversed(journal):
        if run.finished and run.number not in undone:
            undone |= dict.fromkeys(run.undoes, run.number)
    return undone


def standing_applies(journal: Sequence[Run]) -> list[Run]:
    """Returns the applies and destroys that no rollback has undone, oldest first."""
    undone = undone_by(journal)
    return [run for run in journal if not run.undoes and run.number not in undone]


def last_apply(*journals: Sequence[Run]) -> Run | None:
    """Returns the newest apply that is not undone, in any of the journals."""
    last_of_each = (run for journal in journals for run in standing_applies(journal)[-1:])
    return max(last_of_each, key=lambda run: run.moment, default=None)


def row_body(stored: Stored) -> JsonObject:
    """Builds the body of a journal or lease row. It is shaped like variable values, so that Keboola's UI accepts it."""
    return {"values": [{"name": "kbc-iac", "value": stored.model_dump_json()}]}


def row_text(row: Row) -> Json:
    return dig(row.configuration, "values", 0, "value")


def parse_row(model: type[AnyStored], row: Row, context: object = None) -> AnyStored | None:
    return parse_stored(model, row_text(row), context)


def runs_in(store: Config, entry_types: EntryTypes | None = None) -> tuple[Run, ...]:
    """Reads all the applies and rollbacks from the journal, whoever made them, oldest first."""
    runs = (parse_row(Run, row, entry_types) for row in store.rows if row.id.startswith(RUN_ROW))
    return tuple(sorted(filter(None, runs), key=lambda run: run.number))


def record_row_id(key: ResourceKey) -> str:
    """Returns the id of the row that holds the record of a resource with no metadata, such as a vault variable."""
    return f"{KEPT_ROW}{key.kind}-{digest(key.id)[:16]}"


def area_row_id(owner: str, area: str) -> str:
    """Returns the id of the row which says that a directory has managed something in an area, such as Storage."""
    return f"{KEPT_ROW}uses-{area}-{digest(owner)[:16]}"


def kept_rows_in(store: Config) -> dict[str, Json]:
    """Returns the text of each row that is never pruned, by the row's id."""
    return {row.id: row_text(row) for row in store.rows if row.id.startswith(KEPT_ROW)}
