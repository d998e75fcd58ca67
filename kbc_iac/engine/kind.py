"""The interface between the engine and a kind of resource, such as configurations.

The engine decides, orders, masks, journals and prints. A kind knows its file form, its endpoints and its quirks.
CONTRIBUTING.md tells how to add a kind.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from kbc_iac.engine.kind_display import Display
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic, fatal
from kbc_iac.model.journal import JournalEntry
from kbc_iac.model.links import Link
from kbc_iac.model.live import Live
from kbc_iac.model.plan import Change, PlanOptions

if TYPE_CHECKING:  # the stages import this module, and a command imports only the stages that it runs
    from kbc_iac.engine.apply.kind_writer import Writer
    from kbc_iac.engine.fetch import FetchRequest
    from kbc_iac.engine.load.file_kind import FileKind
    from kbc_iac.engine.move.kind_renamer import Renamer
    from kbc_iac.engine.plan.kind_rules import Rules
    from kbc_iac.engine.pull.kind_puller import Puller
    from kbc_iac.engine.rollback import Undo
    from kbc_iac.keboola.session import Session


class Kind(ABC):
    """The base class for a kind of resource. A subclass says how to load, fetch, compare and write that kind.

    Its methods get only this kind's `live`, `changes` and `entries`, but the `desired` resources of all kinds.
    """

    name: str  # as in `ResourceKey.kind`
    content_type: type[Content]
    has_branches = False  # whether a development branch has its own copies; if not, `--branch` writes none
    # The part of Keboola that it is in, such as "storage". An area is read only if the directory manages something
    # there, and imported only by `pull --AREA`. A kind with no area is always read and imported.
    area: str | None = None
    resource_type: type[Resource] = Resource
    journal_entry_type: type[JournalEntry] = JournalEntry
    display_type: type[Display] = Display

    @property
    @abstractmethod
    def file_kinds(self) -> Sequence[FileKind]:
        """The types of file that define these resources, such as `kind: config` and `kind: flow`."""

    @abstractmethod
    def fetch(self, session: Session, request: FetchRequest) -> Live:
        """Reads every resource of this kind from Keboola, and for a managed one also what was last applied."""

    def links(
        self, content: Any, contents: Mapping[ResourceKey, Any], to_kinds: Collection[str] | None = None
    ) -> Iterable[Link]:
        """Yields each link from a resource to another one, such as from a flow to a configuration that it runs.

        If the caller needs only the links `to_kinds`, a kind may save itself the search for any others.
        """
        return ()

    def validate(self, desired: Desired) -> Iterable[Diagnostic]:
        """Finds the problems that the files alone show, for `kbc-iac validate`."""
        return ()

    def check(
        self, desired: Desired, live: Any, changes: Sequence[Change[Any]], session: Session
    ) -> Iterable[Diagnostic]:
        """Finds the problems that `kbc-iac plan` reports, using both the files and the live project."""
        return self.validate(desired)

    def with_live_ids(self, desired: Desired, live: Any) -> Desired:
        """Gives a resource the id that it has in this project, where that is known from Keboola and not the files."""
        return desired

    @abstractmethod
    def rules(self, desired: Desired, live: Any, options: PlanOptions) -> Rules[Any]:
        """Returns the rules by which the planner compares these resources, orders changes and blocks unsafe ones."""

    @property
    @abstractmethod
    def writer(self) -> Writer:
        """The object that apply uses to write these resources to Keboola."""

    @abstractmethod
    def undo(self, session: Session, owner: str, live: Any, entries: Sequence[Any]) -> Undo:
        """Works out what each resource looked like before its journal entry, for a rollback."""

    @property
    def puller_type(self) -> type[Puller[Any]] | None:
        """The class that `pull` uses to write these resources to files, or None if they cannot be pulled."""
        return None

    @property
    def renamer_type(self) -> type[Renamer] | None:
        """The class that `mv` uses for this kind, or None if renaming the file and each `${ref.…}` is enough."""
        return None


class Kinds(dict[str, Kind]):
    """All the kinds of resource, by name."""

    @property
    def file_kinds(self) -> dict[str, FileKind]:
        return {file_kind.name: file_kind for kind in self.values() for file_kind in kind.file_kinds}

    def __missing__(self, name: str) -> Kind:
        message = f'a newer release has applied or planned a resource of the kind "{name}"'
        raise fatal("newer-format", message, "upgrade kbc-iac")
