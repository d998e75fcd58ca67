"""Prints the view as trees. What a node leads to is shown once, however many paths reach it."""

from collections.abc import Iterable, Iterator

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
from kbc_iac.render.indented_lines import location
from kbc_iac.syntax.printable_text import counted, short_list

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
        self._seen: set[Node] = set()

    def grown_from(self, roots: Iterable[Node]) -> Iterator[list[str]]:
        """Yields the lines of a tree for each root that is not in an earlier tree."""
        for root in roots:
            if root not in self._seen:
                self._seen.add(root)
                lines, too_deep = [self._lineage.label(root)], list[Node]()
                lines += self._branches(root, 0, too_deep)
                for node in too_deep:  # the list grows on the way
                    lines += [f"{self._lineage.label(node)} (continued)", *self._branches(node, 0, too_deep)]
                yield lines

    def _branches(self, node: Node, depth: int, too_deep: list[Node]) -> Iterator[str]:
        edges = self._lineage.edges_from(node, self._direction)
        for edge in edges:
            child, (fork, stem) = (
                edge.end(self._direction),
                ("└─ ", "   ") if edge is edges[-1] else ("├─ ", "│  "),
            )
            is_new = child not in self._seen
            self._seen.add(child)
            if not self._lineage.edges_from(child, self._direction):
                yield fork + self._describe(edge)
            elif not is_new:
                yield fork + self._describe(edge, "see above")
            elif depth + 1 == _MAX_DEPTH:
                too_deep.append(child)
                yield fork + self._describe(edge, "continued below")
            else:
                yield fork + self._describe(edge)
                yield from (stem + line for line in self._branches(child, depth + 1, too_deep))

    def _describe(self, edge: Edge, remark: str = "") -> str:
        node = edge.end(self._direction)
        text = ("" if edge.is_certain else "possibly ") + self._lineage.label(node)
        if not isinstance(job := whole_of(node), JobNode):
            return f"{text} ({remark})" if remark else text
        remarks = "; ".join(filter(None, [edge.note, job.not_analysed and "not analysed", remark]))
        return (
            text + (f" ({remarks})" if remarks else "") + (f"  {location(edge.place)}" if edge.place else "")
        )
