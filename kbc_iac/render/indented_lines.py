"""Reports as indented lines, which are masked on their way out."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.flows.expressions import FlowNames, expression_or_json
from kbc_iac.flows.flow_graph import Transition
from kbc_iac.model.diagnostics import Place
from kbc_iac.model.json_values import Json, map_leaves
from kbc_iac.syntax.printable_text import as_json, safe_log_line

if TYPE_CHECKING:
    from rich.console import Console


class Line(NamedTuple):
    text: str = ""  # where it has line breaks, each line is indented
    depth: int = 0
    style: str = "none"


def report_masker(sensitive: Mapping[str, Json]) -> Masker:
    """Also knows each value as it looks between quotes, and inside a quoted text that quotes it."""

    def quoted(value: Json) -> Json:
        return as_json(value)[1:-1] if isinstance(value, str) else value

    once = map_leaves(dict(sensitive), quoted)
    return Masker({"as written": dict(sensitive), "quoted": once, "twice": map_leaves(once, quoted)})


def finished(lines: Iterable[Line], masker: Masker) -> Iterator[tuple[str, str]]:
    """Each line as it is shown, with its style. Masking comes first, as a value may span lines."""
    for text, depth, style in lines:
        for part in masker.text(text).split("\n"):
            yield safe_log_line(f"{'  ' * depth}{part}".expandtabs(4).rstrip(" ")), style


def print_lines(lines: Iterable[Line], masker: Masker, console: "Console") -> None:
    for text, style in finished(lines, masker):
        console.out(text, style=style, highlight=False)


def deeper(lines: Iterable[Line], by: int = 1) -> Iterator[Line]:
    return (line._replace(depth=line.depth + by) for line in lines)


def at(place: Place) -> str:
    return f"{place.file}:{place.line}" if place.line else place.file


def transition_label(transition: Transition, names: FlowNames) -> str:
    target = "end" if transition.goto is None else names.phase_key(transition.goto)
    return (
        f"if {expression_or_json(transition.condition, names)} -> {target}"
        if transition.condition
        else f"default -> {target}"
    )
