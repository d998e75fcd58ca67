"""Checks that a job will find the tables and columns that it reads."""

from collections.abc import Iterable
from itertools import islice

from kbc_iac.lineage.data_flow import DataFlow
from kbc_iac.lineage.job_names import JobNames
from kbc_iac.lineage.jobs import Input, Job
from kbc_iac.lineage.sql.analysis import Analysis, UnknownColumn
from kbc_iac.model.check_findings import Finding, Findings, note_at, warning_at
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import JsonPath

_MOST_NAMES = 100  # to report for one job: looking for each one's close match takes time


def check_inputs(job: Job, data: DataFlow, names: JobNames) -> Findings:
    for read in job.inputs:
        for column, path in (*read.listed, *read.filtered_by):
            if data.columns(read.table).lacks(column):
                yield _not_in_table(job, read.table, column, path, data, names)
        yield from _check_selection(job, read, names)
    if analysis := data.analysis(job):
        yield from _check_sql(job, analysis, data, names)


def _not_in_table(
    job: Job, table: str, column: str, path: JsonPath, data: DataFlow, names: JobNames
) -> Finding:
    """Builds the finding for a column that a table in Storage will not have, with the reason why not."""
    producers, stored = data.graph.producers(table), data.graph.stored
    if producers and all(data.written(producer, table).is_closed for producer in producers):
        reason = f"is not written by {names.listed(producers)}"
    else:
        reason = "is not in Storage" if table in (stored or ()) else "is not declared"
    if stored is None:
        reason += ", so it fails in a fresh project"
    elif column in data.kept_columns(table):
        reason += ", so it fails once the column is deleted"
    subject = f"{table}.{column}"
    message = f"{names.name(job)} reads {subject}, which {reason}"
    hint = correction(column, data.columns(table).names, job)
    return warning_at("unknown-column", message, hint, path, subject)


def correction(
    name: str, choices: Iterable[str], job: Job, otherwise: str = "correct the name, or stop reading it"
) -> str:
    """Returns a hint for a name that is not found. On Snowflake, the usual cause is a missing pair of quotes."""
    same_letters = next((choice for choice in choices if choice.lower() == name.lower()), None)
    if same_letters and job.backend == "snowflake" and (name.isupper() or same_letters.isupper()):
        return f'did you mean "{same_letters}"? Snowflake turns a name with no quotes into upper case'
    return did_you_mean(name, choices, otherwise)


def _check_selection(job: Job, read: Input, names: JobNames) -> Findings:
    if not read.selected:
        return
    selected = {name.lower() for pair in read.selected.items() for name in pair}
    for column, path in read.listed:
        if column.lower() not in selected:
            subject = f"{read.table}.{column}"
            message = f"{names.name(job)} reads {subject}, which its input mapping leaves out"
            yield warning_at("unknown-column", message, "add it to the mapping's `columns`", path, subject)


def _check_sql(job: Job, analysis: Analysis, data: DataFlow, names: JobNames) -> Findings:
    has_alarms = analysis.unknown_tables or analysis.unknown_columns
    defaults = data.flows.replaced_values(job) if has_alarms else ()

    def is_certain(name: str) -> bool:
        """Says no for a name that is made from a variable's default, which a flow may replace."""
        return not any(value.lower() in name.lower() for value in defaults)

    tables = (table for table in analysis.unknown_tables if is_certain(table.name))
    for table, line, choices in islice(tables, _MOST_NAMES):
        message = f'{names.name(job)} reads the table "{table}", which is neither mapped nor created before'
        hint = correction(table, choices, job, f"add an input mapping with `destination: {table}`")
        yield warning_at("unmapped-table", message, hint, job.path_of(line), table)
    columns = (column for column in analysis.unknown_columns if is_certain(column.name))
    for column in islice(columns, _MOST_NAMES):
        yield _unknown_in_sql(job, column, data, names)
    if stop := analysis.not_analysed:
        message = f"the SQL of {names.name(job)} is not analysed from here on: {stop.reason}"
        yield note_at("not-analysed", message, "", job.path_of(stop.line))


def _unknown_in_sql(job: Job, column: UnknownColumn, data: DataFlow, names: JobNames) -> Finding:
    path = job.path_of(column.line)
    if column.storage_tables:
        return _not_in_table(job, _likeliest_table(column, data), column.name, path, data, names)
    named = [table for table in column.tables if " " not in table]  # and not "a subquery"
    subject = ".".join([*named[:1], column.name])
    searched = " or ".join(column.tables) or "any table"
    message = f"{names.name(job)} reads {subject}, but that is not a column of {searched}"
    return warning_at("unknown-column", message, correction(column.name, column.choices, job), path, subject)


def _likeliest_table(column: UnknownColumn, data: DataFlow) -> str:
    """Picks the joined table that a name was meant for: the one that had it, or that has one much like it."""

    def likelihood(table: str) -> tuple[bool, bool]:
        had_it = data.before is not None and data.before.columns(table).has(column.name)
        return had_it, bool(did_you_mean(column.name, data.columns(table).names))

    return max(column.storage_tables, key=likelihood)
