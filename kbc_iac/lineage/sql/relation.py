"""The columns of a table or of a query's result, as far as they are known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from kbc_iac.lineage.sql.analysis import SqlLine, StorageColumn

Sources: TypeAlias = frozenset[StorageColumn]
NO_SOURCES: Sources = frozenset()


class Name(NamedTuple):
    text: str  # spelt as the warehouse does
    key: str  # equal for two names that the warehouse takes for the same column or alias
    line: SqlLine | None


UNNAMED = Name("", "", None)


class Column(NamedTuple):
    name: Name
    sources: Sources = NO_SOURCES
    # The Storage columns that SQL reads by naming this one. Empty once a select list has named it.
    stands_for: Sources = NO_SOURCES

    def fed_by(self, sources: Sources) -> "Column":
        return self if sources <= self.sources else self._replace(sources=self.sources | sources)


class Star(NamedTuple):
    """A table whose columns arrive in a relation without being named, as with `SELECT *`."""

    storage_table: str | None = None
    is_listed: bool = False  # whether they are all among the relation's columns
    without: frozenset[str] = frozenset()  # the keys of those that were left out on the way
    sources: Sources = NO_SOURCES  # what they are computed from, if they are not a Storage table's


@dataclass(frozen=True)
class Relation:
    columns: tuple[Column, ...] = ()
    stars: frozenset[Star] = frozenset()
    line: SqlLine | None = None  # of the statement that last set the columns of a table

    @cached_property
    def by_key(self) -> dict[str, Column]:
        return {column.name.key: column for column in reversed(self.columns)}

    @property
    def has_known_positions(self) -> bool:
        return all(star.is_listed for star in self.stars)

    @property
    def is_complete(self) -> bool:
        return self.has_known_positions and UNNAMED.key not in self.by_key

    @cached_property
    def sources(self) -> Sources:
        return NO_SOURCES.union(*(part.sources for parts in (self.columns, self.stars) for part in parts))

    def stars_that_may_have(self, name: Name) -> set[Star]:
        unlisted = (star for star in self.stars if not star.is_listed and name.key not in star.without)
        return {star._replace(without=frozenset()) for star in unlisted}

    def beside(self, other: "Relation") -> "Relation":
        return Relation(self.columns + other.columns, self.stars | other.stars)

    def opened(self, sources: Sources = NO_SOURCES) -> "Relation":
        """Adds any number of unknown columns."""
        return replace(self, stars=self.stars | {Star(sources=sources)})

    def with_columns(self, columns: Iterable[Column]) -> "Relation":
        return replace(self, columns=tuple(columns))

    def with_column(self, column: Column, instead_of: Name | None = None) -> "Relation":
        """Puts a column in the place of another, by default its namesake, or else at the end."""
        key = (instead_of or column.name).key
        if key not in self.by_key:
            return self.with_columns((*self.columns, column))
        return self.with_columns(column if old.name.key == key else old for old in self.columns)

    def without(self, names: Iterable[Name]) -> "Relation":
        keys = {name.key for name in names}
        return Relation(
            tuple(column for column in self.columns if column.name.key not in keys),
            frozenset(star._replace(without=star.without | keys) for star in self.stars),
        )

    def with_renamed(self, old: Name, new: Column) -> "Relation":
        renamed = self.with_column(new, instead_of=old)
        return renamed if old.key == new.name.key else renamed.without([old])

    def named(self, names: Sequence[Name]) -> "Relation":
        """Applies a column list, which names the columns by position."""
        return Relation(tuple(map(Column, names))).fed_by(self)

    def fed_by(self, rows: "Relation") -> "Relation":
        """Adds rows, whose columns match by position."""
        if not (self.has_known_positions and rows.has_known_positions):
            return self
        fed = [ours.fed_by(theirs.sources) for ours, theirs in zip(self.columns, rows.columns, strict=False)]
        return self.with_columns((*fed, *self.columns[len(fed) :]))

    def emptied(self) -> "Relation":
        return self.with_columns(column._replace(sources=NO_SOURCES) for column in self.columns)


UNKNOWN = Relation().opened()
