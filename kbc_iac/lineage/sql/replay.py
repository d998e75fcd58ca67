"""The state of one analysis: the statement that it has reached, and what it has found so far."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from sqlglot import exp

from kbc_iac.lineage.sql.analysis import Backend, ColumnRead, SqlLine, Step, UnknownColumn, UnknownTable
from kbc_iac.lineage.sql.limits import MAX_COLUMNS_HANDLED, Budget
from kbc_iac.lineage.sql.parse_statement import ParsedStatement
from kbc_iac.lineage.sql.relation import Name, Relation, Sources


class Replay:
    def __init__(self, backend: Backend) -> None:
        self.is_bigquery = backend == "bigquery"
        self.line = SqlLine(0, 0)  # where the current statement starts
        self.has_pipes = False
        self.tables_read: dict[str, SqlLine] = {}
        self.reads: set[ColumnRead] = set()
        # Keyed by their cause, so that a name that is used many times raises one alarm.
        self.unknown_columns: dict[tuple[str, tuple[str, ...]], UnknownColumn] = {}
        self.unknown_tables: dict[str, UnknownTable] = {}
        self.steps: list[Step] = []
        self._line_breaks: Sequence[int] = ()
        self._columns = Budget(MAX_COLUMNS_HANDLED)

    def enter(self, statement: ParsedStatement) -> None:
        self._line_breaks, self.has_pipes = statement.line_breaks, statement.has_pipes

    def line_of(self, node: exp.Expr) -> SqlLine:
        offset = node.meta_get("start", 0)
        return SqlLine(self.line.script, self.line.lines_down + bisect_left(self._line_breaks, offset))

    def name(self, identifier: exp.Expr) -> Name:
        is_exact = self.is_bigquery or identifier.args.get("quoted")
        text = identifier.name if is_exact else identifier.name.upper()
        return Name(text, self.key(text), self.line_of(identifier))

    def key(self, text: str) -> str:
        return text.upper() if self.is_bigquery else text

    def count(self, relation: Relation) -> Relation:
        """Counts a relation towards the limit on work, and returns it."""
        self._columns.spend(len(relation.columns) + len(relation.stars))
        return relation

    def note_reads(self, columns: Sources, name: Name, *, is_certain: bool) -> None:
        self.reads.update(ColumnRead(column, name.line or self.line, is_certain) for column in columns)

    def note_unknown_column(self, name: Name, tables: Iterable[str], relation: Relation) -> None:
        suppliers = {star.storage_table for star in relation.stars if name.key not in star.without}
        unknown = UnknownColumn(
            name.text,
            name.line or self.line,
            tables=tuple(dict.fromkeys(tables)),
            storage_tables=tuple(sorted(filter(None, suppliers))),
            choices=tuple(dict.fromkeys(column.name.text for column in self.count(relation).columns)),
        )
        cause = (name.key, unknown.storage_tables or unknown.tables)
        if cause not in self.unknown_columns or unknown.line < self.unknown_columns[cause].line:
            self.unknown_columns[cause] = unknown
