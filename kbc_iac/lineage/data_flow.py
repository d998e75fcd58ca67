"""Works out the columns of each table, and the columns that each job uses. SQL is parsed only when it is needed."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from kbc_iac.lineage.graph import TableGraph
from kbc_iac.lineage.jobs import Input, Job, Output
from kbc_iac.lineage.sql.analysis import Analysis, StorageColumn, WorkspaceColumn, WorkspaceTable
from kbc_iac.model.json_values import JsonPath

TIMESTAMP = "_timestamp"  # Storage keeps this column in every table, and no job writes it
# Keboola rewrites any other name as it loads the table.
_KEPT_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_]*[A-Za-z0-9])?")


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...] = ()
    is_complete: bool = False  # only then can a column be missing
    case_matters: bool = False  # it is known to matter only for what Snowflake writes
    paths: Mapping[str, JsonPath] = field(default_factory=dict, compare=False)  # where a job names each

    def has(self, name: str) -> bool:
        return name in self.names or (not self.case_matters and name.lower() in map(str.lower, self.names))

    def lacks(self, name: str) -> bool:
        return self.is_complete and name != TIMESTAMP and not self.has(name)


UNKNOWN = Columns()


class ColumnUse(NamedTuple):
    column: StorageColumn
    path: JsonPath
    is_certain: bool = True


class DataFlow:
    def __init__(self, graph: TableGraph, before: "DataFlow | None" = None) -> None:
        self.graph = graph
        self.before = before  # in a plan: the project as it is now
        self._columns: dict[str, Columns] = {}
        self._analyse = cache(self._analyse_with)

    def columns(self, table: str) -> Columns:
        """Returns the columns that a table has once all of its producers have run."""
        waiting = {} if table in self._columns else {table: self._tables_passed_to(table)}
        while waiting:  # a loop, since a chain of `SELECT *` can be too long for recursion
            last = next(reversed(waiting))
            needed = next(waiting[last], None)
            if needed is None:
                self._columns[last] = self._work_out(last)
                del waiting[last]
            elif needed not in self._columns and needed not in waiting:
                waiting[needed] = self._tables_passed_to(needed)
        return self._columns[table]

    def written(self, job: Job, table: str) -> Columns:
        """Returns the columns that one job writes to a table."""
        return self._written(job, job.output_to(table), self.columns)

    def written_to(self, job: Job, output: Output) -> Columns:
        return self._written(job, output, self.columns)

    def written_before(self, job: Job, table: str) -> Columns:
        """Returns the columns that the same job writes now, before a plan is applied."""
        old = self.before and self.before.graph.jobs.get(job.id)
        return self.before.written(old, table) if self.before and old else UNKNOWN

    def blocking_columns(self, job: Job, output: Output) -> list[str]:
        """Returns the columns that fail a job's next load, because Storage has them and the job does not write them."""
        stored = (self.graph.stored or {}).get(output.table)
        expected = stored.columns if stored else self.written_before(job, output.table).names
        return list(filter(self.written_to(job, output).lacks, expected))

    def analysis(self, job: Job) -> Analysis | None:
        """Returns what a job's SQL does, or None if it has none."""
        return self._analysis(job, self.columns)

    def tables_read(self, job: Job) -> dict[str, JsonPath]:
        """Returns each table that a job reads, and where it says so."""
        inputs = self.graph.inputs(job)
        mapped = {read.table: read.path for read in reversed(inputs) if read.is_mapped}
        unmapped = [read for read in inputs if not read.is_mapped]
        lines = analysis.tables_read if unmapped and (analysis := self._without_inputs(job)) else {}
        return {read.table: job.path_of(lines[read.name]) for read in unmapped if read.name in lines} | mapped

    def readers(self, table: str) -> list[Job]:
        return [job for job in self.graph.readers(table) if table in self.tables_read(job)]

    def uses(self, job: Job) -> Iterator[ColumnUse]:
        """Yields each place where a job names a column of a table in Storage."""
        for read in job.inputs:
            for name, path in (*read.listed, *read.filtered_by):
                yield ColumnUse(StorageColumn(read.table, name), path)
        if analysis := self.analysis(job):
            yield from (
                ColumnUse(use.column, job.path_of(use.line), use.is_certain) for use in analysis.reads
            )

    def takes_all_of(self, job: Job, table: str) -> bool:
        """Says whether a job takes whatever columns a table has, as `SELECT *` or a Google Sheets writer does."""
        if analysis := self._without_inputs(job):
            made = (analysis.tables.get(output.source or "") for output in job.outputs)
            return any(table in result.takes_all_of for result in made if result)
        is_trigger = job.id.kind == "trigger"
        return not is_trigger and any(read.table == table and not read.listed for read in job.inputs)

    def kept_columns(self, table: str) -> tuple[str, ...]:
        """Returns the columns that a table has whatever its producers write: those in Storage or in its file."""
        outlines = ((self.graph.stored or {}).get(table), self.graph.declared.get(table))
        real = (outline for outline in outlines if outline and not outline.alias)
        return _union(outline.columns for outline in real)

    def _work_out(self, table: str) -> Columns:
        producers = self.graph.producers(table)
        written = [self._written(job, job.output_to(table), self._known_so_far) for job in producers]
        names, kept = _union(columns.names for columns in written), self.kept_columns(table)
        case_matters = bool(written) and all(columns.case_matters for columns in written)
        if written and all(columns.is_complete for columns in written):
            # A column that a plan stops writing must be deleted before the table can be loaded again.
            dropped = self.before.produced(table) if self.before and kept else ()
            return Columns(
                _union([names, (name for name in kept if name not in dropped)]), True, case_matters
            )
        # A producer may add to a declared table, but not to a stored one unless something about it changes.
        is_stored = table in (self.graph.stored or ()) and table not in self._changing
        return Columns(_union([kept, names]), bool(kept) and (is_stored or not producers), case_matters)

    def produced(self, table: str) -> tuple[str, ...]:
        """Returns the columns that a table's producers are known to write."""
        return _union(self.written(job, table).names for job in self.graph.producers(table))

    @cached_property
    def _changing(self) -> set[str]:
        old = self.before.graph.jobs if self.before else self.graph.jobs
        jobs = self.graph.jobs.values()
        changed = (job for job in jobs if job.id not in old or old[job.id].body != job.body)
        return self.graph.downstream(changed)

    def _known_so_far(self, table: str) -> Columns:
        return self._columns.get(table, UNKNOWN)  # missing only in a loop of tables

    def _tables_passed_to(self, table: str) -> Iterator[str]:
        """Yields the tables whose columns decide this one's."""
        for job in self.graph.producers(table):
            can_pass_on = job.backend or job.id.kind == "alias"
            if can_pass_on and not self._written(job, job.output_to(table), _unknown).is_complete:
                yield from (read.table for read in self.graph.inputs(job))

    def _written(self, job: Job, output: Output | None, columns_of: Callable[[str], Columns]) -> Columns:
        if output is None:
            return UNKNOWN
        if not job.backend:
            follows_source = job.id.kind == "alias" and not output.listed
            return columns_of(job.inputs[0].table) if follows_source else _as_stored(dict(output.listed))
        # Most SQL names all of its columns. Then the tables upstream need not be analysed.
        made = self._made(job, output, _unknown)
        if made and not made.is_complete:
            made = self._made(job, output, columns_of)
        if made is None:
            return UNKNOWN
        lines = {name: column.line or made.line for name, column in made.columns.items()}
        paths = {name: job.path_of(line) if line else output.path for name, line in lines.items()}
        is_whole = not output.listed or len(output.listed) == len(paths)  # what a subset does is not known
        case_matters = job.backend == "snowflake"
        return _as_stored(paths, is_complete=made.is_complete and is_whole, case_matters=case_matters)

    def _made(self, job: Job, output: Output, columns_of: Callable[[str], Columns]) -> WorkspaceTable | None:
        analysis = self._analysis(job, columns_of)
        return analysis.tables.get(output.source or "") if analysis else None

    def _without_inputs(self, job: Job) -> Analysis | None:
        return self._analysis(job, _unknown)

    def _analysis(self, job: Job, columns_of: Callable[[str], Columns]) -> Analysis | None:
        if not job.backend:
            return None
        inputs = self.graph.inputs(job)
        return self._analyse(
            job, tuple(UNKNOWN if read.selected else columns_of(read.table) for read in inputs)
        )

    def _analyse_with(self, job: Job, columns: tuple[Columns, ...]) -> Analysis:
        from kbc_iac.lineage.sql.run_scripts import analyse_sql

        assert job.backend
        inputs = zip(self.graph.inputs(job), columns, strict=True)
        workspace = {name: WorkspaceTable() for name in job.other_inputs}
        workspace |= {read.name: _in_workspace(read, known) for read, known in inputs}
        return analyse_sql([script.text for script in job.scripts], job.backend, workspace)


def _unknown(_table: str) -> Columns:
    return UNKNOWN


def _union(lists: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for names in lists for name in names))


def _as_stored(
    paths: Mapping[str, JsonPath], *, is_complete: bool = True, case_matters: bool = False
) -> Columns:
    """Returns a job's columns as Storage gets them. A name that Keboola would rewrite is not predicted."""
    kept = {name: path for name, path in paths.items() if _KEPT_NAME.fullmatch(name)}
    is_predictable = bool(kept) and paths.keys() <= {*kept, TIMESTAMP}
    return Columns(tuple(kept), is_complete and is_predictable, case_matters, kept)


def _in_workspace(read: Input, columns: Columns) -> WorkspaceTable:
    names = read.selected or {name: name for name in columns.names}
    loaded = {new: WorkspaceColumn(frozenset({StorageColumn(read.table, old)})) for old, new in names.items()}
    if read.selected:
        return WorkspaceTable(loaded, is_complete=True)
    return WorkspaceTable(loaded, columns.is_complete, takes_all_of=frozenset({read.table}))
