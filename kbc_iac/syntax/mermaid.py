"""Writes Mermaid flowcharts, escaping any label and staying within Mermaid's size limits."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from kbc_iac.syntax.printable_text import counted, printable, shortened

Mark: TypeAlias = Literal["added", "changed", "removed"]

# Mermaid refuses more than 500 edges or 50,000 characters, and a diagram cannot raise those limits.
_MAX_EDGES = 500
_MAX_NODE_TEXT = 25_000
_MAX_TEXT = 49_000
_MAX_LABEL = 200

_SHAPES = {"box": '["{}"]', "round": '(["{}"])', "cylinder": '[("{}")]'}
_STYLES = {
    "added": "fill:#dafbe1,stroke:#1a7f37,stroke-width:3px,color:#1f2328",
    "changed": "fill:#fff8c5,stroke:#9a6700,stroke-width:3px,color:#1f2328",
    "removed": "fill:#ffebe9,stroke:#cf222e,stroke-dasharray:6 4,color:#1f2328",
}
_ARROWS = {None: "-->", "added": "==>", "changed": "==>", "removed": "-.->"}
# Even in quotes, a label is read as Markdown and HTML, and searched for icons, maths and `direction TB`.
_SYNTAX = re.compile(
    r"""
    [^\w ,()=?/.\-\u00b7-\U0010ffff]
    | (?<![^\W_])[-_.] | [-_.](?![^\W_])  # harmless only inside a word
    | \u200b | (?<=www)\. | (?<=\d)\) | (?<=direction)[ ]
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Mermaid 11 acts on these even when they are escaped, unless a zero-width space separates the characters.
_PAIRS = re.compile(r"\$(?=\$)|\\(?=n)|:(?=fa-)|¶(?=ß)|\ufb02(?=°)")


class Node(NamedTuple):
    key: str
    title: str
    lines: Sequence[str] = ()
    shape: Literal["box", "round", "cylinder"] = "box"
    mark: Mark | None = None


class Edge(NamedTuple):
    source: str
    target: str
    label: str = ""
    mark: Mark | None = None


def flowchart(direction: Literal["TD", "LR"], nodes: Sequence[Node], edges: Sequence[Edge]) -> str:
    """Returns a flowchart's source. Nodes and edges beyond Mermaid's limits are dropped, and an extra box says so."""
    ids = {node.key: f"n{number}" for number, node in enumerate(nodes)}
    boxes = _as_many_as_fit(_MAX_NODE_TEXT, (_node(ids[node.key], node) for node in nodes))
    drawn = {node.key for node in nodes[: len(boxes)]}
    drawable = [edge for edge in edges if edge.source in drawn and edge.target in drawn][:_MAX_EDGES]
    room = _MAX_TEXT - sum(map(_length, boxes))
    arrows = _as_many_as_fit(room, (_edge(ids[edge.source], ids[edge.target], edge) for edge in drawable))
    statements = [*boxes, *arrows]
    if len(statements) < len(nodes) + len(edges):
        missing = counted(len(nodes) - len(boxes), "node"), counted(len(edges) - len(arrows), "link")
        note = f"not drawn: {' and '.join(missing)}"
        statements.append(_node("more", Node("", "Too large for Mermaid", [note])))
    marks = {node.mark for node in nodes}
    statements += [f"  classDef {mark} {style}\n" for mark, style in _STYLES.items() if mark in marks]
    return f"flowchart {direction}\n{''.join(statements)}"


def _node(node_id: str, node: Node) -> str:
    title = f"<b>{_escaped(node.title)}</b>" + (f" ({node.mark})" if node.mark else "")
    label = "<br>".join([title, *map(_escaped, node.lines)])
    statement = f"  {node_id}{_SHAPES[node.shape].format(label)}\n"
    return f"{statement}  class {node_id} {node.mark}\n" if node.mark else statement


def _edge(source: str, target: str, edge: Edge) -> str:
    text = f"({edge.mark}) {edge.label}" if edge.mark else edge.label
    label = f'|"{_escaped(text)}"|' if text else ""
    return f"  {source} {_ARROWS[edge.mark]}{label} {target}\n"


def _escaped(text: str) -> str:
    separated = _PAIRS.sub("\\g<0>\u200b", shortened(printable(text).strip(), _MAX_LABEL))
    return _SYNTAX.sub(lambda match: f"#{ord(match[0])};", separated)


def _as_many_as_fit(room: int, statements: Iterable[str]) -> list[str]:
    kept = []
    for statement in statements:
        room -= _length(statement)
        if room < 0:
            break
        kept.append(statement)
    return kept


def _length(text: str) -> int:
    """Measures text in UTF-16 code units, as Mermaid's JavaScript does."""
    return len(text.encode("utf-16-le")) // 2
