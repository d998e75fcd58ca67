"""Works out the columns of each table, and the columns that each job uses. SQL is parsed only when it is needed."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from kbc_iac.lineage.analyse_job import analyse_job
from kbc_iac.lineage.columns import UNKNOWN, Columns, as_loaded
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
            yield from (
                ColumnUse(use.column, job.path_of(use.line), use.is_certain) for use in analysis.reads
            )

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
        producers = self.graph.producers(table)
        written = [self._written_so_far(job, job.output_to(table)) for job in producers]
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
            return as_loaded(dict(output.listed))
        if not (made := analysis.tables.get(output.source or "")):
            return UNKNOWN
        lines = {name: column.line or made.line for name, column in made.columns.items()}
        paths = {name: job.path_of(line) if line else output.path for name, line in lines.items()}
        is_whole = not output.listed or len(output.listed) == len(paths)  # what a subset does is not known
        return as_loaded(
            paths, is_complete=made.is_complete and is_whole, case_matters=job.backend == "snowflake"
        )

    def _analysis_so_far(self, job: Job) -> Analysis | None:
        return analyse_job(
            job, ((read, self._columns.get(read.table, UNKNOWN)) for read in self.graph.inputs(job))
        )


def _union(lists: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for names in lists for name in names))
