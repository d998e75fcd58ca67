"""Replays the statements that create, alter and drop tables."""

from sqlglot import exp

from kbc_iac.lineage.sql.expressions import path_of
from kbc_iac.lineage.sql.limits import NOT_UNDERSTOOD, CannotAnalyseError
from kbc_iac.lineage.sql.relation import UNKNOWN, UNNAMED, Column, Name, Relation
from kbc_iac.lineage.sql.scope import FromClause, NamedTable, Scope
from kbc_iac.lineage.sql.workspace import TableName


def create_table(create: exp.Create, scope: Scope) -> None:
    _require_table(create)
    name = scope.workspace.name_of(table_of(create.this))
    relation = _contents(create, scope)
    if names := listed_columns(create.this, scope):
        relation = relation.named(names)
    if not (create.args.get("exists") and scope.workspace.has(name)):
        scope.workspace.create(name, relation, is_temporary=bool(_property(create, exp.TemporaryProperty)))


def drop_tables(drop: exp.Drop, scope: Scope) -> None:
    _require_table(drop)
    for table in drop.args.get("tables") or [drop.this]:
        name = scope.workspace.name_of(table)
        if name.text in scope.workspace or not drop.args.get("exists"):
            scope.workspace.drop(name)


def alter_table(alter: exp.Alter, scope: Scope) -> None:
    workspace = scope.workspace
    name = workspace.name_of(alter.this)
    if alter.args.get("exists") and not name.is_elsewhere and name.text not in workspace:
        return
    relation = workspace.read(name)
    for action in alter.actions:
        if isinstance(action, exp.AlterRename):
            workspace.drop(name)
            name = workspace.name_of(action.this)
            workspace.create(name, relation)
        elif isinstance(action, exp.SwapTable):
            other = workspace.name_of(action.this)
            workspace.alter(name, workspace.read(other))
            workspace.alter(other, relation)
        elif (altered := _alter_column(action, name, relation, scope)) is not relation:
            relation = scope.replay.count(altered)
            workspace.alter(name, relation)


def table_of(target: exp.Expr) -> exp.Expr:
    """Returns the table of a statement's target, which may have a column list."""
    return target.this if isinstance(target, exp.Schema) else target


def listed_columns(target: exp.Expr, scope: Scope) -> list[Name]:
    """Returns the names in a column list. One that sqlglot took for a keyword keeps its place, unnamed."""
    items = target.expressions if isinstance(target, exp.Schema | exp.Tuple) else []
    columns = (item.this if isinstance(item, exp.ColumnDef) else item for item in items if not _is_rule(item))
    return [(path_of(column, scope) or [UNNAMED])[-1] for column in columns]


def scope_of_table(name: TableName, relation: Relation, scope: Scope) -> Scope:
    return scope.only(FromClause.of(NamedTable("", name.text, relation)))


def _is_rule(item: exp.Expr) -> bool:
    if isinstance(item, exp.UniqueColumnConstraint):  # on BigQuery it may be a column called `unique`
        return bool(item.this and item.this.expressions)
    return isinstance(item, exp.Constraint | exp.PrimaryKey | exp.ForeignKey | exp.CheckColumnConstraint)


def _require_table(statement: exp.Expr) -> None:
    if statement.text("kind").upper() not in ("TABLE", "VIEW"):
        raise CannotAnalyseError(NOT_UNDERSTOOD)


def _contents(create: exp.Create, scope: Scope) -> Relation:
    if create.expression:
        return scope.query(create.expression)
    if clone := create.args.get("clone"):
        return scope.workspace.read(scope.workspace.name_of(clone.this))
    if like := _property(create, exp.LikeProperty):
        return scope.workspace.read(scope.workspace.name_of(like.this)).emptied()
    return UNKNOWN


def _property(create: exp.Create, kind: type[exp.Expr]) -> exp.Expr | None:
    properties = create.args.get("properties")
    return properties.find(kind) if properties else None


def _alter_column(action: exp.Expr, table: TableName, relation: Relation, scope: Scope) -> Relation:
    name = scope.replay.name(action.this)
    if isinstance(action, exp.ColumnDef):
        return relation if name.key in relation.by_key else relation.with_column(Column(name))
    if_exists = action.args.get("exists")
    may_be_missing = if_exists and name.key not in relation.by_key
    if may_be_missing and relation.is_complete:
        return relation
    # With IF EXISTS the statement does not depend on the column, so this is no read of it.
    column = Column(name) if if_exists else scope_of_table(table, relation, scope).column(name)
    if isinstance(action, exp.Drop):
        return relation.without([name])
    if not isinstance(action, exp.RenameColumn):
        return relation
    if may_be_missing:
        return relation.without([name]).opened()
    sources = relation.by_key.get(name.key, column).sources
    return relation.with_renamed(name, Column(scope.replay.name(action.args["to"]), sources))
