"""Replays the statements that create, alter and drop tables."""

from sqlglot import exp

from kbc_iac.lineage.sql.expressions import path_of
from kbc_iac.lineage.sql.parse_statement import NOT_UNDERSTOOD, CannotAnalyseError
from kbc_iac.lineage.sql.relation import UNKNOWN, Column, Name, Relation
from kbc_iac.lineage.sql.scope import FromClause, NamedTable, Scope
from kbc_iac.lineage.sql.workspace import TableName

_KEEP_THE_COLUMNS = (
    exp.AlterColumn,
    exp.AlterSet,
    exp.AddConstraint,
    exp.Drop,
    exp.Cluster,
    exp.ClusterProperty,
)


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
    for table in _dropped(drop):
        name = scope.workspace.name_of(table)
        if name.text in scope.workspace or not drop.args.get("exists"):
            scope.workspace.drop(name)


def alter_table(alter: exp.Alter, scope: Scope) -> None:
    _require_table(alter)
    workspace = scope.workspace
    name = workspace.name_of(alter.this)
    if alter.args.get("exists") and not name.is_elsewhere and name.text not in workspace:
        return
    relation = workspace.read(name)
    for action in alter.args.get("actions") or ():
        if isinstance(action, exp.AlterRename):
            workspace.drop(name)
            name = workspace.name_of(action.this)
            workspace.create(name, relation)
        elif isinstance(action, exp.SwapTable):
            other = workspace.name_of(action.this)
            workspace.alter(name, workspace.read(other))
            workspace.alter(other, relation)
        elif (altered := _alter_columns(action, name, relation, scope)) is not relation:
            relation = scope.replay.count(altered)
            workspace.alter(name, relation)


def table_of(target: exp.Expr) -> exp.Expr:
    """Returns the table of a statement's target, which may have a column list."""
    return target.this if isinstance(target, exp.Schema) else target


def listed_columns(target: exp.Expr, scope: Scope) -> list[Name]:
    items = target.expressions if isinstance(target, exp.Schema | exp.Tuple) else []
    columns = (item.this if isinstance(item, exp.ColumnDef) else item for item in items)
    return [name for column in columns for name in path_of(column, scope)[-1:]]


def scope_of_table(name: TableName, relation: Relation, scope: Scope) -> Scope:
    return scope.only(FromClause.of(NamedTable("", name.text, relation)))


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
    holders = (create.args.get("properties"), create.this)
    return next((each for it in holders if it for each in it.expressions if isinstance(each, kind)), None)


def _dropped(drop: exp.Expr) -> list[exp.Expr]:
    return [each for each in (drop.this, *(drop.args.get("tables") or ()), *drop.expressions) if each]


def _alter_columns(action: exp.Expr, table: TableName, relation: Relation, scope: Scope) -> Relation:
    own = scope_of_table(table, relation, scope)
    if action.args.get("exists"):
        own = own.lenient()
    match action:
        case exp.ColumnDef() | exp.Schema():
            names = listed_columns(action, scope) or path_of(action.this, scope)
            return relation.beside(Relation(tuple(Column(n) for n in names if n.key not in relation.by_key)))
        case exp.Drop(kind="COLUMN"):
            names = [name for column in _dropped(action) for name in path_of(column, scope)[-1:]]
            for name in names:
                own.column(name)
            return relation.without(names)
        case exp.RenameColumn():
            old, new = (scope.replay.name(action.args[key].this) for key in ("this", "to"))
            if action.args.get("exists") and old.key not in relation.by_key:
                return relation if relation.is_complete else relation.without([old]).opened()
            return relation.with_renamed(old, Column(new, own.column(old).sources))
        case exp.AlterColumn(this=exp.Identifier()):
            own.column(scope.replay.name(action.this))
    return relation if isinstance(action, _KEEP_THE_COLUMNS) else UNKNOWN
