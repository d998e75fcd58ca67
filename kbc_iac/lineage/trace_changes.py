"""Follows a plan's changes downstream: which tables and columns change, and which readers that reaches or breaks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from kbc_iac.lineage.checks.outputs import path_of_missing
from kbc_iac.lineage.columns import Columns
from kbc_iac.lineage.data_flow import DataFlow
from kbc_iac.lineage.job_names import JobNames
from kbc_iac.lineage.jobs import Job
from kbc_iac.lineage.next_runs import NextRuns
from kbc_iac.lineage.orphaned_tables import Orphan, orphaned_tables
from kbc_iac.lineage.recipes import recipe
from kbc_iac.lineage.sql.analysis import StorageColumn
from kbc_iac.model.content import CONFIG
from kbc_iac.model.impact import Impact, Reader, TableChange, Use
from kbc_iac.model.json_values import JsonPath
from kbc_iac.model.storage_ids import table_key

_WORST_FIRST = ("dropped", "orphaned", "added", "changed")


class Trace:
    def __init__(self, before: DataFlow, after: DataFlow, names: JobNames) -> None:
        self._before, self._after = before, after
        self._names = names
        self._old_jobs = before.graph.jobs
        self.changed = after.graph.jobs_that_differ_from(before.graph)

    @cached_property
    def orphans(self) -> list[Orphan]:
        return list(orphaned_tables(self._before.graph, self._after))

    @cached_property
    def reached(self) -> list[Job]:
        """The changed jobs, and those that read or write a table whose columns change."""
        before, after = self._before.graph, self._after.graph
        jobs = list(self.changed)
        for table, outline in after.declared.items():
            if outline != before.declared.get(table):
                jobs += (*after.producers(table), *after.readers(table))
        jobs = after.upstream_first(jobs)
        seen = set(jobs)
        for job in jobs:  # grows as it goes
            # Analysed first with its inputs' columns, which the checks need, so that it is parsed once.
            self._after.analysis(job)
            for table in (output.table for output in job.outputs):
                if self._after.written(job, table) != self._after.written_before(job, table):
                    jobs += [reader for reader in after.readers(table) if reader not in seen]
                    seen.update(after.readers(table))
        return jobs

    def impacts(self, now: datetime) -> list[Impact]:
        found = [pair for job in self.reached for pair in self._of_job(job)]
        known = {(impact.table, impact.column) for impact, _ in found}
        found += (*self._of_orphans(), *self._of_dropped_in_files(known))
        if not found:
            return []
        runs = NextRuns(self._after, lambda key: str(self._names.addresses.get(key, key)), now)
        impacts = (replace(impact, next_runs=runs.of({job.key for job in jobs})) for impact, jobs in found)
        return sorted(impacts, key=lambda impact: (_WORST_FIRST.index(impact.change), impact.table))

    def _of_job(self, job: Job) -> Iterator[tuple[Impact, list[Job]]]:
        """Yields each impact with the jobs whose next run will show it."""
        address = self._names.name(job)
        old = self._old_jobs.get(job.id)
        is_changed = job.differs_from(old)
        for table in self._after.graph.written_by(job):
            if not is_changed and self._after.takes_all_of(job, table):
                continue  # it only updates the table, whose change is listed for its producer
            if of_columns := list(self._of_columns(job, table)):
                yield from ((impact, [job]) for impact in of_columns)
            elif old is None or old not in self._before.graph.producers(table):
                # A new table is of interest only if something is already waiting for it.
                if any(reader.id in self._old_jobs for reader in self._after.graph.readers(table)):
                    change: TableChange = "changed" if self._before.graph.producers(table) else "added"
                    yield Impact(address, table, None, change, self._table_readers(table)), [job]
            elif is_changed and recipe(old, table, self._before) != recipe(job, table, self._after):
                yield Impact(address, table, None, "changed", self._table_readers(table)), [job]

    def _of_columns(self, job: Job, table: str) -> Iterator[Impact]:
        written, earlier = self._after.written(job, table), self._after.written_before(job, table)
        if (output := job.output_to(table)) is None:
            return
        address = self._names.name(job)
        blocking = self._after.blocking_columns(job, output) if job.id.kind != "alias" else ()
        for column in filter(written.lacks, earlier.names):
            place = self._names.place(job, path_of_missing(job, output, column, self._after))
            readers = self._column_readers(StorageColumn(table, column))
            yield Impact(address, table, column, "dropped", readers, place, column in blocking)
        for column in filter(earlier.lacks, written.names):
            place = self._names.place(job, written.paths.get(column, output.path))
            takers = (other for other in self._after.readers(table) if self._after.takes_all_of(other, table))
            readers = self._readers((taker, "takes-all", None) for taker in takers)
            yield Impact(address, table, column, "added", readers, place)

    def _of_orphans(self) -> Iterator[tuple[Impact, list[Job]]]:
        for table, producer, readers in self.orphans:
            address = self._names.name(producer)
            yield Impact(address, table, None, "orphaned", self._table_readers(table)), readers

    def _of_dropped_in_files(self, known: set[tuple[str, str | None]]) -> Iterator[tuple[Impact, list[Job]]]:
        """Yields the columns that a table's own file drops, unless a producer drops them too."""
        for table in self._after.graph.declared:
            address = str(self._names.addresses[table_key(table)])
            kept = self._after.kept_columns(table)
            for column in self._before.kept_columns(table):
                if column not in kept and (table, column) not in known:
                    readers = self._column_readers(StorageColumn(table, column))
                    yield Impact(address, table, column, "dropped", readers), self._after.readers(table)

    def _table_readers(self, table: str) -> tuple[Reader, ...]:
        return self._readers(
            (job, "trigger" if job.id.kind == "trigger" else "reads", self._after.tables_read(job)[table])
            for job in self._after.readers(table)
        )

    def _column_readers(self, column: StorageColumn) -> tuple[Reader, ...]:
        uses = ((job, self._use_of(column, job)) for job in self._after.readers(column.table))
        return self._readers((job, *use) for job, use in uses if use)

    def _use_of(self, column: StorageColumn, job: Job) -> tuple[Use, JsonPath | None] | None:
        """Says how a job, as it will be, uses a column that is about to go."""
        same_name = Columns((column.name,), case_matters=self._before.columns(column.table).case_matters).has
        # Its SQL is resolved against today's tables, which still have the column.
        uses = [
            use
            for use in self._before.uses(job)
            if use.column.table == column.table and same_name(use.column.name)
        ]
        moved = {  # to another table that the same SQL joins
            path
            for (table, name), path, _ in self._after.uses(job)
            if table != column.table and same_name(name) and self._after.columns(table).has(name)
        }
        if uses := [use for use in uses if use.path not in moved]:
            first = max(uses, key=lambda use: use.is_certain)
            return "names" if first.is_certain else "may-name", first.path
        if (analysis := self._after.analysis(job)) and analysis.not_analysed:
            return "not-analysed", job.path_of(analysis.not_analysed.line)
        return ("takes-all", None) if self._after.takes_all_of(job, column.table) else None

    def _readers(self, uses: Iterable[tuple[Job, Use, JsonPath | None]]) -> tuple[Reader, ...]:
        readers = (
            Reader(
                self._names.address(job),
                job.key.component if job.key.kind == CONFIG else None,
                job.key.id,
                job.row,
                use,
                None if path is None else self._names.place(job, path),
            )
            for job, use, path in uses
        )
        return tuple(sorted(readers, key=_broken_first))


def _broken_first(reader: Reader) -> tuple[bool, str, str]:
    return not reader.breaks, reader.address or "~", reader.id  # those with no address come last
