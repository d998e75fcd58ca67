"""Works out the columns that a query gives, and resolves every name in it."""

from dataclasses import replace

from sqlglot import exp

from kbc_iac.lineage.sql.expressions import sources_of
from kbc_iac.lineage.sql.from_clause import resolve_from, with_column_list
from kbc_iac.lineage.sql.relation import UNKNOWN, Column, Name, Relation
from kbc_iac.lineage.sql.scope import FromClause, Scope
from kbc_iac.lineage.sql.select_list import resolve_select_list
from kbc_iac.lineage.sql.table_functions import resolve_values

_LEVEL = Column(Name("LEVEL", "LEVEL", None))


def resolve_query(query: exp.Expr, scope: Scope) -> Relation:
    scope = with_ctes(query, scope)
    match query:
        case exp.Select():
            return _resolve_select(query, scope)
        case exp.SetOperation():
            return _resolve_set_operations(query, scope)
        case exp.Values():
            return resolve_values(query, scope)
        case exp.Subquery() if not query.args.get("joins") and not query.args.get("pivots"):
            return _sorted(resolve_query(query.this, scope), query, scope)
        case exp.Subquery() | exp.Table():
            return resolve_from(query, (), scope.inner(FromClause())).joined
    return Relation().opened(sources_of(list(query.iter_expressions()), scope.lenient()))


def with_ctes(statement: exp.Expr, scope: Scope) -> Scope:
    clause = statement.args.get("with_")
    if not clause:
        return scope
    ctes = dict(scope.ctes)
    scope = replace(scope, ctes=ctes)
    named = [(scope.replay.name(cte.args["alias"].this), cte) for cte in clause.expressions if cte.alias]
    is_recursive = bool(clause.args.get("recursive"))
    if is_recursive:  # then one may use another that comes after it
        ctes |= {name.key: UNKNOWN for name, _ in named if name.text not in scope.workspace}
    for name, cte in named:
        body = cte.this.unnest()
        # Snowflake does not ask for the word RECURSIVE.
        if isinstance(body, exp.Union) and (is_recursive or not scope.replay.is_bigquery):
            relation = _resolve_set_operations(body, with_ctes(body, scope), inside=cte)
        else:
            relation = resolve_query(cte.this, scope)
        ctes[name.key] = with_column_list(relation, cte.args["alias"], scope)
    return scope


def _resolve_select(select: exp.Select, outer: Scope) -> Relation:
    scope = outer.inner(FromClause())
    is_bigquery = scope.replay.is_bigquery
    # Snowflake lets even the FROM clause use an alias from the select list.
    aliased = [] if is_bigquery else [item for item in select.expressions if isinstance(item, exp.Alias)]
    aliases = [Column(scope.replay.name(item.args["alias"])) for item in aliased if item.alias]
    if source := select.args.get("from_"):
        tables = resolve_from(source.this, select.args.get("joins") or (), scope.with_aliases(aliases))
        # The columns after MATCH_RECOGNIZE are not modelled.
        scope = outer.inner(FromClause(joined=UNKNOWN) if select.args.get("match") else tables)
    if select.args.get("connect"):
        scope = scope.with_aliases([_LEVEL])
    result = resolve_select_list(select.expressions, scope)

    sources_of(_clauses(select, "where", "connect"), scope.with_aliases(aliases))
    if grouping := _clauses(select, "group", "having", "qualify", "windows"):
        sources_of(grouping, scope.with_aliases(result.columns, preferred=is_bigquery))
    if order := select.args.get("order"):
        sources_of(order, scope.with_aliases(result.columns, preferred=True))
    return Relation().opened(result.sources) if select.text("kind").upper() == "VALUE" else result


def _clauses(select: exp.Select, *keys: str) -> list[exp.Expr]:
    clauses = (select.args.get(key) or [] for key in keys)
    return [node for clause in clauses for node in (clause if isinstance(clause, list) else [clause])]


def _resolve_set_operations(last: exp.SetOperation, scope: Scope, inside: exp.CTE | None = None) -> Relation:
    # A long chain of UNIONs is as deep as it is long, so this must not recurse.
    operations = [last]
    while isinstance(operations[-1].this, exp.SetOperation):
        operations.append(operations[-1].this)
    result = resolve_query(operations[-1].this, scope)
    if inside:
        scope = _with_own_rows(inside, result, scope)
    for operation in reversed(operations):
        right = resolve_query(operation.expression, scope)
        result = scope.replay.count(_combine(result, right, operation, scope))
    return _sorted(result, last, scope)


def _with_own_rows(cte: exp.CTE, first_rows: Relation, scope: Scope) -> Scope:
    """Lets a recursive CTE read itself. If a table has the same name, either of them could be meant."""
    name = scope.replay.name(cte.args["alias"].this)
    rows = UNKNOWN if name.text in scope.workspace else with_column_list(first_rows, cte.args["alias"], scope)
    return replace(scope, ctes={**scope.ctes, name.key: rows})


def _combine(left: Relation, right: Relation, operation: exp.SetOperation, scope: Scope) -> Relation:
    if not operation.args.get("by_name"):
        return left if isinstance(operation, exp.Except) else left.fed_by(right)
    side, kind = operation.text("side").upper(), operation.text("kind").upper()
    if operation.args.get("on") or kind == "INNER":
        return Relation().opened(left.sources | right.sources)
    fed = left.with_columns(
        column.fed_by(right.by_key[column.name.key].sources) if column.name.key in right.by_key else column
        for column in left.columns
    )
    if side == "LEFT" or (scope.replay.is_bigquery and not side and not kind):
        return fed
    return fed.beside(right.with_columns(each for each in right.columns if each.name.key not in left.by_key))


def _sorted(result: Relation, query: exp.Expr, scope: Scope) -> Relation:
    """Resolves the names in the query's ORDER BY, and returns its result as it is."""
    if order := query.args.get("order"):
        sources_of(order, scope.inner(FromClause(joined=result)).lenient())
    return result
