"""Works out the columns that a select list gives."""

from dataclasses import replace

from sqlglot import exp

from kbc_iac.lineage.sql.expressions import path_of, sources_of, sources_of_path
from kbc_iac.lineage.sql.relation import UNKNOWN, UNNAMED, Column, Name, Relation, Star
from kbc_iac.lineage.sql.scope import FromClause, Scope


def resolve_select_list(items: list[exp.Expr], scope: Scope) -> Relation:
    aliases = dict(scope.aliases)
    scope = replace(scope, aliases=aliases)
    columns: list[Column] = []
    stars: set[Star] = set()
    for item in items:
        if star := _star_of(item):
            expanded = scope.replay.count(_expand(item, star, scope))
            columns += expanded.columns
            stars |= expanded.stars
            continue
        column = Column(_name_of(item, scope), sources_of(item, scope))
        columns.append(column)
        if isinstance(item, exp.Alias) and not scope.replay.is_bigquery:
            aliases[column.name.key] = column  # Snowflake lets the items after it use it
    return Relation(tuple(columns), frozenset(stars))


def _name_of(item: exp.Expr, scope: Scope) -> Name:
    while isinstance(item, exp.Paren):
        item = item.this
    match item:
        case exp.Alias():
            name = item.args.get("alias")
        case exp.Column():
            name = item.this
        case exp.Dot() if scope.replay.is_bigquery:
            name = item.expression
        case _:
            name = None
    return scope.replay.name(name) if isinstance(name, exp.Identifier) else UNNAMED


def _star_of(item: exp.Expr) -> exp.Star | None:
    if isinstance(item, exp.Column):
        item = item.this
    elif isinstance(item, exp.Dot):
        item = item.expression
    return item if isinstance(item, exp.Star) else None


def _expand(item: exp.Expr, star: exp.Star, scope: Scope) -> Relation:
    tables = _tables_of(item, scope)
    relation = _apply_modifiers(star, tables, scope)
    if star.args.get("ilike"):
        return UNKNOWN
    line = scope.replay.line_of(star)
    return relation.with_columns(
        column if column.name.line else column._replace(name=column.name._replace(line=line))
        for column in relation.columns
    )


def _tables_of(item: exp.Expr, scope: Scope) -> FromClause:
    """Returns what stands before a star: every table, one of them, or a struct, whose fields are unknown."""
    if isinstance(item, exp.Star):
        return scope.from_clause if scope.from_clause.tables else FromClause(joined=UNKNOWN)
    if not isinstance(item, exp.Column):
        return FromClause(joined=Relation().opened(sources_of(item.this, scope)))
    path = [scope.replay.name(part) for part in item.parts[:-1]]
    may_be_table = len(path) == 1 or (path and not scope.replay.is_bigquery)
    if may_be_table and (table := scope.table(path[-1])):
        return table
    return FromClause(joined=Relation().opened(sources_of_path(path, scope.lenient())))


def _apply_modifiers(star: exp.Star, tables: FromClause, scope: Scope) -> Relation:
    relation, own = tables.joined, scope.only(tables)
    if excluded := [name for node in star.args.get("except_") or () for name in path_of(node, scope)[-1:]]:
        for name in excluded:
            own.column(name)  # notes the read, or that there is no such column
        relation = relation.without(excluded)
    for item in star.args.get("replace") or ():
        name = _name_of(item, scope)
        if name.key:
            replaced = own.column(name)._replace(sources=sources_of(item, scope))
            relation = scope.replay.count(relation.with_column(replaced))
    for item in star.args.get("rename") or ():
        for old in path_of(item.unalias(), scope)[-1:]:
            renamed = Column(_name_of(item, scope), own.column(old).sources)
            relation = scope.replay.count(relation.with_renamed(old, renamed))
    return relation
