"""What goes into the analysis of a transformation's SQL, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

Backend: TypeAlias = Literal["snowflake", "bigquery"]


class StorageColumn(NamedTuple):
    table: str  # such as out.c-shop.orders
    name: str


class SqlLine(NamedTuple):
    script: int  # an index into the scripts that were analysed
    lines_down: int  # 0 is the script's first line


@dataclass(frozen=True)
class WorkspaceColumn:
    sources: frozenset[StorageColumn] = frozenset()  # the columns that its values are computed from
    line: SqlLine | None = None  # where the SQL gives it its name; None in an input table


@dataclass(frozen=True)
class WorkspaceTable:
    """A table or view in a job's workspace: a mapped input, or one that the SQL has made."""

    # In order, and spelt as the warehouse does.
    columns: Mapping[str, WorkspaceColumn] = field(default_factory=dict)
    is_complete: bool = False  # whether `columns` has them all. Only then can the table lack a column.
    # The Storage tables whose columns all arrive here under their own names, as with `SELECT *`.
    takes_all_of: frozenset[str] = frozenset()
    line: SqlLine | None = None  # the statement that last set its columns; None in an input table


class ColumnRead(NamedTuple):
    column: StorageColumn
    line: SqlLine
    is_certain: bool  # not if the name could belong to either of two tables whose columns are unknown


class UnknownColumn(NamedTuple):
    """A name in the SQL that none of the tables in scope has."""

    name: str  # as the warehouse looks it up: Snowflake reads `total` as TOTAL
    line: SqlLine
    tables: tuple[str, ...]  # the workspace tables, CTEs and subqueries in scope, by name
    storage_tables: tuple[str, ...]  # the Storage tables that would supply it: their `takes_all_of`
    choices: tuple[str, ...]  # the columns that they do have


class UnknownTable(NamedTuple):
    name: str  # as the warehouse looks it up
    line: SqlLine
    choices: tuple[str, ...]  # the tables that the workspace has at that point


class NotAnalysed(NamedTuple):
    reason: str  # such as "EXECUTE IMMEDIATE"
    line: SqlLine


class Step(NamedTuple):
    """One statement, with the workspace's tables that it reads and those that it changes."""

    text: str  # with no comments
    line: SqlLine
    reads: frozenset[str]
    changes: frozenset[str]


@dataclass(frozen=True)
class Analysis:
    """What a transformation's SQL does. If it is `not_analysed`, this covers only the statements before that line."""

    tables: Mapping[str, WorkspaceTable]  # the workspace after the last statement; empty if `not_analysed`
    # Each input that the SQL reads, by its key in `inputs`, and where it first does.
    tables_read: Mapping[str, SqlLine]
    reads: tuple[ColumnRead, ...]
    unknown_columns: tuple[UnknownColumn, ...]
    unknown_tables: tuple[UnknownTable, ...]
    steps: tuple[Step, ...]
    not_analysed: NotAnalysed | None = None
