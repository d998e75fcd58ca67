"""Resolves the names in an expression, to find the Storage columns that its value is computed from."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from kbc_iac.lineage.sql.analysis import StorageColumn
from kbc_iac.lineage.sql.relation import NO_SOURCES, Column, Name, Sources
from kbc_iac.lineage.sql.scope import Scope

# The position at which a function takes a bare word, such as a date part, that is not a column.
_SNOWFLAKE_WORDS = {
    **{f"{kind}{action}": 0 for kind in ("DATE", "TIME", "TIMESTAMP") for action in ("ADD", "DIFF")},
    **dict.fromkeys(("DATE_TRUNC", "DATE_PART"), 0),
    **dict.fromkeys(("LAST_DAY", "TRUNC"), 1),
    "TIME_SLICE": 2,
}
_BIGQUERY_WORDS = {
    **{f"{kind}_TRUNC": 1 for kind in ("DATE", "DATETIME", "TIME", "TIMESTAMP")},
    **{f"{kind}_DIFF": 2 for kind in ("DATE", "DATETIME", "TIME", "TIMESTAMP")},
    **dict.fromkeys(("LAST_DAY", "NORMALIZE", "NORMALIZE_AND_CASEFOLD"), 1),
    "WEEK": 0,
}


def sources_of(expression: exp.Expr | Sequence[exp.Expr] | None, scope: Scope) -> Sources:
    sources: set[StorageColumn] = set()
    # A long chain of ORs is as deep as it is long, so this must not recurse.
    pending = [expression] if isinstance(expression, exp.Expr) else list(expression or ())
    while pending:
        node = pending.pop()
        own = _own_sources(node, scope)
        if own is None:
            pending.extend(_operands(node, scope))
        else:
            sources |= own
    return frozenset(sources)


def path_of(node: exp.Expr, scope: Scope) -> list[Name]:
    """Returns the names in a path such as `orders.total`, or none if it is no plain path, such as `orders.$1`."""
    parts = node.parts if isinstance(node, exp.Column | exp.Table) else [node]
    is_plain = all(isinstance(part, exp.Identifier) for part in parts)
    return [scope.replay.name(part) for part in parts] if is_plain else []


def sources_of_path(path: Sequence[Name], scope: Scope) -> Sources:
    if len(path) < 2:
        return scope.column(path[0]).sources if path else NO_SOURCES
    # Snowflake's path may start with a schema, and BigQuery's may end in the fields of a struct.
    qualifier, name = path[:2] if scope.replay.is_bigquery else path[-2:]
    if table := scope.table(qualifier):
        return scope.only(table).column(name).sources
    is_struct = scope.replay.is_bigquery and not scope.replay.has_pipes
    return scope.column(qualifier).sources if is_struct else NO_SOURCES


def function_name(node: exp.Expr) -> str:
    if isinstance(node, exp.Anonymous):
        return node.name.upper()
    return node.sql_name() if isinstance(node, exp.Func) else ""


def _own_sources(node: exp.Expr, scope: Scope) -> Sources | None:
    """Returns the sources of a node that is more than the sum of its operands."""
    match node:
        case exp.Column(this=exp.Star()):
            table = scope.table(scope.replay.name(node.args["table"])) if node.table else None
            return table.joined.sources if table else NO_SOURCES
        case exp.Column():
            return sources_of_path(path_of(node, scope), scope)
        case exp.Star():
            is_counted = node.parent is not None and function_name(node.parent) == "COUNT"
            return NO_SOURCES if is_counted else scope.from_clause.joined.sources
        case exp.Query():
            sources = scope.query(node).sources
            return NO_SOURCES if isinstance(node.parent, exp.Exists) else sources
        case exp.Lambda():
            parameters = [each.find(exp.Identifier) for each in node.expressions]
            columns = [Column(scope.replay.name(each)) for each in parameters if each]
            return sources_of(node.this, scope.with_aliases(columns, preferred=True))
        case exp.Table(this=exp.Identifier()):  # an argument of a table function, which may also be a model
            name = scope.workspace.name_of(node)
            return scope.workspace.read(name).sources if scope.workspace.has(name) else NO_SOURCES
        case exp.DataType() | exp.Literal():
            return NO_SOURCES
    return None


def _operands(node: exp.Expr, scope: Scope) -> Iterator[exp.Expr]:
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func):
        return iter([node.expression])  # before the dot is the function's schema
    if not isinstance(node, exp.Anonymous):
        return node.iter_expressions()
    words = _BIGQUERY_WORDS if scope.replay.is_bigquery else _SNOWFLAKE_WORDS
    word_at = words.get(function_name(node))
    return (
        argument
        for position, argument in enumerate(node.expressions)
        if position != word_at or not isinstance(argument.unnest(), exp.Column)
    )
