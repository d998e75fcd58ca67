"""The tables of a job's workspace, as the statements change them."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from kbc_iac.lineage.sql.analysis import SqlLine, Step, UnknownTable, WorkspaceColumn, WorkspaceTable
from kbc_iac.lineage.sql.limits import COMPUTED_NAME, CannotAnalyseError
from kbc_iac.lineage.sql.relation import UNKNOWN, Column, Name, Relation, Star
from kbc_iac.lineage.sql.replay import Replay


class TableName(NamedTuple):
    text: str  # a key of the workspace, or the last part of the name if it `is_elsewhere`
    line: SqlLine
    # Whether it has a schema. That may be the workspace's own, so a change to `x.t` makes our `t` unknown.
    is_elsewhere: bool = False


class Workspace:
    def __init__(self, inputs: Mapping[str, WorkspaceTable], replay: Replay) -> None:
        self._replay = replay
        self._temporary: dict[str, Relation] = {}
        self._lasting = {name: _as_relation(table, replay) for name, table in inputs.items()}
        self._tables = ChainMap(self._temporary, self._lasting)
        self._inputs = set(inputs)  # those that have not been replaced or dropped
        # By the current statement.
        self._read: set[str] = set()
        self._changed: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._tables

    def name_of(self, table: exp.Expr) -> TableName:
        parts = table.parts if isinstance(table, exp.Table) else []
        if not parts or not all(isinstance(part, exp.Identifier) for part in parts):
            raise CannotAnalyseError(COMPUTED_NAME)
        texts = [self._replay.name(part).text for part in parts]
        line = self._replay.line_of(parts[-1])
        if self._replay.is_bigquery and texts[0].upper() == "_SESSION":
            texts = texts[-1:]
        whole = ".".join(texts)
        is_qualified = len(texts) > 1 or (self._replay.is_bigquery and ("." in whole or "*" in whole))
        if is_qualified and whole not in self._tables:
            return TableName(texts[-1], line, is_elsewhere=True)
        return TableName(whole, line)

    def has(self, name: TableName) -> bool:
        return not name.is_elsewhere and name.text in self._tables

    def read(self, name: TableName) -> Relation:
        self._read.add(name.text)
        if not self.has(name):
            self._note_unknown(name)
            return UNKNOWN
        if name.text in self._inputs and name.text not in self._temporary:
            first = self._replay.tables_read.get(name.text, name.line)
            self._replay.tables_read[name.text] = min(first, name.line)
        return self._replay.count(self._tables[name.text])

    def create(self, name: TableName, relation: Relation, *, is_temporary: bool = False) -> None:
        relation = replace(UNKNOWN if name.is_elsewhere else relation, line=self._replay.line)
        self._changed.add(name.text)
        if is_temporary:
            self._temporary[name.text] = relation
        else:
            self._temporary.pop(name.text, None)
            self._lasting[name.text] = relation
            self._inputs.discard(name.text)

    def alter(self, name: TableName, relation: Relation) -> None:
        self._changed.add(name.text)
        if name.text in self._tables:
            relation = UNKNOWN if name.is_elsewhere else relation
            self._holder(name)[name.text] = replace(relation, line=self._replay.line)

    def fill(self, name: TableName, relation: Relation) -> None:
        """Stores a table whose rows have changed, but not its columns."""
        self._changed.add(name.text)
        if self.has(name):
            self._holder(name)[name.text] = replace(relation, line=self._tables[name.text].line)

    def drop(self, name: TableName) -> None:
        self._changed.add(name.text)
        if not self.has(name):
            self._note_unknown(name)
            self.alter(name, UNKNOWN)
        elif self._temporary.pop(name.text, None) is None:
            del self._lasting[name.text]
            self._inputs.discard(name.text)

    def end_step(self, text: str) -> Step:
        step = Step(text, self._replay.line, frozenset(self._read), frozenset(self._changed))
        self._read, self._changed = set(), set()
        return step

    def at_end(self) -> dict[str, WorkspaceTable]:
        # A temporary table hides its namesake only from this session, and not from the output mapping.
        return {name: _as_table(relation) for name, relation in (self._temporary | self._lasting).items()}

    def _holder(self, name: TableName) -> dict[str, Relation]:
        return self._temporary if name.text in self._temporary else self._lasting

    def _note_unknown(self, name: TableName) -> None:
        if not name.is_elsewhere and name.text not in self._replay.unknown_tables:
            self._replay.unknown_tables[name.text] = UnknownTable(name.text, name.line, tuple(self._tables))


def _as_relation(table: WorkspaceTable, replay: Replay) -> Relation:
    relation = Relation(
        tuple(
            Column(Name(text, replay.key(text), None), column.sources, stands_for=column.sources)
            for text, column in table.columns.items()
        ),
        frozenset(Star(storage_table, table.is_complete) for storage_table in table.takes_all_of),
    )
    return relation if table.is_complete or relation.stars else relation.opened()


def _as_table(relation: Relation) -> WorkspaceTable:
    return WorkspaceTable(
        {name.text: WorkspaceColumn(sources, name.line) for name, sources, _ in relation.columns if name.key},
        relation.is_complete,
        frozenset(star.storage_table for star in relation.stars if star.storage_table and not star.without),
        relation.line,
    )
