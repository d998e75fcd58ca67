"""Draws the view as a Mermaid flowchart."""

from collections import defaultdict
from collections.abc import Sequence

from kbc_iac.lineage_report.view import Edge, JobNode, Lineage, Node, StepNode, is_whole, whole_of
from kbc_iac.model.diagnostics import Place, location
from kbc_iac.syntax import mermaid


def lineage_diagram(lineage: Lineage) -> str:
    nodes, edges = lineage.shown_nodes, lineage.shown_edges
    if lineage.subject is None:  # every column of a project would be too much to read
        nodes = list(filter(is_whole, nodes))
        edges = [edge for edge in edges if is_whole(edge.source) and is_whole(edge.target)]
    starts = lineage.subject.nodes if lineage.subject else nodes
    keys = {node: str(number) for number, node in enumerate(_nearest_first(starts, edges))}
    places = {node: edge.place for edge in edges for node in (edge.source, edge.target) if edge.place}
    boxes = [_box(node, key, lineage, places.get(node)) for node, key in keys.items()]
    arrows = [
        mermaid.Edge(keys[edge.source], keys[edge.target], "" if edge.is_certain else "possibly")
        for edge in edges
    ]
    return mermaid.flowchart("LR", boxes or [mermaid.Node("", "no tables")], arrows)


def _nearest_first(starts: Sequence[Node], edges: Sequence[Edge]) -> list[Node]:
    """A diagram that is too large loses its last nodes. In this order, what is left of it stays joined."""
    neighbours = defaultdict[Node, list[Node]](list)
    for edge in edges:
        neighbours[edge.source].append(edge.target)
        neighbours[edge.target].append(edge.source)
    ordered: dict[Node, None] = {}
    for start in starts:
        waiting = [start]
        for node in waiting:  # the list grows on the way
            if node not in ordered:
                ordered[node] = None
                waiting += neighbours[node]
    return list(ordered)


def _box(node: Node, key: str, lineage: Lineage, place: Place | None) -> mermaid.Node:
    if not isinstance(job := whole_of(node), JobNode):
        return mermaid.Node(key, lineage.label(node), shape="cylinder" if is_whole(node) else "round")
    warning = [f"not analysed: {job.not_analysed.reason}"] if job.not_analysed else []
    subtitle = location(place) if place and isinstance(node, StepNode) else job.component
    return mermaid.Node(key, lineage.label(node), [subtitle, *warning])
