"""What every format prints: a graph in which data and the jobs that move it take turns. Its text is already masked.

It has two levels:

    table  ─▶ job  ─▶ table
    column ─▶ step ─▶ column

A job does not make each of its tables from all that it reads, so the way on from it depends on the way in.
Where columns cannot be followed, as through Python, a step leads to whole tables, and the path goes on from those.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from kbc_iac.flows.flow_graph import reachable
from kbc_iac.model.diagnostics import Place

Direction: TypeAlias = Literal["upstream", "downstream"]
DIRECTIONS: tuple[Direction, ...] = ("upstream", "downstream")


class NotAnalysed(NamedTuple):
    reason: str
    place: Place | None


# Nodes are compared by identity, since two names can be the same once they are masked.
@dataclass(frozen=True, eq=False)
class TableNode:
    environment: str
    name: str  # its id
    columns: tuple[str, ...]  # those that it is known to have
    is_complete: bool  # whether it has no others


@dataclass(frozen=True, eq=False)
class JobNode:
    """A configuration, a row or a task; or else a trigger, an alias, or the link of one shared table."""

    environment: str
    name: str  # its address
    component: str  # or what it is, such as "alias"
    not_analysed: NotAnalysed | None = None


@dataclass(frozen=True, eq=False)
class ColumnNode:
    table: TableNode
    name: str


@dataclass(frozen=True, eq=False)
class StepNode:
    """One thing that a job does with columns, such as computing one from two others."""

    job: JobNode


Node: TypeAlias = TableNode | JobNode | ColumnNode | StepNode


class Edge(NamedTuple):
    source: Node
    target: Node
    place: Place | None = None
    is_certain: bool = True
    note: str = ""  # what the job does, if that is not plain: "takes every column"
    # From a job to a table: those of the job's inputs that the table is made from, and those that it may be.
    made_from: frozenset[Node] = frozenset()
    maybe_from: frozenset[Node] = frozenset()

    def as_possible(self) -> "Edge":
        return self._replace(is_certain=False)

    def has_input(self, table: Node) -> bool:
        return table in self.made_from or table in self.maybe_from

    def end(self, direction: Direction) -> Node:
        return self.source if direction == "upstream" else self.target


class Subject(NamedTuple):
    name: str
    nodes: Sequence[Node]  # a flow has many jobs, and a table can be in many environments


@dataclass(frozen=True)
class Lineage:
    environments: Sequence[str]
    nodes: Sequence[Node]
    edges: Sequence[Edge]
    subject: Subject | None = None

    def edges_from(self, node: Node, direction: Direction) -> Sequence[Edge]:
        """Returns the edges that a path can take from a node."""
        return self._onward.get((node, direction), ())

    def edges_after(self, edge: Edge, direction: Direction) -> Sequence[Edge]:
        """Returns the edges that a path can take after this one. Through a job, it may be only possible."""
        node = edge.end(direction)
        edges = self.edges_from(node, direction)
        if not isinstance(node, JobNode):
            return edges
        onward = []
        for other in edges:
            read, write = (other, edge) if direction == "upstream" else (edge, other)
            if write.has_input(read.source):
                onward.append(other if read.source in write.made_from else other.as_possible())
        return onward

    def label(self, node: Node) -> str:
        whole = whole_of(node)
        name = f"{whole.name}.{node.name}" if isinstance(node, ColumnNode) else whole.name
        return f"{whole.environment}: {name}" if len(self.environments) > 1 else name

    @cached_property
    def shown_edges(self) -> Sequence[Edge]:
        """The edges upstream and downstream of the subject, or all of them if there is none."""
        if self.subject is None:
            return self.edges
        on_path = {edge for way in DIRECTIONS for edge in self._follow(self.subject.nodes, way)}
        forms = (edge if edge in on_path else edge.as_possible() for edge in self.edges)
        return [edge for edge in forms if edge in on_path]

    @cached_property
    def shown_nodes(self) -> Sequence[Node]:
        if self.subject is None:
            return self.nodes
        ends = (node for edge in self.shown_edges for node in (edge.source, edge.target))
        on_path = {*self.subject.nodes, *ends}
        return [node for node in self.nodes if node in on_path]

    @cached_property
    def shown_tables(self) -> Sequence[TableNode]:
        wholes = dict.fromkeys(map(whole_of, self.shown_nodes))
        return [node for node in wholes if isinstance(node, TableNode)]

    @cached_property
    def not_analysed(self) -> Mapping[JobNode, NotAnalysed]:
        jobs = (node for node in map(whole_of, self.shown_nodes) if isinstance(node, JobNode))
        return {job: job.not_analysed for job in jobs if job.not_analysed}

    def _follow(self, starts: Sequence[Node], direction: Direction) -> set[Edge]:
        first = (edge for node in starts for edge in self.edges_from(node, direction))
        return reachable(first, lambda edge: self.edges_after(edge, direction))

    @cached_property
    def _onward(self) -> Mapping[tuple[Node, Direction], Sequence[Edge]]:
        onward = defaultdict[tuple[Node, Direction], list[Edge]](list)
        for edge in self.edges:
            # A path can widen from a column to whole tables, but it never narrows again.
            if is_whole(edge.target) or not is_whole(edge.source):
                onward[edge.source, "downstream"].append(edge)
            if is_whole(edge.source) or not is_whole(edge.target):
                onward[edge.target, "upstream"].append(edge)
        return onward


def is_whole(node: Node) -> bool:
    return isinstance(node, TableNode | JobNode)


def whole_of(node: Node) -> TableNode | JobNode:
    """Returns a column's table or a step's job. A table or a job is its own."""
    if isinstance(node, ColumnNode):
        return node.table
    return node.job if isinstance(node, StepNode) else node
