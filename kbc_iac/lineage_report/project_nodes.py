"""Makes the nodes of one environment, each once. All text enters the view here, so this is where it is masked."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.kinds.configuration.data_flow import data_flow_of
from kbc_iac.lineage.columns import Columns
from kbc_iac.lineage.jobs import Job
from kbc_iac.lineage_report.table_sources import TableSources
from kbc_iac.lineage_report.view import ColumnNode, JobNode, Node, NotAnalysed, TableNode
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Place
from kbc_iac.model.json_values import JsonPath
from kbc_iac.settings.settings_schema import Environment


class ProjectTable(NamedTuple):
    project: "ProjectNodes"
    id: str

    @property
    def node(self) -> TableNode:
        return self.project.table(self.id)

    @property
    def known_columns(self) -> Columns:
        return self.project.known_columns(self.id)

    def column(self, name: str) -> ColumnNode:
        return self.project.column(self.id, name)


class ProjectNodes:
    def __init__(self, environment: Environment, desired: Desired, masker: Masker) -> None:
        self.environment, self.desired, self._mask = environment, desired, masker.text
        self.data, self.names = data_flow_of(desired)
        self.shared_from: dict[str, ProjectTable] = {}  # the original of each table in a linked bucket
        # The nodes so far, by their real names.
        self.tables: dict[str, TableNode] = {}
        self.columns: dict[str, dict[str, ColumnNode]] = defaultdict(dict)
        self.jobs: dict[Job, JobNode] = {}
        self._sources: dict[Job, TableSources] = {}

    @cached_property
    def table_ids(self) -> set[str]:
        """The tables that the files name, including those that SQL reads with no mapping."""
        graph = self.data.graph
        return graph.tables.union(*map(self.data.tables_read, graph.jobs.values()))

    def nodes(self) -> list[Node]:
        """Returns the tables, each followed by its columns. A job is in the view only if it has an edge."""
        nodes: list[Node] = []
        for table in sorted(self.tables):
            nodes += [self.tables[table], *self.columns[table].values()]
        return nodes

    def known_columns(self, table: str) -> Columns:
        project, table = self.shared_from.get(table, (self, table))
        return project.data.columns(table)

    def table(self, table: str) -> TableNode:
        if table not in self.tables:
            known = self.known_columns(table)
            names = tuple(map(self._mask, known.names))
            self.tables[table] = TableNode(self.environment.name, self._mask(table), names, known.is_complete)
            for name in known.names:
                self.column(table, name)
        return self.tables[table]

    def column(self, table: str, name: str) -> ColumnNode:
        node, known = self.table(table), self.known_columns(table)
        if name not in known.names and known.has(name):  # in another case, as BigQuery allows
            name = next(other for other in known.names if other.lower() == name.lower())
        if name not in self.columns[table] and self.ignores_case(table):
            name = next((other for other in self.columns[table] if other.lower() == name.lower()), name)
        if name not in self.columns[table]:
            self.columns[table][name] = ColumnNode(node, self._mask(name))
        return self.columns[table][name]

    def ignores_case(self, table: str) -> bool:
        """Says whether a table is in BigQuery, where `Email` and `email` are one column."""
        graph = self.data.graph
        return any(job.backend == "bigquery" for job in (*graph.producers(table), *graph.readers(table)))

    def sources(self, job: Job) -> TableSources:
        if job not in self._sources:
            self._sources[job] = TableSources(job, self.data)
        return self._sources[job]

    def job(self, job: Job) -> JobNode:
        if job not in self.jobs:
            address = self._mask(self.names.address(job) or self.names.name(job))
            component = self._mask(job.key.component) if job.id.kind == "job" else job.id.kind
            self.jobs[job] = JobNode(self.environment.name, address, component, self._not_analysed(job))
        return self.jobs[job]

    def link(self, bucket: Resource) -> JobNode:
        """Returns a new node each time, since a link does not mix one table with another as a job can."""
        return JobNode(self.environment.name, self._mask(bucket.address), "link")

    def place(self, job: Job, path: JsonPath) -> Place | None:
        return self.place_in(self.desired.resources[job.key], path)

    def place_in(self, resource: Resource, path: JsonPath) -> Place:
        file, line = resource.place(path)
        return Place(self._mask(file), line).for_instance(resource.instance)

    def _not_analysed(self, job: Job) -> NotAnalysed | None:
        analysis = self.data.analysis(job)
        if not (analysis and analysis.not_analysed):
            return None
        reason, line = analysis.not_analysed
        return NotAnalysed(self._mask(reason), self.place(job, job.path_of(line)))
