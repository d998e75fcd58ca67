"""Works out which of a job's input tables, and which of its statements, go into each table that it writes."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from kbc_iac.flows.flow_graph import reachable
from kbc_iac.lineage.data_flow import DataFlow
from kbc_iac.lineage.jobs import Job
from kbc_iac.lineage.sql.analysis import Analysis, SqlLine, Step

# Tables in Storage by id, and statements by number. Each is true if it is certain.
_Origins: TypeAlias = dict[str | int, bool]

_CREATE = re.compile(
    r"CREATE\s(?P<kind>[\w\s]*?)\b(?P<what>TABLE|VIEW)\b(?P<if_new>\s+IF\s+NOT\b)?", re.IGNORECASE
)
_WORD = re.compile(r"[\w-]+")


class TableSources:
    def __init__(self, job: Job, data: DataFlow) -> None:
        self._inputs = list(data.tables_read(job))
        self._origins: dict[str, _Origins] = {}  # of each output whose making is known
        self._starts: list[SqlLine] = []  # of the statements
        self._ends: list[SqlLine] = []
        analysis = data.analysis(job)
        if job.id.kind == "alias":
            self._origins = {output.table: dict.fromkeys(self._inputs, True) for output in job.outputs}
        elif job.backend and analysis and not analysis.not_analysed:
            for text, start, *_ in analysis.steps:
                self._starts.append(start)
                self._ends.append(SqlLine(start.script, start.lines_down + text.count("\n")))
            self._origins = _origins_of_outputs(job, data, analysis)

    def of(self, table: str) -> dict[str, bool]:
        """Returns the inputs that an output is made from, and whether each is certain."""
        origins = self._origins.get(table)
        if origins is None:
            return dict.fromkeys(self._inputs, False)
        return {source: origins[source] for source in self._inputs if source in origins}

    def line_goes_into(self, line: SqlLine, table: str) -> bool:
        """Says whether a statement on this line of SQL may have a part in an output."""
        if table not in self._origins:
            return True
        on_line = range(bisect_left(self._ends, line), bisect_right(self._starts, line))
        return any(number in self._origins[table] for number in on_line)


def _origins_of_outputs(job: Job, data: DataFlow, analysis: Analysis) -> dict[str, _Origins]:
    workspace = _Workspace({output.source for output in job.outputs})
    for read in data.graph.inputs(job):
        workspace.origins[read.name][read.table] = True
    for number, step in enumerate(analysis.steps):
        workspace.run(number, step)
    found: dict[str, _Origins] = {}
    unknown = set()
    for output in job.outputs:
        if output.source and (result := analysis.tables.get(output.source)):
            named = {source.table for column in result.columns.values() for source in column.sources}
            certain: _Origins = dict.fromkeys(named | result.takes_all_of, True)
            made = workspace.origins_of([output.source])
            found[output.table] = _merged([found.get(output.table, {}), made, certain])
        else:
            unknown.add(output.table)
    return {table: origins for table, origins in found.items() if table not in unknown}


class _Workspace:
    """Knows what has gone into each table so far, as the statements run."""

    def __init__(self, outputs: set[str | None]) -> None:
        self.origins = defaultdict[str, _Origins](dict)
        self._outputs = outputs
        self._views: dict[str, frozenset[str]] = {}  # a view also shows what its tables get later
        self._in_session: _Origins = {}  # what variables and functions hold; any later statement may use it

    def origins_of(self, tables: Iterable[str]) -> _Origins:
        behind = reachable(tables, lambda table: self._views.get(table, ()))
        return _merged(self.origins[table] for table in behind)

    def run(self, number: int, step: Step) -> None:
        verb, create = step.text.split()[0].upper(), _CREATE.match(step.text)
        if not step.changes and verb in ("SET", "DECLARE", "CREATE", "COPY"):
            # The body of a function is not parsed, so any word in it may be a table.
            words = _WORD.findall(step.text) if verb in ("CREATE", "COPY") else []
            tables = {*step.reads, *words, *map(str.upper, words)}
            self._in_session |= dict.fromkeys([number, *self.origins_of(tables)], False)
        brought = _merged([self._in_session, {number: True}, self.origins_of(step.reads)])
        if verb == "ALTER":  # it may rename or swap them
            brought = _merged([brought, self.origins_of(step.changes)])
        for table in step.changes:
            replaces = verb == "TRUNCATE"
            if create and not create["if_new"]:
                # A temporary table does not replace its namesake for the output mapping.
                replaces = not ("TEMP" in create["kind"].upper() and table in self._outputs)
                self._views[table] = step.reads if create["what"].upper() == "VIEW" else frozenset()
            self.origins[table] = brought if replaces else _merged([self.origins[table], brought])


def _merged(many: Iterable[Mapping[str | int, bool]]) -> _Origins:
    merged: _Origins = {}
    for origins in many:
        for origin, is_certain in origins.items():
            merged[origin] = is_certain or merged.get(origin, False)
    return merged
