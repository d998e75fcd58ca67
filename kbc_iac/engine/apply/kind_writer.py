"""The interface that each kind of resource implements so that apply can write it to Keboola."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Any, TypeAlias

from kbc_iac.engine.apply.encrypt_secrets import Encryptor
from kbc_iac.engine.apply.journal import RunJournal
from kbc_iac.engine.apply.journal_store import JournalStore
from kbc_iac.engine.apply.lease import HeldLease
from kbc_iac.keboola.session import Session
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.journal import record_row_id
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.last_applied_record import Record, Stored
from kbc_iac.model.plan import Change, Intent, Plan


class Stage(IntEnum):
    """The stages of an apply, in order. Every change finishes one stage before any change starts the next."""

    WRITE = auto()  # adds and changes, but removes nothing that another resource could still link to
    ACTIVATE = auto()  # starts schedules and triggers, so that none of them runs a flow that is half built
    REMOVE = auto()


# One change's work, in at least one stage. A step may return a note for the user, such as the id of a snapshot.
Steps: TypeAlias = Mapping[Stage, Callable[[], str | None]]


@dataclass(frozen=True)
class ApplyContext:
    plan: Plan
    session: Session  # refuses to write once the lease is lost or the user has pressed Ctrl-C
    # Goes on after Ctrl-C, for the second of two writes that leave a gap, such as removing a key and setting one.
    finishing_session: Session
    description: str  # for Keboola's history, such as "kbc-iac[shop] apply of commit 1a2b"
    encryptor: Encryptor
    store: JournalStore
    lease: HeldLease
    journal: RunJournal
    at_end: list[Callable[[], None]] = field(default_factory=list)  # called after the last step of all

    def put_record_row(self, key: ResourceKey, record: Record | None) -> None:
        """Stores or removes the record of a resource that has no metadata to keep it in."""
        self.keep_row(record_row_id(key), f"Record of {key}", record)

    def keep_row(self, row_id: str, name: str, stored: Stored | None) -> None:
        """Stores or removes a row of the journal that is never pruned. Call it once for a row in one apply."""
        exists = self.lease.rows_at_start.row(row_id) is not None
        if stored and exists:
            self.store.update(row_id, stored)
        elif stored:
            self.store.add(row_id, name, stored)
        elif exists:
            self.store.remove(row_id)


class Writer(ABC):
    def obstacles(
        self, session: Session, changes: Sequence[Change[Any]], desired: Desired
    ) -> Iterable[Diagnostic]:
        """Yields an error for whatever would make apply fail halfway, such as a right that the token lacks."""
        return ()

    def content_to_encrypt(self, change: Change[Any]) -> Content | None:
        """Returns the content that a change will send to Keboola, so that its secrets can be encrypted first."""
        intent: Intent = change.intent
        return intent.wanted

    def split(self, change: Change[Any]) -> Sequence[Change[Any]]:
        """Returns a change for each resource that this one writes, for the journal. Only a `migrate` writes two."""
        return [change]

    @abstractmethod
    def journal_fields(self, change: Change[Any]) -> JsonObject:
        """Returns the extra fields to store in the journal so that a rollback can undo the change."""

    @abstractmethod
    def steps(self, changes: Sequence[Change[Any]], context: ApplyContext) -> dict[ResourceKey, Steps]:
        """Returns the steps of each change. A step raises KbcIacError to fail its change, and no other.

        The last step stores the record. If apply is killed at any point, the next one must be able to finish.
        """

    @abstractmethod
    def forget(self, session: Session, key: ResourceKey) -> None:
        """Removes a resource's last-applied record from Keboola, and leaves the resource itself as it is."""
