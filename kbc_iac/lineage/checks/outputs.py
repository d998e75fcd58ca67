"""Checks that a job makes its output tables, and that they can be loaded into the tables that Storage has."""

from kbc_iac.lineage.checks.inputs import correction
from kbc_iac.lineage.columns import Columns
from kbc_iac.lineage.data_flow import DataFlow
from kbc_iac.lineage.job_names import JobNames
from kbc_iac.lineage.jobs import Job, Output
from kbc_iac.model.check_findings import Findings, warning_at
from kbc_iac.model.json_values import JsonPath
from kbc_iac.model.storage_ids import table_key


def check_outputs(job: Job, data: DataFlow, names: JobNames) -> Findings:
    if job.id.kind == "alias":
        return
    for output in job.outputs:
        written = data.written_to(job, output)
        yield from _check_source(job, output, data, names)
        yield from _check_named_columns(job, output, written, data, names)
        yield from _check_dropped_columns(job, output, data, names)
        if output.table in data.graph.declared:
            yield from _check_against_file(job, output, written, data, names)


def _check_source(job: Job, output: Output, data: DataFlow, names: JobNames) -> Findings:
    analysis = data.analysis(job)
    if analysis is None or analysis.not_analysed or not output.source:
        return
    # SQL that fills a table which does not exist has been reported already.
    if output.source not in {*analysis.tables, *(table.name for table in analysis.unknown_tables)}:
        name = names.name(job)
        message = f'{name} loads {output.table} from "{output.source}", which its SQL does not create'
        hint = correction(output.source, analysis.tables, job, "create the table, or remove the mapping")
        yield warning_at("missing-output", message, hint, (*output.path, "source"), output.table)


def _check_named_columns(
    job: Job, output: Output, written: Columns, data: DataFlow, names: JobNames
) -> Findings:
    uses = (
        ("primary key", output.primary_key),
        ("`columns`", output.listed),
        ("delete filter", output.deletes_by),
    )
    for use, columns in uses:
        for column, path in columns:
            if not written.lacks(column):
                continue
            if use == "delete filter" and data.columns(output.table).has(column):
                continue
            subject = f"{output.table}.{column}"
            message = f"{names.name(job)} names {subject} in its {use}, but does not write that column"
            hint = correction(column, written.names, job, "correct the name, or write the column")
            yield warning_at("unknown-column", message, hint, path, subject)


def _check_dropped_columns(job: Job, output: Output, data: DataFlow, names: JobNames) -> Findings:
    for column in data.blocking_columns(job, output):
        subject = f"{output.table}.{column}"
        is_stored = output.table in (data.graph.stored or ())
        when = "while Storage has the column" if is_stored else "if the table exists by then"
        verb = "no longer writes" if data.written_before(job, output.table).has(column) else "does not write"
        message = f"{names.name(job)} {verb} {subject}, so its next load fails {when}"
        table = names.resources.get(table_key(output.table))
        if table and column in data.graph.declared[output.table].columns:
            step = f"write `drop: true` on it in {table.file}"
        else:
            step = "delete it in Storage"
        hint = f"to remove the column, take it out of its readers, and {step} as you apply this"
        yield warning_at("dropped-column", message, hint, path_of_missing(job, output, column, data), subject)


def _check_against_file(
    job: Job, output: Output, written: Columns, data: DataFlow, names: JobNames
) -> Findings:
    name = names.name(job)
    table = output.table
    declared = data.graph.declared[table]
    file = names.resources[table_key(table)].file
    if declared.alias:
        message = f"{name} writes {table}, which {file} declares as an alias, so the load fails"
        hint = f"write to {declared.alias['source']}"
        yield warning_at("table-mismatch", message, hint, output.path, table)
    for column in filter(written.lacks, declared.columns):
        subject = f"{table}.{column}"
        message = f"{name} does not write {subject}, which {file} declares, so the load fails"
        hint = "write the column, or take it out of the table with `drop: true`"
        yield warning_at("table-mismatch", message, hint, path_of_missing(job, output, column, data), subject)
    key = [column.name for column in output.primary_key]
    is_known = key or job.backend  # other components may give Keboola a key of their own
    if is_known and declared.primary_key is not None and set(key) != set(declared.primary_key):
        wanted = f"[{', '.join(declared.primary_key)}]"
        message = f"{name} gives {table} the primary key [{', '.join(key)}], and {file} declares {wanted}"
        hint = "make them the same, or each job changes the key, which then shows as drift"
        path = output.primary_key[0].path if key else output.path
        yield warning_at("table-mismatch", message, hint, path, table)


def path_of_missing(job: Job, output: Output, column: str, data: DataFlow) -> JsonPath:
    """Points to where a column is missing from: the column that now has its place, or else the table's last one."""
    written = data.written_to(job, output)
    earlier = data.written_before(job, output.table).names
    order = earlier if column in earlier else data.kept_columns(output.table)
    new = [name for name in written.names if name not in order]
    gone = [name for name in order if not written.has(name)]
    if len(new) == len(gone) and column in gone:  # renamed
        return written.paths.get(new[gone.index(column)], output.path)
    following = (name for name in order[order.index(column) :] if name in written.paths)
    return written.paths.get(next(following, written.names[-1] if written.names else ""), output.path)
