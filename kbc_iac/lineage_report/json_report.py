"""Gives the view as JSON. Its fields are a promise to scripts."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from kbc_iac.lineage_report.view import (
    ColumnNode,
    Direction,
    Edge,
    JobNode,
    Lineage,
    Node,
    StepNode,
    TableNode,
    whole_of,
)
from kbc_iac.model.diagnostics import Place
from kbc_iac.model.json_values import JsonObject
from kbc_iac.render.json_report import fleet_json


def lineage_json(lineage: Lineage) -> JsonObject:
    reports: dict[str, JsonObject] = {
        name: {"format": 1, "environment": name, "tables": [], "edges": [], "not_analysed": []}
        for name in lineage.environments
    }
    for table in lineage.shown_tables:
        reports[table.environment]["tables"].append(_table(table, lineage))
    for environment, edge in _edges(lineage):
        reports[environment]["edges"].append(edge)
    for job, (reason, place) in lineage.not_analysed.items():
        entry = {"address": job.name, "reason": reason, **_place(place)}
        reports[job.environment]["not_analysed"].append(entry)
    return fleet_json(list(reports.values()))


def _table(table: TableNode, lineage: Lineage) -> JsonObject:
    def addresses(direction: Direction) -> list[str]:
        jobs = (whole_of(edge.end(direction)) for edge in lineage.edges_from(table, direction))
        return sorted({job.name for job in jobs if job.environment == table.environment})

    return {
        "id": table.name,
        "columns": list(table.columns) if table.is_complete else None,
        "producers": addresses("upstream"),
        "readers": addresses("downstream"),
    }


def _edges(lineage: Lineage) -> Iterator[tuple[str, JsonObject]]:
    """Joins what each job or step reads to what it writes. Yields each pair with the job's environment."""
    reads, writes = defaultdict[Node, list[Edge]](list), defaultdict[Node, list[Edge]](list)
    for edge in lineage.shown_edges:
        reads[edge.target].append(edge)
        writes[edge.source].append(edge)
    for node in lineage.shown_nodes:
        if isinstance(node, JobNode | StepNode):
            job = whole_of(node)
            for read, write in _pairs(node, reads.get(node, []), writes.get(node, [])):
                sides = [side for side in (write, read) if side]
                fields = {
                    "from": read and _end(read.source),
                    "to": write and _end(write.target),
                    "address": job.name,
                    "certain": all(side.is_certain for side in sides),
                    **_place(next((side.place for side in sides if side.place), None)),
                }
                yield job.environment, fields


def _pairs(node: Node, reads: list[Edge], writes: list[Edge]) -> Iterator[tuple[Edge | None, Edge | None]]:
    """Pairs each read with the writes that it goes into. One that has no partner stands alone."""
    pairs = list(product(reads, writes))
    if isinstance(node, JobNode):
        pairs = [(read, write) for read, write in pairs if write.has_input(read.source)]
    for read, write in pairs:
        yield read, write.as_possible() if read.source in write.maybe_from else write
    paired = {edge for pair in pairs for edge in pair}
    yield from ((read, None) for read in reads if read not in paired)
    yield from ((None, write) for write in writes if write not in paired)


def _end(node: Node) -> JsonObject:
    table, column = whole_of(node), node.name if isinstance(node, ColumnNode) else None
    return {"environment": table.environment, "table": table.name, "column": column}


def _place(place: Place | None) -> JsonObject:
    return {"file": place and place.file, "line": place and place.line}
