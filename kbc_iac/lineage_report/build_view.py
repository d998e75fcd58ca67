"""Builds the view from the files of one or more environments, and joins its tables to their jobs."""

from collections.abc import Iterator, Sequence

from kbc_iac.lineage_report.column_edges import column_edges
from kbc_iac.lineage_report.linked_tables import LinkedTable, linked_tables
from kbc_iac.lineage_report.project_nodes import ProjectNodes
from kbc_iac.lineage_report.view import Edge, Lineage

_NOTES = {"trigger": "its trigger waits for the table", "alias": "an alias"}


def build_view(projects: Sequence[ProjectNodes]) -> Lineage:
    links = list(linked_tables(projects))
    for original, table, *_ in links:
        if original:
            table.project.shared_from[table.id] = original
    across = [edge for link in links for edge in _link_edges(link)]  # first, since a link can add a table
    within = [edge for project in projects for edge in _table_edges(project)]
    edges = list(dict.fromkeys([*within, *across, *column_edges(projects, links)]))
    data = (node for project in projects for node in project.nodes())
    ends = (node for edge in edges for node in (edge.source, edge.target))
    environments = [project.environment.name for project in projects]
    return Lineage(environments, list(dict.fromkeys([*data, *ends])), edges)


def _link_edges(linked: LinkedTable) -> Iterator[Edge]:
    original, table, link, place = linked
    if original:
        yield Edge(original.node, link, place, note="a link")
    note = "a link" if original else "a link to a project that --env does not select"
    yield Edge(link, table.node, place, note=note, made_from=frozenset([original.node] if original else []))


def _table_edges(project: ProjectNodes) -> Iterator[Edge]:
    data = project.data
    for table in sorted({*project.table_ids, *project.tables}):
        node = project.table(table)
        for job in data.graph.producers(table):
            if output := job.output_to(table):
                place = project.place(job, output.path)
                edge = Edge(project.job(job), node, place, note=_NOTES.get(job.id.kind, ""))
            else:
                place = project.place(job, ())
                edge = Edge(project.job(job), node, place, is_certain=False, note="fills the bucket")
            inputs = project.sources(job).of(table)
            made_from = frozenset(project.table(name) for name, is_certain in inputs.items() if is_certain)
            maybe_from = frozenset(map(project.table, inputs)) - made_from
            yield edge._replace(made_from=made_from, maybe_from=maybe_from)
        for job in data.readers(table):
            place = project.place(job, data.tables_read(job)[table])
            yield Edge(node, project.job(job), place, note=_NOTES.get(job.id.kind, ""))
