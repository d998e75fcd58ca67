"""Buckets and tables: what a plan and an apply cost as they grow, and whether Storage's jobs overlap."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import click

from benchmarks.measuring import median
from benchmarks.projects import storage_files
from benchmarks.stack import open_stack
from benchmarks.tools import Ours

SIZES = (10, 2000)
JOB_SECONDS = 1
SLOW_TABLES = 16


def measure_storage(runs):
    click.echo("\n| Tables | Job | kbc-iac | Memory | Requests |\n|---:|---|---:|---:|---:|")
    for size in SIZES:
        with _project(size) as ours:
            _row(size, "create everything", ours.apply())
            _row(size, "plan, nothing changed", median(ours.plan() for _ in range(runs)))
    for parallelism in (1, 16):
        with _project(SLOW_TABLES, JOB_SECONDS) as ours:
            title = f"create, with jobs of {JOB_SECONDS} s and `--parallelism {parallelism}`"
            _row(SLOW_TABLES, title, ours.apply("--parallelism", parallelism))


@contextmanager
def _project(size, job_seconds=0):
    with tempfile.TemporaryDirectory() as name, open_stack(Path(name), "127.0.0.1", 0, job_seconds) as stack:
        ours = Ours(stack, Path(name, "ours"), ())
        ours.write(storage_files(size))
        yield ours


def _row(size, title, cost):
    click.echo("| " + " | ".join([f"{size:,}", title, *cost.cells()]) + " |")
