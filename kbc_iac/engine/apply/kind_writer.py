"""What apply asks a kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any, TypeAlias

from kbc_iac.engine.apply.encrypt_secrets import Encryptor
from kbc_iac.engine.apply.journal_store import JournalStore
from kbc_iac.engine.apply.lease import HeldLease
from kbc_iac.keboola.session import Session
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.plan import Change, Intent, Plan


class Stage(IntEnum):
    """Every change finishes one stage before any change starts the next."""

    WRITE = auto()  # adds and changes, but removes nothing that another resource could still link to
    ACTIVATE = auto()  # starts schedules and triggers, so that none of them runs a flow that is half built
    REMOVE = auto()


Steps: TypeAlias = Mapping[Stage, Callable[[], None]]  # one change's work, in at least one stage


@dataclass(frozen=True)
class ApplyContext:
    """What all the writes of one apply share."""

    plan: Plan
    session: Session  # refuses to write once the lease is lost or the user has pressed Ctrl-C
    description: str  # for Keboola's history, such as "kbc-iac[shop] apply of commit 1a2b"
    encryptor: Encryptor
    store: JournalStore
    lease: HeldLease


class Writer(ABC):
    def obstacles(self, session: Session, changes: Sequence[Change[Any]]) -> Iterable[Diagnostic]:
        """Yields an error for whatever would make apply fail halfway, such as a right that the token lacks."""
        return ()

    def content_to_encrypt(self, change: Change[Any]) -> Content | None:
        """Returns all that the change's steps will send, so that its secrets are encrypted before any write."""
        intent: Intent = change.intent
        return intent.wanted

    @abstractmethod
    def journal_fields(self, change: Change[Any]) -> JsonObject:
        """Returns the kind's own fields of the journal entry: what a rollback needs to undo the change."""

    @abstractmethod
    def steps(self, changes: Sequence[Change[Any]], context: ApplyContext) -> dict[ResourceKey, Steps]:
        """Returns the steps of each change. A step raises KbcIacError to fail its change, and no other.

        The last step stores the record. If apply is killed at any point, the next one must be able to finish.
        """

    @abstractmethod
    def forget(self, session: Session, key: ResourceKey) -> None:
        """Removes our record, and leaves the resource as it is."""
