"""Works out the columns of what stands in FROM without being a table or a query: a function, UNNEST or VALUES."""

from sqlglot import exp

from kbc_iac.lineage.sql.expressions import function_name, sources_of
from kbc_iac.lineage.sql.limits import COMPUTED_NAME, CannotAnalyseError
from kbc_iac.lineage.sql.relation import UNNAMED, Column, Name, Relation
from kbc_iac.lineage.sql.scope import FromClause, NamedTable, Scope

_COLUMNS = {
    "FLATTEN": ("SEQ", "KEY", "PATH", "INDEX", "VALUE", "THIS"),
    "SPLIT_TO_TABLE": ("SEQ", "INDEX", "VALUE"),
    "STRTOK_SPLIT_TO_TABLE": ("SEQ", "INDEX", "VALUE"),
    "GENERATOR": (),
}
# The elements of any other array may be structs, whose fields UNNEST turns into columns.
_ARRAYS_OF_PLAIN_VALUES = frozenset(
    ("SPLIT", "REGEXP_EXTRACT_ALL", "GENERATE_ARRAY", "GENERATE_DATE_ARRAY", "GENERATE_TIMESTAMP_ARRAY")
) | {f"JSON_{kind}_ARRAY" for kind in ("EXTRACT", "EXTRACT_STRING", "QUERY", "VALUE")}


def resolve_function(call: exp.Expr, scope: Scope) -> Relation:
    if function_name(call) == "TABLE" and call.expressions:
        call = call.expressions[0]
    is_name = isinstance(call, exp.Literal | exp.RawString | exp.Parameter | exp.Placeholder)
    if is_name or function_name(call) in ("IDENTIFIER", "DYNAMIC_IDENTIFIER", "TO_QUERY"):
        raise CannotAnalyseError(COMPUTED_NAME)
    names = _COLUMNS.get(function_name(call))
    if names is None:
        return Relation().opened(sources_of(call, scope.lenient()))
    sources = sources_of(call, scope)
    return Relation(tuple(Column(Name(name, name, None), sources) for name in names))


def resolve_values(values: exp.Values, scope: Scope) -> Relation:
    relation = Relation()
    for row in values.expressions:
        cells = resolve_row(row, scope)
        if relation.columns:
            relation = relation.fed_by(cells)
        else:
            names = (f"COLUMN{position}" for position, _ in enumerate(cells.columns, start=1))
            relation = cells.named([Name(name, name, None) for name in names])
    return relation


def resolve_row(row: exp.Expr, scope: Scope) -> Relation:
    cells = row.expressions if isinstance(row, exp.Tuple) else [row]
    return Relation(tuple(Column(UNNAMED, sources_of(cell, scope)) for cell in cells))


def resolve_unnest(unnest: exp.Unnest, scope: Scope) -> FromClause:
    sources = sources_of(unnest.expressions, scope)
    alias = unnest.args.get("alias")
    identifier = alias and next(iter(alias.columns), alias.this)
    name = scope.replay.name(identifier) if identifier else UNNAMED
    if all(map(_has_plain_values, unnest.expressions)):
        element = NamedTable("", name.text or "UNNEST", Relation((Column(name, sources),)))
    else:
        element = NamedTable(name.key, name.text or "UNNEST", Relation().opened(sources))
    offset = unnest.args.get("offset")
    offsets = (Column(scope.replay.name(offset)),) if isinstance(offset, exp.Identifier) else ()
    return FromClause.of(element).beside(FromClause(joined=Relation(offsets)))


def _has_plain_values(array: exp.Expr) -> bool:
    if isinstance(array, exp.Array):
        return bool(array.expressions) and isinstance(array.expressions[0], exp.Literal)
    return function_name(array) in _ARRAYS_OF_PLAIN_VALUES
