"""Which jobs write and which read each table. This needs no SQL parser, so it is quick to build for a whole project."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from kbc_iac.flows.flow_graph import reachable
from kbc_iac.flows.prepare_job import Configs
from kbc_iac.lineage.find_jobs import alias_job, jobs_of, without_values
from kbc_iac.lineage.jobs import Input, Job, JobId
from kbc_iac.lineage.read_mappings import default_buckets
from kbc_iac.model.component_ids import SHARED_CODE, VARIABLES
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.storage_ids import bucket_of, table_key
from kbc_iac.model.table_outline import TableOutline

Tables = Mapping[str, TableOutline]


class TableGraph:
    def __init__(
        self,
        configs: Configs,
        declared: Tables,  # in the files
        stored: Tables | None = None,  # in Storage; None offline
        before: "TableGraph | None" = None,  # the graph that a plan starts from; the two share unchanged jobs
        sensitive: Collection[str] = (),  # values that no name from the SQL may give away
    ) -> None:
        self.configs = configs
        self.declared = declared
        self.stored = stored
        self._sensitive = sensitive
        self.jobs_by_key: dict[ResourceKey, list[Job]] = dict(self._find_jobs(before))
        self.jobs: dict[JobId, Job] = {job.id: job for jobs in self.jobs_by_key.values() for job in jobs}
        self._writers: dict[str, list[Job]] = defaultdict(list)  # by table, and by bucket
        for job in self.jobs.values():
            for name in {*(output.table for output in job.outputs), *job.buckets}:
                self._writers[name].append(job)

    @cached_property
    def tables(self) -> set[str]:
        """Every table that is mapped, declared or in Storage."""
        inputs = (read.table for job in self.jobs.values() for read in job.inputs if read.is_mapped)
        outputs = (output.table for job in self.jobs.values() for output in job.outputs)
        return {*inputs, *outputs, *self.declared, *(self.stored or ())}

    def producers(self, table: str) -> list[Job]:
        """Returns the jobs that name a table as their output, or else those that fill its bucket.

        The configuration whose default bucket it is always counts: a transformation may only prepare its table.
        """
        jobs = self.possible_producers(table)
        if table not in self._writers:
            return jobs
        return [job for job in jobs if job.output_to(table) or bucket_of(table) in default_buckets(job.key)]

    def possible_producers(self, table: str) -> list[Job]:
        naming = self._writers.get(table, [])
        known = {job.key for job in naming}
        return [*naming, *(job for job in self._writers.get(bucket_of(table), ()) if job.key not in known)]

    def readers(self, table: str) -> list[Job]:
        """Returns the jobs that map a table, and those whose SQL seems to read it straight from Storage."""
        return self._readers.get(table, [])

    def inputs(self, job: Job) -> list[Input]:
        """Returns a job's inputs, with a BigQuery name such as in_c_shop.orders turned into the table's id."""
        if job.backend != "bigquery":
            return list(job.inputs)
        ids = (read.table if read.is_mapped else self._bigquery_names.get(read.name) for read in job.inputs)
        return [replace(read, table=table) for read, table in zip(job.inputs, ids, strict=True) if table]

    def written_by(self, job: Job) -> list[str]:
        in_buckets = (table for bucket in sorted(job.buckets) for table in self._by_bucket.get(bucket, ()))
        unnamed = (table for table in in_buckets if job in self.producers(table))
        return list(dict.fromkeys([*(output.table for output in job.outputs), *unnamed]))

    def jobs_that_differ_from(self, other: "TableGraph") -> list[Job]:
        """Returns the jobs that the other graph lacks, or has with another body."""
        return [job for job in self.jobs.values() if job.differs_from(other.jobs.get(job.id))]

    def downstream(self, jobs: Iterable[Job]) -> set[str]:
        """Returns the tables that these jobs write, and all that are made from those."""

        def made_from(table: str) -> Iterator[str]:
            return (made for reader in self.readers(table) for made in self.written_by(reader))

        return reachable((table for job in jobs for table in self.written_by(job)), made_from)

    def upstream_first(self, jobs: Iterable[Job]) -> list[Job]:
        """Sorts jobs so that a table's producers come before its readers, except in and after a loop."""
        needs = {job: self._producers_for(job) for job in jobs}
        sorter = TopologicalSorter(needs)
        order: list[Job] = []
        with suppress(CycleError):
            sorter.prepare()
        while ready := sorter.get_ready():
            order += ready
            sorter.done(*ready)
        return [job for job in dict.fromkeys([*order, *needs]) if job in needs]

    def _producers_for(self, job: Job) -> list[Job]:
        producers = (other for read in self.inputs(job) for other in self.producers(read.table))
        return [other for other in producers if other is not job]

    def _find_jobs(self, before: "TableGraph | None") -> Iterator[tuple[ResourceKey, list[Job]]]:
        old = before.configs if before else {}
        changed = {key for key in {*old, *self.configs} if old.get(key) is not self.configs.get(key)}
        # Shared code and variables go into every configuration that has a `{{ placeholder }}`.
        has_new_inserts = any(key.component in (SHARED_CODE, VARIABLES) for key in changed)
        for key, config in self.configs.items():
            is_same = key not in changed and not (has_new_inserts and "{{" in config.text)
            if before and is_same:
                yield key, before.jobs_by_key[key]
            else:
                yield key, [without_values(job, self._sensitive) for job in jobs_of(config, self.configs)]
        for table, outline in {**(self.stored or {}), **self.declared}.items():
            if outline.alias:
                yield table_key(table), [alias_job(table, outline.alias)]

    @cached_property
    def _readers(self) -> dict[str, list[Job]]:
        readers = defaultdict(list)
        for job in self.jobs.values():
            for table in {read.table for read in self.inputs(job)}:
                readers[table].append(job)
        return readers

    @cached_property
    def _by_bucket(self) -> dict[str, list[str]]:
        tables = defaultdict(list)
        for table in sorted(self.tables):
            tables[bucket_of(table)].append(table)
        return tables

    @cached_property
    def _bigquery_names(self) -> dict[str, str]:
        parts = ((table, *table.rsplit(".", 1)) for table in self.tables)
        return {f"{re.sub('[.-]', '_', bucket)}.{name}": table for table, bucket, name in parts}
