"""The stored format of the journal, which lists past applies for rollback. Every later release must read it."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.model.last_applied_record import AnyStored, Frozen, Record, Stored, parse_stored

RUN_ROW = "run-"

Action: TypeAlias = Literal["create", "restore", "update", "delete", "adopt", "record"]


class JournalEntry(Frozen):
    """One change that a run was about to make. A kind adds, in a subclass, what it needs to undo the change."""

    component: str
    id: str
    address: str
    action: Action
    # The resource's metadata before the change.
    owner: str | None = None
    record: SerializeAsAny[Record] | None = None

    @property
    def key(self) -> ResourceKey:
        return ResourceKey(self.component, self.id)

    @property
    def adds(self) -> bool:
        return self.action in ("create", "restore")

    def continues(self, earlier: Self) -> bool:
        """Whether this change retries one that an earlier run began but did not get as far as recording."""
        return self.action == "delete" if earlier.action == "delete" else self.record == earlier.record


EntryTypes: TypeAlias = Mapping[str, type[JournalEntry]]  # by kind


def _as_entry_of_its_kind(entry: Json, info: ValidationInfo) -> Json:
    entry_types: EntryTypes = info.context or {}
    kind = ResourceKey(str(dig(entry, "component")), "").kind
    return entry_types.get(kind, JournalEntry).model_validate(entry) if isinstance(entry, dict) else entry


class Run(Stored):
    """One apply or rollback, written to the journal before its first change."""

    number: int
    owner: str
    at: str
    commit: str | None = None
    undoes: tuple[int, ...] = ()  # the runs that this one rolls back
    saved_plan: str | None = None  # the checksum of the saved plan that it applies
    finished: bool = False
    entries: tuple[Annotated[SerializeAsAny[JournalEntry], BeforeValidator(_as_entry_of_its_kind)], ...]


def row_body(stored: Stored) -> JsonObject:
    """Builds the body of a journal or lease row. It is shaped like variable values, so that Keboola's UI accepts it."""
    return {"values": [{"name": "kbc-iac", "value": stored.model_dump_json()}]}


def parse_row(model: type[AnyStored], row: Row, context: object = None) -> AnyStored | None:
    return parse_stored(model, dig(row.configuration, "values", 0, "value"), context)


def runs_in(store: Config, entry_types: EntryTypes | None = None) -> tuple[Run, ...]:
    """Reads all the applies and rollbacks from the journal, whoever made them, oldest first."""
    runs = (parse_row(Run, row, entry_types) for row in store.rows if row.id.startswith(RUN_ROW))
    return tuple(sorted(filter(None, runs), key=lambda run: run.number))
