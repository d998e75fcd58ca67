"""From a finding's path to the line that the user wrote."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import Diagnostic, Finding, LinesDown, Place
from kbc_iac.model.json_values import JsonPath


@dataclass(frozen=True)
class FindingInText(Finding):
    lines_down: int  # from the start of the text that the path leads to


class FindingWithoutPlace(Finding):
    """Naming its file would give a sensitive value away."""


def reported(findings: Iterable[tuple[Resource, Finding]]) -> Iterator[Diagnostic]:
    """Those that their resources do not allow."""
    for resource, found in findings:
        if found.code not in resource.allow:
            yield Diagnostic(found.severity, found.code, found.message, found.hint, *_place(resource, found))


def is_in_code_file(resource: Resource, path: JsonPath) -> bool:
    return resource.place(path).file != resource.file


def _place(resource: Resource, found: Finding) -> Place | tuple[None, None]:
    if isinstance(found, FindingWithoutPlace):
        return None, None
    into_text = (LinesDown(found.lines_down),) if isinstance(found, FindingInText) else ()
    return resource.place((*found.path, *into_text))
