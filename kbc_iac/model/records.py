"""What we store in Keboola in place of a state file. Every later release must be able to read these."""

from typing import Literal, TypeAlias, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.json_values import Json, JsonObject, Pointer, dig

RECORD_FORMAT = 1
OWNER_KEY = "kbc-iac.owner"
RECORD_KEY = "kbc-iac.applied"
FOLDER_KEY = "KBC.configuration.folderName"
RUN_ROW = "run-"
LEASE_ROW = "lease-"
DELETE_ROW = "delete-"
MARK_START = "kbc-iac["
NOBODY = "(forgotten)"  # an owner; metadata cannot be deleted in a development branch, only overwritten

Action: TypeAlias = Literal["create", "restore", "update", "delete", "adopt", "record"]


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class _Versioned(_Stored):
    format: int


class SecretEntry(_Stored):
    """Which cipher stands for a secret. Nothing here derives from the plaintext."""

    name: str
    version: int
    cipher: str  # its digest


class Record(_Stored):
    """What we last applied to a configuration, kept in its metadata."""

    format: int = RECORD_FORMAT
    address: str
    id: str  # a copy made in the UI may inherit metadata, and is not ours
    branch: str
    version: int
    fingerprint: str
    # A version never holds the folder, and need not hold the disabled flag.
    folder: str = ""
    disabled: bool = False
    protect: bool = False
    ignore: tuple[Pointer, ...] = ()  # what the fingerprint leaves out
    secrets: tuple[SecretEntry, ...] = ()
    triggers: tuple[JsonObject, ...] = ()
    notifications: tuple[JsonObject, ...] = ()


class JournalEntry(_Stored):
    """One change that a run set out to make, and what was there before."""

    component: str
    id: str
    address: str
    action: Action
    version: int | None = None
    fingerprint: str | None = None  # of all of that version, to check it by when it is read back
    folder: str = ""
    disabled: bool = False
    triggers: tuple[JsonObject, ...] = ()
    notifications: tuple[JsonObject, ...] = ()
    owner: str | None = None
    record: Record | None = None
    # The triggers or notifications that it set out to leave. They have no versions to carry our mark.
    attaching: dict[str, tuple[JsonObject, ...]] = {}

    @property
    def key(self) -> ResourceKey:
        return ResourceKey(self.component, self.id)


class Run(_Stored):
    """One apply, written to the journal before its first change."""

    format: int = RECORD_FORMAT
    number: int
    owner: str
    at: str
    commit: str | None = None
    undoes: tuple[int, ...] = ()  # the runs that this one rolls back
    saved_plan: str | None = None  # the checksum of the one that it applies
    finished: bool = False
    entries: tuple[JournalEntry, ...]


class Lease(_Stored):
    """The right to write to a branch. The row with the highest number is the one that counts."""

    format: int = RECORD_FORMAT
    holder: str
    claim: str  # random, to tell our own row from another run's
    expires: AwareDatetime | None  # None once it is released


class PendingDelete(_Stored):
    """A DELETE that got no answer."""

    format: int = RECORD_FORMAT
    component: str
    id: str
    expires: AwareDatetime


LedgerEntry: TypeAlias = Run | Lease | PendingDelete
Stored = TypeVar("Stored", Record, Run, Lease, PendingDelete)


def parse_stored(kind: type[Stored], text: Json) -> Stored | None:
    """None for what is damaged. What a newer release wrote is refused, since we could misread it."""
    try:
        written_as = _Versioned.model_validate_json(text).format
        if written_as <= RECORD_FORMAT:
            return kind.model_validate_json(text)
    except ValidationError:
        return None
    raise KbcIacError(
        error(
            "newer-format",
            f"this project holds kbc-iac's records in format {written_as}, and this release reads {RECORD_FORMAT}",
            "upgrade kbc-iac",
        )
    )


def ownership(owner: str, record: Record | None) -> dict[str, str]:
    """A configuration's metadata. An empty value may be refused, so no record is an empty object."""
    return {OWNER_KEY: owner, RECORD_KEY: record.model_dump_json() if record else "{}"}


def ledger_body(stored: LedgerEntry) -> JsonObject:
    """Shaped as a set of variable values, so that Keboola and its UI take it for one."""
    return {"values": [{"name": "kbc-iac", "value": stored.model_dump_json()}]}


def ledger_entry(kind: type[Stored], row: Row) -> Stored | None:
    return parse_stored(kind, dig(row.configuration, "values", 0, "value"))


def runs_in(ledger: Config) -> tuple[Run, ...]:
    """Of every owner, oldest first."""
    runs = (ledger_entry(Run, row) for row in ledger.rows if row.id.startswith(RUN_ROW))
    return tuple(sorted(filter(None, runs), key=lambda run: run.number))


def mark(owner: str) -> str:
    """How each of our change descriptions starts. Unlike the record, it is atomic with the write."""
    return f"{MARK_START}{owner}]"
