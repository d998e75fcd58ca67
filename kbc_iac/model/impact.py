"""What a plan's changes do to the project's tables, and whom that reaches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from kbc_iac.model.diagnostics import Diagnostic, Place

TableChange: TypeAlias = Literal["added", "dropped", "changed", "orphaned"]
# How a reader uses the column, or the table.
Use: TypeAlias = Literal["names", "may-name", "takes-all", "not-analysed", "reads", "trigger"]


@dataclass(frozen=True)
class Reader:
    address: str | None  # None if it is not managed
    component: str | None  # None for an alias
    id: str
    row: str | None
    use: Use
    place: Place | None = None

    @property
    def breaks(self) -> bool:
        return self.use == "names"


@dataclass(frozen=True)
class Impact:
    """One change to a table or a column, with the readers that it reaches."""

    address: str  # of the producer
    table: str
    column: str | None  # None for the whole table
    change: TableChange
    readers: tuple[Reader, ...]
    place: Place | None = None
    fails_own_load: bool = False  # whether the producer's next load fails, since Storage keeps the column
    next_runs: tuple[str, ...] = ()  # such as "flow.nightly, 05:15 Europe/Prague"

    def masked(self, mask: Callable[[str], str]) -> "Impact":
        """Hides sensitive values. Addresses and ids are never masked, here or elsewhere."""
        column = self.column and mask(self.column)
        next_runs = tuple(map(mask, self.next_runs))
        return replace(self, table=mask(self.table), column=column, next_runs=next_runs)


@dataclass(frozen=True)
class Consequences:
    """What following a plan's changes through the tables has found."""

    diagnostics: Sequence[Diagnostic] = ()
    impact: Sequence[Impact] = ()
