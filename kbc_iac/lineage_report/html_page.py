"""Puts the view into one web page that needs no network. The page's own code is in page/."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from kbc_iac.lineage_report.view import ColumnNode, Edge, JobNode, Lineage, Node, StepNode, TableNode
from kbc_iac.model.diagnostics import location
from kbc_iac.model.json_values import Json, JsonObject

_SCRIPTS = ("paths.js", "layout.js", "diagram.js", "sidebar.js", "main.js")
# `<` could end the script element, and a CI runner could take `##[` for a command.
_ESCAPES = str.maketrans({"<": "\\u003c", "#": "\\u0023"})


def lineage_page(lineage: Lineage) -> str:
    """Returns a page with the whole of the projects, which opens on the subject's path."""
    numbers = {node: number for number, node in enumerate(lineage.nodes)}
    data = {
        "environments": lineage.environments,
        "nodes": [_node(node, numbers) for node in lineage.nodes],
        "edges": [_edge(edge, numbers) for edge in lineage.edges],
        "subject": lineage.subject
        and {"name": lineage.subject.name, "nodes": [numbers[node] for node in lineage.subject.nodes]},
    }
    style, script = _read("page.css"), "\n".join(map(_read, _SCRIPTS))
    return Template(_read("page.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=json.dumps(data, separators=(",", ":")).translate(_ESCAPES),
    )


def _node(node: Node, numbers: dict[Node, int]) -> JsonObject:
    match node:
        case TableNode(environment, name, _, is_complete):
            return {"kind": "table", "environment": environment, "name": name, "isComplete": is_complete}
        case JobNode(environment, name, component, not_analysed):
            job = {"kind": "job", "environment": environment, "name": name, "component": component}
            return job | ({"notAnalysed": not_analysed.reason} if not_analysed else {})
        case ColumnNode(table, name):
            return {"kind": "column", "whole": numbers[table], "name": name, "isKnown": name in table.columns}
        case StepNode(job_node):
            return {"kind": "step", "whole": numbers[job_node]}


def _edge(edge: Edge, numbers: dict[Node, int]) -> list[Json]:
    """A list and not an object, since a large project has tens of thousands."""
    place = location(edge.place) if edge.place else ""
    inputs = (sorted(numbers[table] for table in tables) for tables in (edge.made_from, edge.maybe_from))
    return [numbers[edge.source], numbers[edge.target], place, edge.is_certain, edge.note, *inputs]


def _read(name: str) -> str:
    # ASCII, so that no console's encoding can alter it.
    return (files(__package__) / "page" / name).read_text("ascii")


def _hash(code: str) -> str:
    """The page's policy lets the browser run only the code that has this hash."""
    return f"sha256-{b64encode(sha256(code.encode()).digest()).decode()}"
