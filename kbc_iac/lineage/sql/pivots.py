"""Works out the columns that PIVOT and UNPIVOT give."""

from collections.abc import Iterable

from sqlglot import exp

from kbc_iac.lineage.sql.expressions import sources_of
from kbc_iac.lineage.sql.relation import Column, Name, Relation
from kbc_iac.lineage.sql.scope import Scope


def resolve_pivot(pivot: exp.Expr, scope: Scope) -> Relation:
    """Applies a PIVOT or an UNPIVOT to the scope's table. The names that PIVOT makes from values stay unknown."""
    table = scope.from_clause.joined
    clauses = [clause for clause in pivot.args.get("fields") or () if isinstance(clause, exp.In)]
    if not clauses:
        return Relation().opened(table.sources)
    if not pivot.args.get("unpivot"):
        used = [*pivot.expressions, *(clause.this for clause in clauses)]
        sources_of([value for clause in clauses for value in clause.expressions], scope.lenient())
        return table.without(_names(used, exp.Column, scope)).opened(sources_of(used, scope))
    folded = [item.unalias() for clause in clauses for item in clause.expressions]
    sources = sources_of(folded, scope)
    labels = [Column(name) for name in _names((clause.this for clause in clauses), exp.Identifier, scope)]
    values = [Column(name, sources) for name in _names(pivot.expressions, exp.Identifier, scope)]
    added = (*values, *labels) if scope.replay.is_bigquery else (*labels, *values)
    return table.without(_names(folded, exp.Column, scope)).beside(Relation(added))


def _names(nodes: Iterable[exp.Expr], kind: type[exp.Expr], scope: Scope) -> list[Name]:
    found = (each for node in nodes for each in node.find_all(kind))
    return [scope.replay.name(each.this if isinstance(each, exp.Column) else each) for each in found]
