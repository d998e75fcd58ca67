"""Works out the columns of each table, and the columns that each job uses. SQL is parsed only when it is needed."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from kbc_iac.lineage.analyse_job import analyse_job
from kbc_iac.lineage.columns import UNKNOWN, Columns, as_loaded
from kbc_iac.lineage.flow_tasks import FlowTasks
from kbc_iac.lineage.graph import TableGraph
from kbc_iac.lineage.jobs import Job, Output
from kbc_iac.lineage.sql.analysis import Analysis, StorageColumn
from kbc_iac.model.json_values import JsonPath


class ColumnUse(NamedTuple):
    column: StorageColumn
    path: JsonPath
    is_certain: bool = True


class DataFlow:
    def __init__(self, graph: TableGraph, before: "DataFlow | None" = None) -> None:
        self.graph = graph
        self.flows = FlowTasks(graph)
        self.before = before  # in a plan: the project as it is now
        self._columns: dict[str, Columns] = {}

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
        return self.written_to(job, job.output_to(table))

    def written_to(self, job: Job, output: Output | None) -> Columns:
        for table in self._tables_passed_on(job, output):
            self.columns(table)
        return self._written_so_far(job, output)

    def written_before(self, job: Job, table: str) -> Columns:
        """Returns the columns that a job writes now, before a plan is applied, or those of the job that it replaces."""
        if self.before is None:
            return UNKNOWN
        former = self.before.graph.producers(table)
        staying = {each.id for each in self.graph.producers(table)}
        olds = [old for old in former if old.id == job.id] or [old for old in former if old.id not in staying]
        if len(olds) != 1:
            return UNKNOWN
        written = self.before.written(olds[0], table)
        # If its configuration does not tell, Storage does: a job writes every column of its table, or it fails.
        is_known_now = self._written_so_far(job, job.output_to(table)).is_closed
        return self.before.columns(table) if is_known_now and not written.is_closed else written

    def blocking_columns(self, job: Job, output: Output) -> list[str]:
        """Returns the columns that fail a job's next load, because Storage has them and the job does not write them."""
        if self.takes_all_of(job, output.table):
            return []
        stored = (self.graph.stored or {}).get(output.table)
        expected = stored.columns if stored else self.written_before(job, output.table).names
        return list(filter(self.written_to(job, output).lacks, expected))

    def analysis(self, job: Job) -> Analysis | None:
        """Returns what a job's SQL does, or None if it has none."""
        return analyse_job(job, ((read, self.columns(read.table)) for read in self.graph.inputs(job)))

    def tables_read(self, job: Job) -> dict[str, JsonPath]:
        """Returns each table that a job reads, and where it says so."""
        inputs = self.graph.inputs(job)
        mapped = {read.table: read.path for read in reversed(inputs) if read.is_mapped}
        unmapped = [read for read in inputs if not read.is_mapped]
        lines = analysis.tables_read if unmapped and (analysis := self._analysis_so_far(job)) else {}
        return {read.table: job.path_of(lines[read.name]) for read in unmapped if read.name in lines} | mapped

    def readers(self, table: str) -> list[Job]:
        return [job for job in self.graph.readers(table) if table in self.tables_read(job)]

    def uses(self, job: Job) -> Iterator[ColumnUse]:
        """Yields each place where a job names a column of a table in Storage."""
        for read in job.inputs:
            for name, path in (*read.listed, *read.filtered_by):
                yield ColumnUse(StorageColumn(read.table, name), path)
        if analysis := self.analysis(job):
            for use in analysis.reads:
                yield ColumnUse(use.column, job.path_of(use.line), use.is_certain)

    def takes_all_of(self, job: Job, table: str) -> bool:
        """Says whether a job takes whatever columns a table has, as `SELECT *` or a Google Sheets writer does."""
        if analysis := self._analysis_so_far(job):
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
        producers = self.graph.possible_producers(table)
        # A job that passes a table on to itself starts from what the others write, or from what Storage has.
        others = [job for job in producers if table not in self._tables_passed_on(job, job.output_to(table))]
        if len(others) < len(producers):
            self._columns[table] = self._written_by_all(others, table)
        return self._written_by_all(producers, table)

    def _written_by_all(self, producers: list[Job], table: str) -> Columns:
        written = [self._written_so_far(job, job.output_to(table)) for job in producers]
        names = _union(columns.names for columns in written)
        kept = self.kept_columns(table)
        case_matters = bool(written) and all(columns.case_matters for columns in written)
        if written and all(columns.is_closed for columns in written):
            # A column that a plan stops writing must be deleted before the table can be loaded again.
            dropped = _union(self.written_before(job, table).names for job in producers) if kept else ()
            renamed = frozenset(letters for columns in written for letters in columns.renamed)
            staying = (name for name in kept if name not in dropped)
            return Columns(_union([names, staying]), not renamed, case_matters, renamed)
        # A producer may add to a declared table, but not to a stored one unless something about it changes.
        is_stored = table in (self.graph.stored or ()) and table not in self._changing
        return Columns(_union([kept, names]), bool(kept) and (is_stored or not producers), case_matters)

    @cached_property
    def _changing(self) -> set[str]:
        """The tables that a plan's changed jobs write, and all that are made from those."""
        if self.before is None:
            return set()
        return self.graph.downstream(self.graph.jobs_that_differ_from(self.before.graph))

    def _tables_passed_to(self, table: str) -> Iterator[str]:
        for job in self.graph.producers(table):
            yield from self._tables_passed_on(job, job.output_to(table))

    def _tables_passed_on(self, job: Job, output: Output | None) -> list[str]:
        """Returns the tables whose columns decide an output's. Most SQL names all its columns, and so needs none."""
        can_pass_on = job.backend or job.id.kind == "alias"
        needs_inputs = can_pass_on and not self._written_so_far(job, output).is_complete
        return [read.table for read in self.graph.inputs(job)] if needs_inputs else []

    def _written_so_far(self, job: Job, output: Output | None) -> Columns:
        """Like `written_to`, but takes an input table whose columns have not been worked out yet as unknown."""
        if output is None:
            return UNKNOWN
        if job.id.kind == "alias" and not output.listed:
            return self._columns.get(job.inputs[0].table, UNKNOWN)
        if not (analysis := self._analysis_so_far(job)):
            return output.listed_columns
        if not (made := analysis.tables.get(output.source or "")):
            return UNKNOWN
        lines = {name: column.line or made.line for name, column in made.columns.items()}
        paths = {name: job.path_of(line) if line else output.path for name, line in lines.items()}
        is_whole = not output.listed or len(output.listed) == len(paths)  # what a subset does is not known
        is_complete = made.is_complete and is_whole
        return as_loaded(paths, is_complete=is_complete, case_matters=job.backend == "snowflake")

    def _analysis_so_far(self, job: Job) -> Analysis | None:
        inputs = ((read, self._columns.get(read.table, UNKNOWN)) for read in self.graph.inputs(job))
        return analyse_job(job, inputs)


def _union(lists: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for names in lists for name in names))
