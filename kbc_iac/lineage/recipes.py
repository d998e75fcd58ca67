"""Sums up how a job makes a table, so that a plan can tell which of a job's tables an edit may change."""

import re
from collections.abc import Sequence

from kbc_iac.lineage.data_flow import DataFlow
from kbc_iac.lineage.jobs import Job
from kbc_iac.lineage.sql.analysis import Step
from kbc_iac.model.json_values import Json, JsonPath, leaves

_NO_EFFECT_ON_ROWS = ("authorization", "runtime")
# Quoted text, in which case and spaces matter, or else a word or a sign.
_TOKEN = re.compile(
    r"""('(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|`[^`]*+`|\$\$.*?\$\$)|(\w++|[^\s;])""", re.DOTALL
)
_KEYWORD = re.compile(
    "AND|AS|BY|CASE|CREATE|DISTINCT|ELSE|END|FROM|GROUP|HAVING|IN|INNER|INSERT|INTO|IS|JOIN|LEFT|NOT|NULL|ON|OR"
    "|ORDER|OVER|PARTITION|REPLACE|SELECT|SET|TABLE|THEN|UNION|UPDATE|VALUES|WHEN|WHERE|WITH",
    re.IGNORECASE,
)


def recipe(job: Job, table: str, data: DataFlow) -> Json:
    """Returns a value that differs between two versions of a job if they may write different rows to the table."""
    output, analysis = job.output_to(table), data.analysis(job)
    mapping = output.mapping if output else None
    if output and output.source and analysis and not analysis.not_analysed:
        needed = {output.source}
        statements = _statements_that_make(needed, analysis.steps)
        return mapping, statements, {read.name: read.mapping for read in job.inputs if read.name in needed}
    return mapping, {path: value for path, value in leaves(job.body) if _may_affect_rows(path)}


def _statements_that_make(needed: set[str], steps: Sequence[Step]) -> list[list[str]]:
    """Goes back from the last statement, and adds each table that the needed ones are made from to `needed`."""
    statements = []
    for step in reversed(steps):
        if step.changes & needed or not step.changes:  # such as ALTER SESSION, which may affect any table
            needed |= step.reads
            statements.append([quoted or _folded(word) for quoted, word in _TOKEN.findall(step.text)])
    return statements


def _folded(word: str) -> str:
    """Ignores a keyword's case. That of other words can matter, as in a path into JSON."""
    return word.upper() if _KEYWORD.fullmatch(word) else word


def _may_affect_rows(path: JsonPath) -> bool:
    is_secret = any(str(step).startswith("#") for step in path)
    is_other_output = path[:2] == ("storage", "output")
    return not (is_secret or is_other_output or set(path[:1]).intersection(_NO_EFFECT_ON_ROWS))
