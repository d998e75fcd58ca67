"""The interface that each kind of resource implements so that apply can write it to Keboola."""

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
    """The stages of an apply, in order. Every change finishes one stage before any change starts the next."""

    WRITE = auto()  # adds and changes, but removes nothing that another resource could still link to
    ACTIVATE = auto()  # starts schedules and triggers, so that none of them runs a flow that is half built
    REMOVE = auto()


Steps: TypeAlias = Mapping[Stage, Callable[[], None]]  # one change's work, in at least one stage


@dataclass(frozen=True)
class ApplyContext:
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
        """Returns the content that a change will send to Keboola, so that its secrets can be encrypted first."""
        intent: Intent = change.intent
        return intent.wanted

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
