"""Finds the tables that a plan stops writing while something still reads them. No job fails: the rows only go stale."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbc_iac.lineage.data_flow import DataFlow
from kbc_iac.lineage.graph import TableGraph
from kbc_iac.lineage.jobs import Job
from kbc_iac.model.component_ids import default_bucket
from kbc_iac.model.json_values import leaves


class Orphan(NamedTuple):
    table: str
    producer: Job  # as it was
    readers: list[Job]


def orphaned_tables(before: TableGraph, after: DataFlow) -> Iterator[Orphan]:
    for job in before.jobs_that_differ_from(after.graph):
        written = before.written_by(job)
        lost = [table for table in written if _has_lost_producer(table, job, before, after.graph)]
        for table in (*lost, *_guessed_losses(job, before, after.graph)):
            if readers := after.readers(table):
                yield Orphan(table, job, readers)


def _has_lost_producer(table: str, old: Job, before: TableGraph, after: TableGraph) -> bool:
    earlier = {job.id for job in before.producers(table) if job is not old}

    def carries_on(job: Job) -> bool:
        if job.id in earlier:  # unless it only updates the rows that are there
            return {read.table for read in job.inputs} != {table}
        # A table that a job named does not pass to one that has been filling the same bucket all along.
        return bool(job.output_to(table)) or not old.output_to(table) or job.key not in before.configs

    return not any(map(carries_on, after.producers(table)))


def _guessed_losses(row: Job, before: TableGraph, after: TableGraph) -> list[str]:
    """Guesses which tables of the default bucket go with a removed row that names no output."""
    remaining = after.jobs_by_key.get(row.key)
    if row.id in after.jobs or not remaining:
        return []
    lost = _guessed_tables(row, before).difference(*(_guessed_tables(job, after) for job in remaining))
    return sorted(table for table in lost if not any(job.output_to(table) for job in after.producers(table)))


def _guessed_tables(job: Job, graph: TableGraph) -> set[str]:
    """Returns the tables that a row with no known output may write: one for its id, its name and each of its texts."""
    row = graph.configs[job.key].row(job.row) if job.row else None
    if row is None or job.outputs or job.buckets:
        return set()
    words = (row.id, row.name, *(value for _, value in leaves(row.configuration)))
    texts = [word.removesuffix(".csv") for word in words if isinstance(word, str)]
    names = {re.sub(r"[^\w-]+", joiner, text) for text in texts for joiner in "-_"}
    return {f"{default_bucket(job.key)}.{cased}" for name in names for cased in (name, name.lower())}
