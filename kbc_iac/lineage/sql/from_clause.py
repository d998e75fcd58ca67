"""Works out the tables that a FROM clause brings into scope, and joins them."""

from collections.abc import Iterable
from dataclasses import replace

from sqlglot import exp

from kbc_iac.lineage.sql.expressions import path_of, sources_of, sources_of_path
from kbc_iac.lineage.sql.pivots import resolve_pivot
from kbc_iac.lineage.sql.relation import UNKNOWN, UNNAMED, Name, Relation
from kbc_iac.lineage.sql.scope import FromClause, NamedTable, Scope
from kbc_iac.lineage.sql.table_functions import resolve_function, resolve_unnest, resolve_values


def resolve_from(first: exp.Expr, joins: Iterable[exp.Expr], scope: Scope) -> FromClause:
    """Resolves a table and those that are joined to it. `scope` is the query's own, still without them."""
    tables = _resolve_item(first, scope)
    for join in (*(first.args.get("joins") or ()), *joins):
        right = resolve_from(join.this, (), _with_tables(scope, tables))
        tables = _join(tables, right, join, scope)
        scope.replay.count(tables.joined)
        sources_of(_conditions(join), _with_tables(scope, tables))
        for pivot in join.args.get("pivots") or ():
            tables = _pivoted(tables, pivot, scope)
    return tables


def with_column_list(relation: Relation, alias: exp.Expr | None, scope: Scope) -> Relation:
    """Applies the column list of an alias, as in `AS t (a, b)`, which may name only the first columns."""
    if not isinstance(alias, exp.TableAlias) or not alias.columns:
        return relation
    named = relation.named([scope.replay.name(each.find(exp.Identifier) or each) for each in alias.columns])
    if not relation.has_known_positions:
        return named.opened()
    return named.beside(Relation(relation.columns[len(named.columns) :]))


def _with_tables(scope: Scope, tables: FromClause) -> Scope:
    return replace(scope, from_clause=scope.from_clause.beside(tables))


def _conditions(join: exp.Expr) -> list[exp.Expr]:
    return [join.args[key] for key in ("on", "match_condition") if join.args.get(key)]


def _join(left: FromClause, right: FromClause, join: exp.Expr, scope: Scope) -> FromClause:
    names = [name for node in join.args.get("using") or () for name in path_of(node, scope)[-1:]]
    if join.text("method").upper() == "NATURAL":
        names = [name for name, *_ in left.joined.columns if name.key and name.key in right.joined.by_key]
        keys = [left.joined.by_key[name.key].fed_by(right.joined.by_key[name.key].sources) for name in names]
    else:
        on_left, on_right = scope.only(left), scope.only(right)
        keys = [on_left.column(name).fed_by(on_right.column(name).sources) for name in names]
    both = left.beside(right)
    if not keys:
        return both
    merged = {name.key for name in names}
    others = (column for column in both.joined.columns if column.name.key not in merged)
    return FromClause(both.tables, both.joined.with_columns((*keys, *others)))


def _resolve_item(node: exp.Expr, scope: Scope) -> FromClause:
    if isinstance(node, exp.Unnest):
        tables = resolve_unnest(node, scope)
    elif _is_join_in_brackets(node):
        tables = resolve_from(node.this, (), scope)
        if node.args.get("alias"):
            tables = _with_alias(node, UNNAMED, tables.joined, scope)
    else:
        tables = _with_alias(node, *_resolve_rows(node, scope), scope)
    for pivot in node.args.get("pivots") or ():
        tables = _pivoted(tables, pivot, scope)
    return tables


def _is_join_in_brackets(node: exp.Expr) -> bool:
    if not isinstance(node, exp.Subquery):
        return False
    return not isinstance(node.this, exp.Select | exp.SetOperation)


def _resolve_rows(node: exp.Expr, scope: Scope) -> tuple[Name, Relation]:
    match node:
        case exp.Table(this=exp.Identifier() | exp.Dot(expression=exp.Identifier())):
            return _resolve_table(node, scope)
        case exp.Subquery():  # it cannot see the tables beside it
            return UNNAMED, replace(scope, from_clause=FromClause(), aliases={}).query(node.this)
        case exp.Lateral(this=exp.Query()):
            return UNNAMED, scope.query(node.this)
        case exp.Values():
            return UNNAMED, resolve_values(node, scope)
        case exp.Table() | exp.Lateral() | exp.TableFromRows() if isinstance(node.this, exp.Expr):
            return UNNAMED, resolve_function(node.this, scope)
        case exp.MatchRecognize(this=exp.Expr()):
            return UNNAMED, Relation().opened(resolve_from(node.this, (), scope).joined.sources)
    return UNNAMED, UNKNOWN


def _resolve_table(table: exp.Table, scope: Scope) -> tuple[Name, Relation]:
    path = path_of(table, scope)
    if not path:
        return UNNAMED, UNKNOWN
    if len(path) == 1 and path[0].key in scope.ctes:
        return path[0], scope.ctes[path[0].key]
    name = scope.workspace.name_of(table)
    if name.is_elsewhere and scope.replay.is_bigquery and len(path) > 1 and scope.table(path[0]):
        return path[-1], Relation().opened(sources_of_path(path, scope))  # an array, with UNNEST left out
    if name.text == "DUAL" and not scope.replay.is_bigquery and not scope.workspace.has(name):
        return path[-1], UNKNOWN
    return path[-1]._replace(text=name.text), scope.workspace.read(name)


def _with_alias(node: exp.Expr, own_name: Name, relation: Relation, scope: Scope) -> FromClause:
    alias = node.args.get("alias")
    name = scope.replay.name(alias.this) if isinstance(alias, exp.TableAlias) and alias.this else own_name
    relation = with_column_list(relation, alias, scope)
    # sqlglot rewrites pipes as plain queries, whose names do not always resolve as the pipes' do.
    if scope.replay.has_pipes or node.args.get("changes"):
        relation = relation.opened()
    return FromClause.of(NamedTable(name.key, own_name.text or name.text or "a subquery", relation))


def _pivoted(tables: FromClause, pivot: exp.Expr, scope: Scope) -> FromClause:
    pivoted = resolve_pivot(pivot, scope.inner(tables))
    if scope.from_clause.tables:
        pivoted = pivoted.opened()  # it may apply to the tables on its left as well
    alias = pivot.args.get("alias")
    renamed = _with_alias(pivot, UNNAMED, pivoted, scope)
    earlier_names = tuple(table._replace(relation=renamed.joined) for table in tables.tables)
    return FromClause(earlier_names + (renamed.tables if alias else ()), renamed.joined)
