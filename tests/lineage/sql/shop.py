"""A workspace with two small tables, and short forms of what the analysis says about it."""

from kbc_iac.lineage.sql.analysis import StorageColumn, WorkspaceColumn, WorkspaceTable
from kbc_iac.lineage.sql.run_scripts import analyse_sql

COLUMNS = {"orders": ("id", "customer", "total", "day"), "people": ("id", "name", "tags")}
SNOWFLAKE, BIGQUERY = ("snowflake",), ("bigquery",)
BOTH = SNOWFLAKE + BIGQUERY


def complete_table(storage_table, columns):
    known = {name: WorkspaceColumn(frozenset({StorageColumn(storage_table, name)})) for name in columns}
    return WorkspaceTable(known, is_complete=True, takes_all_of=frozenset({storage_table}))


def open_table(storage_table):
    return WorkspaceTable(takes_all_of=frozenset({storage_table}))


def analyse(sql, backend, *, complete=True):
    """Analyses SQL whose unquoted names fit on either backend: Snowflake's inputs are in capitals."""
    spell = str.upper if backend == "snowflake" else str
    inputs = {
        spell(table): complete_table(table, map(spell, columns)) if complete else open_table(table)
        for table, columns in COLUMNS.items()
    }
    return analyse_sql([sql] if isinstance(sql, str) else sql, backend, inputs)


def on_each_backend(cases):
    """Turns rows that start with their backends into one row for each backend."""
    return [(backend, *rest) for backends, *rest in cases for backend in backends]


def alarms(analysis):
    assert analysis.not_analysed is None
    return " ".join(each.name.lower() for each in analysis.unknown_tables + analysis.unknown_columns)


def table(analysis, name):
    assert alarms(analysis) == ""
    return analysis.tables.get(name) or analysis.tables[name.upper()]


def columns(analysis, name):
    """Lists a table's columns, followed by dots if it may have more."""
    found = table(analysis, name)
    return " ".join([*found.columns, *([] if found.is_complete else ["..."])]).lower()


def dotted(storage_columns):
    return " ".join(sorted({f"{table}.{name}".lower() for table, name in storage_columns}))
