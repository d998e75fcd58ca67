"""Prints the reports of `explain` and `test` as indented lines, with sensitive values masked."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.flows.expressions import FlowNames, expression_or_json
from kbc_iac.flows.flow_graph import Transition
from kbc_iac.model.json_values import Json, map_leaves
from kbc_iac.syntax.printable_text import as_json, safe_log_line

if TYPE_CHECKING:
    from rich.console import Console


class Line(NamedTuple):
    text: str = ""  # may have line breaks, and every line is then indented
    depth: int = 0
    style: str = "none"


def report_masker(sensitive: Mapping[str, Json]) -> Masker:
    """Returns a `Masker` that hides the sensitive values, even where they are JSON-escaped once or twice."""

    def escaped(value: Json) -> Json:
        return as_json(value)[1:-1] if isinstance(value, str) else value

    once = map_leaves(dict(sensitive), escaped)
    return Masker({"as written": dict(sensitive), "quoted": once, "twice": map_leaves(once, escaped)})


def masked_lines(lines: Iterable[Line], masker: Masker) -> Iterator[tuple[str, str]]:
    """Hides the sensitive values in a report, then splits it into indented lines. Yields each with its style."""
    for text, depth, style in lines:
        for part in masker.text(text).split("\n"):  # mask first, as a value may span lines
            yield safe_log_line(f"{'  ' * depth}{part}".expandtabs(4).rstrip(" ")), style


def print_lines(lines: Iterable[Line], masker: Masker, console: "Console") -> None:
    for text, style in masked_lines(lines, masker):
        console.out(text, style=style, highlight=False)


def indent(lines: Iterable[Line], by: int = 1) -> Iterator[Line]:
    return (line._replace(depth=line.depth + by) for line in lines)


def transition_label(transition: Transition, names: FlowNames) -> str:
    """Describes a flow's transition, such as `default -> load` or `if <condition> -> end`."""
    target = "end" if transition.goto is None else names.phase_key(transition.goto)
    when = f"if {expression_or_json(transition.condition, names)}" if transition.condition else "default"
    return f"{when} -> {target}"
