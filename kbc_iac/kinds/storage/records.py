"""What kbc-iac stores about buckets and tables in Keboola. Every later release must read these formats."""

import json
from collections.abc import Mapping
from contextlib import suppress

from kbc_iac.model.journal import KEPT_ROW, JournalEntry
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.model.last_applied_record import RECORD_KEY, Frozen, Record, Stored, parse_stored

PROVIDER = "kbc-iac"  # of the metadata that holds a record

_PIECE_LENGTH = 16_000  # characters; Keboola does not say how long a value may be


class StorageRecord(Record):
    owner: str
    # Links, branches and restores copy metadata. With `id`, these two tell the original from a copy.
    project: str
    created: str
    run: int  # the apply that stored it, so that no two records are equal
    applied: JsonObject  # what the file declared: Storage has no versions to read that back from


class StorageEntry(JournalEntry):
    record: StorageRecord | None = None
    before: JsonObject | None = None  # the declared settings, as Keboola had them
    wanted: JsonObject | None = None  # only for an update, so that one that stops halfway is not drift
    # These two are added just before a table or a column is dropped.
    snapshot: str | None = None
    last_load: str | None = None  # shows whether a job has loaded the table since

    may_replace = True

    @property
    def dropped_columns(self) -> list[str]:
        """The columns that this change set out to drop from a table that stays."""
        before, wanted = (dig(side, "columns") or {} for side in (self.before, self.wanted))
        return [name for name in before if name not in wanted] if self.action == "update" else []


class Listed(Frozen):
    owner: str
    address: str
    fingerprint: str


class Inventory(Stored):
    """Lists the managed buckets, or the tables. A record goes when its table does, so only this shows the loss."""

    ids: dict[str, Listed]


def inventory_row_id(kind: str) -> str:
    return f"{KEPT_ROW}all-{kind}s"


def parse_inventory(text: Json) -> dict[str, Listed]:
    inventory = parse_stored(Inventory, text)
    return inventory.ids if inventory else {}


def as_metadata(record: StorageRecord) -> dict[str, str]:
    """Returns the metadata entries that hold a record. A very wide table needs more than one."""
    text = record.model_dump_json()
    starts = enumerate(range(0, len(text), _PIECE_LENGTH))
    return {_piece_key(number): text[start : start + _PIECE_LENGTH] for number, start in starts}


def from_metadata(values: Mapping[str, str]) -> StorageRecord | None:
    text = "".join(values.get(_piece_key(number), "") for number in range(len(values)))
    with suppress(ValueError):
        _, end = json.JSONDecoder().raw_decode(text)  # the last pieces of a longer record may follow
        return parse_stored(StorageRecord, text[:end])
    return None


def _piece_key(number: int) -> str:
    return f"{RECORD_KEY}.{number}" if number else RECORD_KEY
