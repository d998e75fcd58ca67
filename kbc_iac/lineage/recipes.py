"""Sums up how a job makes a table, so that a plan can tell which of a job's tables an edit may change."""

import re
from collections import defaultdict
from collections.abc import Sequence

from kbc_iac.flows.flow_graph import reachable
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
    analysis = data.analysis(job)
    output = job.output_to(table)
    mapping = output.mapping if output else None
    if output and output.source and analysis and not analysis.not_analysed:
        needed = _tables_behind(output.source, analysis.steps)
        steps = (step for step in analysis.steps if step.changes & needed or not step.changes)
        statements = [_words(step.text) for step in steps]
        return mapping, statements, {read.name: read.mapping for read in job.inputs if read.name in needed}
    return mapping, {path: value for path, value in leaves(job.body) if _may_affect_rows(path)}


def _tables_behind(table: str, steps: Sequence[Step]) -> set[str]:
    """Returns a table and all that it is made from. Order is ignored, since a view shows what its tables get later."""
    sources: dict[str | None, set[str]] = defaultdict(set)
    for step in steps:
        for changed in step.changes or [None]:  # a statement such as SET may affect any table
            sources[changed] |= step.reads
    return reachable([table, *sources[None]], sources.__getitem__)


def _words(statement: str) -> list[str]:
    return [quoted or _folded(word) for quoted, word in _TOKEN.findall(statement)]


def _folded(word: str) -> str:
    """Ignores a keyword's case. That of other words can matter, as in a path into JSON."""
    return word.upper() if _KEYWORD.fullmatch(word) else word


def _may_affect_rows(path: JsonPath) -> bool:
    is_secret = any(str(step).startswith("#") for step in path)
    is_other_output = path[:2] == ("storage", "output")
    return not (is_secret or is_other_output or set(path[:1]).intersection(_NO_EFFECT_ON_ROWS))
