"""Follows columns through `SELECT *`, aliases and links, where a table's columns are not all known.

A column that any file names is then looked for on both sides of the copy.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from kbc_iac.lineage_report.project_nodes import ProjectTable
from kbc_iac.lineage_report.view import ColumnNode, Edge, JobNode, StepNode
from kbc_iac.model.diagnostics import Place

_Column = tuple[ProjectTable, str]


@dataclass(frozen=True, eq=False)
class TableCopy:
    """Every column of the sources arrives in the target under its own name."""

    sources: tuple[ProjectTable, ...]
    target: ProjectTable
    job: JobNode
    place: Place | None
    named: frozenset[str] = frozenset()  # the target's columns whose sources are known already


def copied_columns(copies: Sequence[TableCopy], confirmed: Set[ColumnNode]) -> Iterator[Edge]:
    """`confirmed` are the columns that a reader certainly names, so their tables must have them."""
    tracer = _Tracer(copies, confirmed)
    sources = dict.fromkeys(source for copy in copies for source in copy.sources)
    targets = dict.fromkeys(copy.target for copy in copies)
    # Down first: a column that one source is known to have need not be looked for in the others.
    tracer.follow_down(_columns_of(sources))
    tracer.follow_up(_columns_of(targets))
    tracer.follow_down(_columns_of(sources))
    for (copy, name), origins in tracer.origins.items():
        step = StepNode(copy.job)
        for source, is_certain in origins.items():
            yield Edge(source.column(name), step, copy.place, is_certain)
        yield Edge(step, copy.target.column(name), copy.place)


def _columns_of(tables: Iterable[ProjectTable]) -> list[_Column]:
    return [(table, name) for table in tables for name in table.project.columns[table.id]]


class _Tracer:
    """Uses loops and no recursion, since a chain of copies can be long or go round."""

    def __init__(self, copies: Sequence[TableCopy], confirmed: Set[ColumnNode]) -> None:
        self._confirmed = confirmed
        # For each column of a copy: the tables that it comes from, and whether each is certain.
        self.origins: dict[tuple[TableCopy, str], dict[ProjectTable, bool]] = defaultdict(dict)
        self._out_of: dict[ProjectTable, list[TableCopy]] = defaultdict(list)
        self._into: dict[ProjectTable, list[TableCopy]] = defaultdict(list)
        for copy in copies:
            self._into[copy.target].append(copy)
            for source in copy.sources:
                self._out_of[source].append(copy)

    def follow_down(self, columns: list[_Column]) -> None:
        for table, name in columns:  # the list grows on the way
            exists = table.known_columns.has(name) or table.column(name) in self._confirmed
            for copy in self._out_of[table]:
                if name not in copy.named and table not in self.origins[copy, name]:
                    self.origins[copy, name][table] = exists or len(copy.sources) == 1
                    copy.target.column(name)
                    columns.append((copy.target, name))

    def follow_up(self, columns: list[_Column]) -> None:
        for table, name in columns:
            for copy in self._into[table]:
                if name not in copy.named and (copy, name) not in self.origins:
                    candidates = [source for source in copy.sources if not source.known_columns.lacks(name)]
                    for source in candidates:
                        self.origins[copy, name][source] = len(candidates) == 1
                        source.column(name)
                        columns.append((source, name))
