"""Prints the view as trees. What a node leads to is shown once, however many paths reach it."""

from collections.abc import Iterable, Iterator, Sequence

from kbc_iac.lineage_report.view import (
    DIRECTIONS,
    Direction,
    Edge,
    JobNode,
    Lineage,
    Node,
    Subject,
    TableNode,
    is_whole,
    whole_of,
)
from kbc_iac.model.diagnostics import location
from kbc_iac.syntax.printable_text import counted, short_list

_Branch = tuple[Node, tuple[Edge, ...]]  # a node, and the ways on from it

ASCII_BRANCHES = str.maketrans("├└│─", "|`|-")
_MAX_DEPTH = 16  # a deeper branch starts again at the margin, so that a long chain fits on the screen
_LIMIT = "This covers only these files. Other things may read the data too, such as a workspace or an app."


def tree_lines(lineage: Lineage) -> Iterator[str]:
    yield from _around(lineage.subject, lineage) if lineage.subject else _whole_project(lineage)
    if lineage.not_analysed:
        yield "Not analysed, so the columns are not followed through:"
        for job, (reason, place) in lineage.not_analysed.items():
            yield f"  {lineage.label(job)}: {reason}" + (f"  {location(place)}" if place else "")
        yield ""
    yield _LIMIT


def _whole_project(lineage: Lineage) -> Iterator[str]:
    nodes = list(filter(is_whole, lineage.nodes))
    sources_first = sorted(nodes, key=lambda node: bool(lineage.edges_from(node, "upstream")))
    for tree in _Trees(lineage, "downstream").grown_from(sources_first):
        yield from (*tree, "")
    tables = len(lineage.shown_tables)
    yield f"{counted(tables, 'table')} and {counted(len(nodes) - tables, 'job')}."


def _around(subject: Subject, lineage: Lineage) -> Iterator[str]:
    match subject.nodes:
        case []:
            yield from (f"{subject.name} reads and writes no table that these files name.", "")
            return
        case [TableNode(columns=columns, is_complete=is_complete)] if columns:
            yield from (f"Columns: {short_list(columns, 30)}{'' if is_complete else ', and maybe more'}", "")
    for direction in DIRECTIONS:
        roots = [node for node in subject.nodes if lineage.edges_from(node, direction)]
        if direction == "upstream":
            roots.reverse()  # a flow's last job has the longest tree, which covers the earlier ones
        yield f"{direction.capitalize()}:" if roots else f"{direction.capitalize()}: none in these files."
        for tree in _Trees(lineage, direction).grown_from(roots):
            yield from (f"  {line}" for line in tree)
        yield ""


class _Trees:
    def __init__(self, lineage: Lineage, direction: Direction) -> None:
        self._lineage, self._direction = lineage, direction
        self._reached: set[Node] = set()
        self._shown: set[Edge] = set()
        self._branches_shown: set[_Branch] = set()

    def grown_from(self, roots: Iterable[Node]) -> Iterator[list[str]]:
        """Yields the lines of a tree for each root, unless earlier trees have it and all that it leads to."""
        for root in roots:
            edges = [edge for edge in self._lineage.edges_from(root, self._direction) if self._is_new(edge)]
            if edges or root not in self._reached:
                self._reached.add(root)
                self._branches_shown.add((root, tuple(edges)))
                too_deep: list[_Branch] = []
                lines = [self._lineage.label(root), *self._branches(edges, 0, too_deep)]
                for node, onward in too_deep:  # the list grows on the way
                    lines.append(f"{self._lineage.label(node)} (continued)")
                    lines += self._branches(onward, 0, too_deep)
                yield lines

    def _is_new(self, edge: Edge) -> bool:
        return edge not in self._shown and edge.as_possible() not in self._shown

    def _branches(self, edges: Sequence[Edge], depth: int, too_deep: list[_Branch]) -> Iterator[str]:
        self._shown.update(edges)
        for edge in edges:
            fork, stem = ("└─ ", "   ") if edge is edges[-1] else ("├─ ", "│  ")
            child, onward = edge.end(self._direction), self._lineage.edges_after(edge, self._direction)
            self._reached.add(child)
            if not onward:
                yield fork + self._describe(edge)
            elif (branch := (child, tuple(onward))) in self._branches_shown:
                yield fork + self._describe(edge, "see above")
            else:
                self._branches_shown.add(branch)
                if depth + 1 == _MAX_DEPTH:
                    too_deep.append(branch)
                    yield fork + self._describe(edge, "continued below")
                else:
                    yield fork + self._describe(edge)
                    yield from (stem + line for line in self._branches(onward, depth + 1, too_deep))

    def _describe(self, edge: Edge, remark: str = "") -> str:
        node = edge.end(self._direction)
        text = ("" if edge.is_certain else "possibly ") + self._lineage.label(node)
        if not isinstance(job := whole_of(node), JobNode):
            return f"{text} ({remark})" if remark else text
        if remarks := "; ".join(filter(None, [edge.note, job.not_analysed and "not analysed", remark])):
            text += f" ({remarks})"
        return f"{text}  {location(edge.place)}" if edge.place else text
