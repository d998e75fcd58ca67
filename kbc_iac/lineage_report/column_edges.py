"""Joins each column to the columns that it is made from, and to the jobs that write and read it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from kbc_iac.lineage.data_flow import ColumnUse
from kbc_iac.lineage.jobs import Job, Output
from kbc_iac.lineage.sql.analysis import StorageColumn, WorkspaceColumn, WorkspaceTable
from kbc_iac.lineage_report.copied_columns import TableCopy, copied_columns
from kbc_iac.lineage_report.linked_tables import LinkedTable
from kbc_iac.lineage_report.project_nodes import ProjectNodes, ProjectTable
from kbc_iac.lineage_report.view import ColumnNode, Edge, Node, StepNode, whole_of
from kbc_iac.model.diagnostics import Place
from kbc_iac.model.json_values import JsonPath

_JobsAndColumns = set[tuple[Node, Node]]
_PassedOn = dict[tuple[Node, Node], set[Node]]  # for a job and a column: the tables that get its values


def column_edges(projects: Sequence[ProjectNodes], links: Sequence[LinkedTable]) -> list[Edge]:
    jobs = [_JobColumns(project, job) for project in projects for job in project.jobs]
    copies = [copy for job in jobs for copy in job.copies()]
    for original, table, link, place in links:
        if original:
            copies.append(TableCopy((original,), table, link, place))
    followed = [edge for job in jobs for edge in job.computed()]
    followed += copied_columns(copies, {column for job in jobs for column in job.certain_reads()})
    # What is left of each job's columns can be followed only as far as the job.
    made_by = {edge.source: whole_of(edge.target) for edge in followed if isinstance(edge.source, StepNode)}
    passed_on: _PassedOn = defaultdict(set)
    for edge in followed:
        if edge.is_certain and edge.target in made_by:
            passed_on[whole_of(edge.target), edge.source].add(made_by[edge.target])
    made: _JobsAndColumns = {(whole_of(edge.source), edge.target) for edge in followed}
    return [
        *followed,
        *(edge for job in jobs for edge in job.other_reads(passed_on)),
        *(edge for job in jobs for edge in job.other_writes(made)),
    ]


class _JobColumns:
    def __init__(self, project: ProjectNodes, job: Job) -> None:
        self._project, self._data = project, project.data
        self._job, self._node = job, project.job(job)
        uses = list(self._data.uses(job))
        self._ambiguous = [use for use in uses if not use.is_certain]
        # For each column: where the job first names it, or first does so for certain.
        self._uses: dict[ColumnNode, ColumnUse] = {}
        for use in sorted(uses, key=lambda use: not use.is_certain):
            self._uses.setdefault(project.column(*use.column), use)
        self._tables_read = self._data.tables_read(job)
        self._open_inputs = [name for name in self._tables_read if not self._data.columns(name).is_complete]
        self._tables_written = self._data.graph.written_by(job)
        self._table_sources = project.sources(job)
        self._inputs_of = {table: self._table_sources.of(table) for table in self._tables_written}

    def _place(self, path: JsonPath) -> Place | None:
        return self._project.place(self._job, path)

    def certain_reads(self) -> list[ColumnNode]:
        return [column for column, use in self._uses.items() if use.is_certain]

    def computed(self) -> Iterator[Edge]:
        """Yields the edges of each column whose sources are known."""
        for output, result in self._results():
            paths = self._data.written_to(self._job, output).paths
            # With nothing else to go by, a column may come from any of these tables.
            tables = [use.column.table for use in self._ambiguous]
            tables += self._open_inputs if _has_hidden_sources(result) else []
            inputs = self._inputs_of[output.table]
            fallback: dict[Node, bool] = {
                self._project.table(table): False for table in sorted(tables) if table in inputs
            }
            for name in filter(paths.__contains__, result.columns):
                step, place = StepNode(self._node), self._place(paths[name])
                sources = self._sources(name, result.columns[name], paths[name], inputs) or fallback
                yield from (Edge(node, step, place, is_certain) for node, is_certain in sources.items())
                note = "" if sources else "names no input column for it"
                yield Edge(step, self._project.column(output.table, name), place, note=note)

    def _sources(
        self, name: str, column: WorkspaceColumn, path: JsonPath, inputs: Collection[str]
    ) -> dict[Node, bool]:
        """Returns what a column is computed from, and whether each source is certain.

        The analysis does not follow a name that either of two tables may have. Such a name is a possible source
        of its namesake and of the columns on its line.
        """
        near = (use for use in self._ambiguous if use.path == path or use.column.name == name)
        sources: dict[Node, bool] = {
            self._project.column(*use.column): False for use in near if use.column.table in inputs
        }
        return sources | {self._project.column(*source): True for source in sorted(column.sources)}

    def copies(self) -> Iterator[TableCopy]:
        for output, result in self._results():
            if result.takes_all_of and not result.is_complete:
                sources = tuple(ProjectTable(self._project, table) for table in sorted(result.takes_all_of))
                target = ProjectTable(self._project, output.table)
                path = self._job.path_of(result.line) if result.line else output.path
                place = self._place(path)
                yield TableCopy(sources, target, self._node, place, frozenset(result.columns))

    def other_reads(self, passed_on: _PassedOn) -> Iterator[Edge]:
        """Yields the columns that a table may depend on without getting their values, as through a filter."""
        steps: dict[tuple[str, ...], StepNode] = {}  # one for each set of tables
        effects = self._effects_of_names()
        for table, column, edge in self._reads():
            gets_values = passed_on.get((self._node, column), set())
            # A column that is only selected or taken can go wherever its table goes, unless its way is known.
            anywhere = {} if gets_values else dict.fromkeys(self._made_from(table), edge.place)
            places = effects.get(column, anywhere)
            tables = tuple(name for name in places if self._project.table(name) not in gets_values)
            if tables or not gets_values:
                step = steps.setdefault(tables, StepNode(self._node))
                yield edge._replace(target=step, place=places[tables[0]] if gets_values else edge.place)
        for tables, step in steps.items():
            yield from (Edge(step, self._project.table(table), is_certain=False) for table in tables)

    def _effects_of_names(self) -> dict[ColumnNode, dict[str, Place | None]]:
        """Returns, for each column in a mapping's filter or in the SQL, the tables that it may affect, and where."""
        effects = defaultdict[ColumnNode, dict[str, Place | None]](dict)

        def note(column: StorageColumn, path: JsonPath, tables: Iterable[str]) -> None:
            places = effects[self._project.column(*column)]
            for table in tables:
                if table not in places:
                    places[table] = self._place(path)

        for mapped in self._job.inputs:
            for name, path in mapped.filtered_by:
                note(StorageColumn(mapped.table, name), path, self._made_from(mapped.table))
        analysis = self._data.analysis(self._job)
        for column, line, _ in analysis.reads if analysis else ():
            tables = self._made_from(column.table)
            affected = (table for table in tables if self._table_sources.line_goes_into(line, table))
            note(column, self._job.path_of(line), affected)
        return effects

    def _made_from(self, source: str) -> list[str]:
        return [table for table, inputs in self._inputs_of.items() if source in inputs]

    def other_writes(self, made: _JobsAndColumns) -> Iterator[Edge]:
        """Yields the columns that the job writes from unknown sources. Those may be in any input of their table."""
        steps: dict[tuple[str, ...], StepNode] = {}  # one for each set of inputs
        for table, inputs in self._inputs_of.items():
            for edge in self._writes(table):
                if (self._node, edge.target) not in made:
                    yield edge._replace(source=steps.setdefault(tuple(inputs), StepNode(self._node)))
        for tables, step in steps.items():
            yield from (Edge(self._project.table(table), step, is_certain=False) for table in tables)

    def _reads(self) -> Iterator[tuple[str, ColumnNode, Edge]]:
        """Yields each column that the job reads, with its table and its edge to the job."""
        for column, use in self._uses.items():
            place = self._place(use.path)
            yield use.column.table, column, Edge(column, self._node, place, use.is_certain, "names it")
        for table, path in self._tables_read.items():
            takes_all = self._data.takes_all_of(self._job, table)
            if takes_all or self._may_read_any_column_of(table):
                place, note = self._place(path), "takes every column" if takes_all else ""
                for column in self._project.columns[table].values():
                    if column not in self._uses:
                        yield table, column, Edge(column, self._node, place, takes_all, note)

    def _writes(self, table: str) -> Iterator[Edge]:
        output, written = self._job.output_to(table), self._data.written(self._job, table)
        is_only_producer = output is not None and len(self._data.graph.producers(table)) == 1
        for name, column in self._project.columns[table].items():
            if not written.lacks(name):
                place = self._place(written.paths.get(name, output.path if output else ()))
                yield Edge(self._node, column, place, is_certain=is_only_producer or written.has(name))

    def _may_read_any_column_of(self, table: str) -> bool:
        """Says whether SQL may use columns that the analysis cannot list, as `SELECT * EXCLUDE (a)` does."""
        if not any(read.table == table and not read.selected for read in self._data.graph.inputs(self._job)):
            return False
        if self._node.not_analysed:
            return True
        results = (result for _, result in self._results())
        return table in self._open_inputs and any(map(_has_hidden_sources, results))

    def _results(self) -> Iterator[tuple[Output, WorkspaceTable]]:
        """Yields each output whose making can be followed. An alias acts as a SELECT of its columns would."""
        analysis = self._data.analysis(self._job)
        for output in self._job.outputs:
            if self._job.id.kind == "alias":
                yield output, _as_selected(self._job.inputs[0].table, [name for name, _ in output.listed])
            elif analysis and (result := analysis.tables.get(output.source or "")):
                yield output, result


def _has_hidden_sources(result: WorkspaceTable) -> bool:
    """Says whether a table may be filled from columns that the SQL never names, as by `OBJECT_CONSTRUCT(*)`."""
    is_traced = result.is_complete and any(column.sources for column in result.columns.values())
    return not (is_traced or result.takes_all_of)


def _as_selected(table: str, names: Sequence[str]) -> WorkspaceTable:
    if not names:
        return WorkspaceTable(takes_all_of=frozenset({table}))
    columns = {name: WorkspaceColumn(frozenset({StorageColumn(table, name)})) for name in names}
    return WorkspaceTable(columns, is_complete=True)
