"""Finds what a name in a query refers to, and notes the read or the mistake."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlglot import exp

from kbc_iac.lineage.sql.analysis import StorageColumn
from kbc_iac.lineage.sql.relation import NO_SOURCES, UNKNOWN, Column, Name, Relation, Sources, Star
from kbc_iac.lineage.sql.replay import Replay
from kbc_iac.lineage.sql.workspace import Workspace

# Words that look like columns, though no table lists them.
_ANYWHERE = "(?i:_timestamp)|DEFAULT|CURRENT_(?:DATE|TIME|DATETIME|TIMESTAMP|USER)"
_ON_SNOWFLAKE = re.compile(rf"{_ANYWHERE}|LOCALTIME(?:STAMP)?|METADATA\$\w+|CONNECT_BY_\w+")
_ON_BIGQUERY = re.compile(rf"{_ANYWHERE}|_PARTITION(?:TIME|DATE)|_TABLE_SUFFIX|_FILE_NAME")
_KEBOOLA_VARIABLES = re.compile(
    "ABORT_TRANSFORMATION|KBC_(?:RUN|PROJECT|STACK|CONFIG|CONFIGROW|COMPONENT|BRANCH)ID|KBC_CONFIGVERSION"
)


class NamedTable(NamedTuple):
    qualifier: str  # the key of the name that may stand before its columns
    label: str  # what a message calls it
    relation: Relation


@dataclass(frozen=True)
class FromClause:
    tables: tuple[NamedTable, ...] = ()
    joined: Relation = field(default_factory=Relation)  # what `*` gives

    @staticmethod
    def of(table: NamedTable) -> "FromClause":
        return FromClause((table,), table.relation)

    def beside(self, other: "FromClause") -> "FromClause":
        return FromClause(self.tables + other.tables, self.joined.beside(other.joined))


@dataclass(frozen=True)
class Scope:
    replay: Replay
    workspace: Workspace
    resolve_query: Callable[[exp.Expr, "Scope"], Relation]  # queries hold expressions, which hold queries
    variables: dict[str, Column] = field(default_factory=dict)
    ctes: Mapping[str, Relation] = field(default_factory=dict)
    from_clause: FromClause = field(default_factory=FromClause)
    aliases: Mapping[str, Column] = field(default_factory=dict)
    prefers_aliases: bool = False  # to a column of the same name
    outer: "Scope | None" = None

    def query(self, node: exp.Expr) -> Relation:
        return self.resolve_query(node, self)

    def inner(self, from_clause: FromClause) -> "Scope":
        return replace(self, from_clause=from_clause, aliases={}, prefers_aliases=False, outer=self)

    def only(self, from_clause: FromClause) -> "Scope":
        """Returns a scope in which a name must be a column of these tables."""
        tables = tuple(table._replace(qualifier="") for table in from_clause.tables)
        columns = FromClause(tables, from_clause.joined)
        return Scope(self.replay, self.workspace, self.resolve_query, from_clause=columns)

    def with_aliases(self, columns: Iterable[Column], *, preferred: bool = False) -> "Scope":
        aliases = {**self.aliases, **{column.name.key: column for column in columns}}
        return replace(self, aliases=aliases, prefers_aliases=preferred)

    def lenient(self) -> "Scope":
        """Returns a scope in which any name may mean something that is not modelled."""
        return replace(self, from_clause=self.from_clause.beside(FromClause(joined=UNKNOWN)))

    def table(self, qualifier: Name) -> FromClause | None:
        for scope in self._outwards():
            tables = [table for table in scope.from_clause.tables if table.qualifier == qualifier.key]
            if tables:  # two schemas may each have a table of that name
                return FromClause.of(tables[0] if len(tables) == 1 else tables[0]._replace(relation=UNKNOWN))
        return None

    def column(self, name: Name) -> Column:
        """Resolves a name that has no qualifier. An unknown one gives a column that raises no further alarm."""
        nearer: list[set[Star]] = []  # for each level passed, the unknown columns that the name may be among
        for scope in self._outwards():
            if column := scope._known_column(name):
                self._note_possible(name, nearer)
                self.replay.note_reads(column.stands_for, name, is_certain=not nearer)
                return _unlisted_column(name, nearer[0]) if nearer else column
            if stars := scope.from_clause.joined.stars_that_may_have(name):
                nearer.append(stars)
        if len(set().union(*nearer)) == 1:
            column = _unlisted_column(name, nearer[0])
            self.replay.note_reads(column.stands_for, name, is_certain=True)
            return column
        if nearer:
            self._note_possible(name, nearer)
            return _unlisted_column(name, nearer[0])
        self._note_unknown(name)
        return Column(name)

    def _known_column(self, name: Name) -> Column | None:
        alias, listed = self.aliases.get(name.key), self.from_clause.joined.by_key.get(name.key)
        return (alias if self.prefers_aliases else None) or listed or alias or self._other_value(name)

    def _other_value(self, name: Name) -> Column | None:
        if not self.replay.is_bigquery:
            return Column(name) if _ON_SNOWFLAKE.fullmatch(name.key) else None
        if _ON_BIGQUERY.fullmatch(name.key) or _KEBOOLA_VARIABLES.fullmatch(name.key):
            return Column(name)
        rows = (table.relation for table in self.from_clause.tables if table.qualifier == name.key)
        return next((Column(name, row.sources) for row in rows), self.variables.get(name.key))

    def _note_possible(self, name: Name, levels: Iterable[set[Star]]) -> None:
        for stars in levels:
            for star in stars:
                self.replay.note_reads(_storage_column(star, name), name, is_certain=False)

    def _note_unknown(self, name: Name) -> None:
        visible = FromClause()
        for scope in self._outwards():
            visible = visible.beside(scope.from_clause)
        if self.replay.count(visible.joined).is_complete:
            self.replay.note_unknown_column(name, (table.label for table in visible.tables), visible.joined)

    def _outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


def _unlisted_column(name: Name, stars: set[Star]) -> Column:
    if len(stars) > 1:
        return Column(name)
    [star] = stars
    stands_for = _storage_column(star, name)
    return Column(name, stands_for | star.sources, stands_for)


def _storage_column(star: Star, name: Name) -> Sources:
    return frozenset((StorageColumn(star.storage_table, name.text),)) if star.storage_table else NO_SOURCES
