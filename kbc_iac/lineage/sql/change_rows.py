"""Replays the statements that change a table's rows. They add to the sources of its columns, but never name one."""

from collections.abc import Iterable, Sequence

from sqlglot import exp

from kbc_iac.lineage.sql.define_tables import listed_columns, scope_of_table, table_of
from kbc_iac.lineage.sql.expressions import path_of, sources_of
from kbc_iac.lineage.sql.from_clause import resolve_from
from kbc_iac.lineage.sql.relation import Column, Name, Relation
from kbc_iac.lineage.sql.scope import FromClause, NamedTable, Scope
from kbc_iac.lineage.sql.table_functions import resolve_row
from kbc_iac.lineage.sql.workspace import TableName


def insert_rows(insert: exp.Insert, scope: Scope, default_rows: Relation | None = None) -> None:
    rows = scope.query(insert.expression) if insert.expression else default_rows or Relation()
    table = scope.workspace.name_of(table_of(insert.this))
    if insert.args.get("overwrite"):
        _empty(table, scope)
    _insert(table, listed_columns(insert.this, scope), rows, scope)


def insert_into_many(inserts: exp.MultitableInserts, scope: Scope) -> None:
    rows = scope.query(inserts.args["source"])
    # Its conditions and values may also use columns that the query does not select.
    scope = scope.inner(FromClause.of(NamedTable("", "a subquery", rows))).lenient()
    for branch in inserts.expressions:
        sources_of(branch.expression, scope)
        insert_rows(branch.this, scope, rows)


def update_rows(update: exp.Update, scope: Scope) -> None:
    source = update.args.get("from_")
    both = _scope_of([update.this, source.this] if source else [update.this], scope)
    sources_of(update.args.get("where"), both)
    _assign(update.this, update.expressions, both)


def delete_rows(delete: exp.Delete, scope: Scope) -> None:
    targets = [delete.this] if delete.this else delete.args.get("tables") or []
    sources_of(delete.args.get("where"), _scope_of([*targets, *(delete.args.get("using") or ())], scope))
    for table in map(scope.workspace.name_of, targets):
        scope.workspace.fill(table, scope.workspace.read(table))


def merge_rows(merge: exp.Merge, scope: Scope) -> None:
    target, source = (resolve_from(merge.args[key], (), scope) for key in ("this", "using"))
    both = scope.inner(target.beside(source))
    sources_of(merge.args.get("on"), both)
    for when in merge.args["whens"].expressions if merge.args.get("whens") else ():
        action = when.args["then"]
        sources_of(when.args.get("condition"), both)
        if isinstance(action, exp.Update):
            _assign(merge.this, list(action.iter_expressions()), both)
        elif isinstance(action, exp.Insert):
            values = action.expression
            rows = resolve_row(values, scope.inner(source)) if values else source.joined
            names = listed_columns(action.this, scope) if action.this else []
            _insert(scope.workspace.name_of(merge.this), names, rows, scope)


def truncate_tables(truncate: exp.TruncateTable, scope: Scope) -> None:
    for table in map(scope.workspace.name_of, truncate.expressions):
        if scope.workspace.has(table) or not truncate.args.get("exists"):
            _empty(table, scope)


def _scope_of(tables: Iterable[exp.Expr], scope: Scope) -> Scope:
    visible = FromClause()
    for table in tables:
        visible = visible.beside(resolve_from(table, (), scope.inner(visible)))
    return scope.inner(visible)


def _empty(table: TableName, scope: Scope) -> None:
    scope.workspace.fill(table, scope.workspace.read(table).emptied())


def _insert(table: TableName, names: Sequence[Name], rows: Relation, scope: Scope) -> None:
    if names:
        _feed(table, (value for value in rows.named(names).columns if value.name.key), scope)
    else:
        scope.workspace.fill(table, scope.workspace.read(table).fed_by(rows))


def _assign(target: exp.Expr, assignments: Iterable[exp.Expr], scope: Scope) -> None:
    values = []
    for assignment in assignments:
        if isinstance(assignment, exp.EQ):
            sources = sources_of(assignment.expression, scope)
            left = assignment.this
            targets = left.expressions if isinstance(left, exp.Tuple) else [left]
            paths = (path_of(each, scope) for each in targets)
            values += [Column(_assigned_column(path, scope), sources) for path in paths if path]
    _feed(scope.workspace.name_of(target), values, scope)


def _assigned_column(path: Sequence[Name], scope: Scope) -> Name:
    if not scope.replay.is_bigquery:
        return path[-1]
    return path[1] if len(path) > 1 and scope.table(path[0]) else path[0]  # the rest is a field of a struct


def _feed(table: TableName, values: Iterable[Column], scope: Scope) -> None:
    relation = scope.workspace.read(table)
    own = scope_of_table(table, relation, scope)
    fed = {value.name.key: own.column(value.name).fed_by(value.sources) for value in values}
    columns = [fed.pop(column.name.key, column) for column in relation.columns]
    # What is left is a mistake, or else one of the table's unknown columns, which is now known.
    found = [] if relation.has_known_positions else fed.values()
    scope.workspace.fill(table, relation.with_columns((*columns, *found)))
