"""Replays a transformation's SQL, statement by statement, on a workspace that has columns but no rows."""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from sqlglot import exp

from kbc_iac.lineage.sql import change_rows, define_tables, limits
from kbc_iac.lineage.sql.analysis import Analysis, Backend, NotAnalysed, SqlLine, WorkspaceTable
from kbc_iac.lineage.sql.expressions import path_of, sources_of
from kbc_iac.lineage.sql.limits import NOT_UNDERSTOOD, Budget, CannotAnalyseError
from kbc_iac.lineage.sql.parse_statement import parsed
from kbc_iac.lineage.sql.queries import resolve_query, with_ctes
from kbc_iac.lineage.sql.relation import Column
from kbc_iac.lineage.sql.replay import Replay
from kbc_iac.lineage.sql.scope import Scope
from kbc_iac.lineage.sql.split_statements import split_statements
from kbc_iac.lineage.sql.workspace import Workspace


def analyse_sql(scripts: Sequence[str], backend: Backend, inputs: Mapping[str, WorkspaceTable]) -> Analysis:
    """Says which tables and columns the scripts read, make and lack, given the workspace that they start with."""
    replay = Replay(backend)
    workspace = Workspace(inputs, replay)
    try:
        _run_scripts(scripts, backend, Scope(replay, workspace, resolve_query))
    except CannotAnalyseError as error:
        return _analysis(replay, {}, NotAnalysed(str(error), replay.line))
    return _analysis(replay, workspace.at_end(), None)


def _run_scripts(scripts: Sequence[str], backend: Backend, scope: Scope) -> None:
    characters = Budget(limits.MAX_CHARACTERS)
    semicolons = Budget(limits.MAX_SEMICOLONS)
    tokens = Budget(limits.MAX_TOKENS)
    for index, script in enumerate(scripts):
        scope.replay.line = SqlLine(index, 0)
        characters.spend(len(script))
        semicolons.spend(script.count(";"))
        for text, code, lines_down, obstacle in split_statements(script, backend):
            scope.replay.line = SqlLine(index, lines_down)
            if obstacle:
                raise CannotAnalyseError(obstacle)
            if code:
                tokens.spend(limits.tokens_to_parse(code))
                with parsed(code, backend) as statement:
                    scope.replay.enter(statement)
                    _run_statement(statement.tree, scope)
            scope.replay.steps.append(scope.workspace.end_step(text))


def _run_statement(tree: exp.Expr, scope: Scope) -> None:
    if isinstance(tree, exp.Query):
        scope.query(tree)
    elif run := _RUNNERS.get(type(tree)):
        run(tree, with_ctes(tree, scope))
    else:
        raise CannotAnalyseError(NOT_UNDERSTOOD)


def _declare_variables(declare: exp.Declare, scope: Scope) -> None:
    for item in declare.expressions:
        _store(item.this, item.args.get("default"), scope)


def _set_variables(statement: exp.Set, scope: Scope) -> None:
    for assignment in (item.this for item in statement.expressions if isinstance(item.this, exp.EQ)):
        target = assignment.this
        _store(target.expressions or [target], assignment.expression, scope)


def _store(variables: Sequence[exp.Expr], value: exp.Expr | None, scope: Scope) -> None:
    # Outside its subqueries a name can only be a variable, and no finding is about those.
    sources = sources_of(value, scope if isinstance(value, exp.Query) else scope.lenient())
    for variable in variables:
        for name in path_of(variable, scope)[:1]:
            scope.variables[name.key] = Column(name, sources)


_RUNNERS: Mapping[type[exp.Expr], Callable[[Any, Scope], None]] = {
    exp.Create: define_tables.create_table,
    exp.Alter: define_tables.alter_table,
    exp.Drop: define_tables.drop_tables,
    exp.Insert: change_rows.insert_rows,
    exp.MultitableInserts: change_rows.insert_into_many,
    exp.Update: change_rows.update_rows,
    exp.Delete: change_rows.delete_rows,
    exp.Merge: change_rows.merge_rows,
    exp.TruncateTable: change_rows.truncate_tables,
    exp.Declare: _declare_variables,
    exp.Set: _set_variables,
}


def _analysis(replay: Replay, tables: Mapping[str, WorkspaceTable], stop: NotAnalysed | None) -> Analysis:
    in_order = attrgetter("line", "name")
    return Analysis(
        tables,
        replay.tables_read,
        tuple(sorted(replay.reads, key=attrgetter("line", "column", "is_certain"))),
        tuple(sorted(replay.unknown_columns.values(), key=in_order)),
        tuple(sorted(replay.unknown_tables.values(), key=in_order)),
        tuple(replay.steps),
        stop,
    )
