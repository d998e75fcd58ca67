"""Stores the rows of a table, and loads rows as a job's output mapping does."""

from collections.abc import Sequence

from kbc_iac.sandbox.branch_storage import Storage, TableView
from kbc_iac.sandbox.column_names import rewrite_name
from kbc_iac.sandbox.column_types import native_of_basetype
from kbc_iac.sandbox.errors import SandboxError
from kbc_iac.sandbox.sqlite_store import Document, Node
from kbc_iac.sandbox.stored_tables import Column
from kbc_iac.sandbox.timestamps_and_ids import timestamp


def production_table(root: Node, project_id: int, table_id: str) -> TableView:
    view = Storage.production(root, project_id).table(table_id)
    if view is None:
        raise SandboxError(f"Project {project_id} has no table {table_id}.")
    return view


def read_rows(view: TableView) -> list[Document]:
    if view.source is None:
        stored = view.rows_node.get()
        return stored["rows"] if stored else []
    rows, names = read_rows(view.source), view.column_names
    if rule := view.table.alias and view.table.alias.filter:
        keeps_matches = rule["operator"] == "eq"
        rows = [row for row in rows if (str(row[rule["column"]]) in rule["values"]) == keeps_matches]
    return [{name: row[name] for name in names} for row in rows]


def save_with_rows(view: TableView, rows: list[Document]) -> None:
    view.rows_node.put({"rows": rows})
    view.table.rows_count = len(rows)
    view.save()


def append_column(view: TableView, column: Column) -> None:
    filler = (column.default or None) if column.type else ""
    view.table.columns.append(column)
    save_with_rows(view, [row | {column.name: filler} for row in read_rows(view)])


def by_key(rows: list[Document], key: Sequence[str]) -> list[Document]:
    """Keeps the last row for each value of the key."""
    return list({tuple(str(row[name]) for name in key): row for row in rows}.values())


def load_rows(view: TableView, rows: Sequence[Document]) -> None:
    table = view.table
    if table.alias:
        raise SandboxError(f"Cannot load {table.id}: it is an alias.")
    _add_missing_columns(view, rows)
    loaded = read_rows(view) + [_fit_row(view, row) for row in rows]
    table.last_import = timestamp()
    save_with_rows(view, by_key(loaded, table.primary_key) if table.primary_key else loaded)


def _add_missing_columns(view: TableView, rows: Sequence[Document]) -> None:
    for name in dict.fromkeys(name for row in rows for name in row):
        if _folded(name) not in map(_folded, view.column_names):
            column = Column(rewrite_name(name))
            if view.table.is_typed:
                column.type, column.length = native_of_basetype(view.bucket.backend, "STRING")
                column.nullable = True
            append_column(view, column)


def _fit_row(view: TableView, row: Document) -> Document:
    values = {_folded(name): value for name, value in row.items()}
    fitted = {}
    for column in view.columns:
        if _folded(column.name) not in values:
            raise SandboxError(f'Cannot load {view.table.id}: a row lacks the column "{column.name}".')
        value = values[_folded(column.name)]
        if value is None and column.type and not column.nullable:
            raise SandboxError(f'Cannot load {view.table.id}: the column "{column.name}" is not nullable.')
        fitted[column.name] = "" if value is None and not column.type else value
    return fitted


def _folded(name: str) -> str:
    return rewrite_name(name).lower()
