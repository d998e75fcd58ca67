"""Loads a job's inputs into a workspace with no rows, and analyses its SQL there."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from kbc_iac.lineage.columns import Columns
from kbc_iac.lineage.jobs import Input, Job
from kbc_iac.lineage.sql.analysis import Analysis, Backend, StorageColumn, WorkspaceColumn, WorkspaceTable


class _Load(NamedTuple):
    name: str
    table: str = ""
    columns: tuple[tuple[str, str], ...] = ()  # each one's name in Storage, and in the workspace
    is_complete: bool = False
    takes_all: bool = False


def analyse_job(job: Job, inputs: Iterable[tuple[Input, Columns]]) -> Analysis | None:
    """Returns what a job's SQL does if its input tables have these columns, or None if it has no SQL."""
    if job.backend is None:
        return None
    loads = (*map(_Load, job.other_inputs), *(_load(read, columns) for read, columns in inputs))
    return _analyse(tuple(script.text for script in job.scripts), job.backend, loads)


def _load(read: Input, columns: Columns) -> _Load:
    if read.selected:
        return _Load(read.name, read.table, tuple(read.selected.items()), is_complete=True)
    unchanged = tuple((name, name) for name in columns.names)
    return _Load(read.name, read.table, unchanged, columns.is_complete, takes_all=True)


@lru_cache(maxsize=4096)  # most jobs are the same before and after a plan, and in every environment
def _analyse(scripts: tuple[str, ...], backend: Backend, loads: tuple[_Load, ...]) -> Analysis:
    from kbc_iac.lineage.sql.run_scripts import analyse_sql

    return analyse_sql(scripts, backend, {load.name: _in_workspace(load) for load in loads})


def _in_workspace(load: _Load) -> WorkspaceTable:
    columns = {new: WorkspaceColumn(frozenset({StorageColumn(load.table, old)})) for old, new in load.columns}
    return WorkspaceTable(columns, load.is_complete, frozenset([load.table] if load.takes_all else ()))
