"""What a check yields, and how that becomes a diagnostic with a file and a line.

A check knows nothing about files. It names a path in a resource's JSON, and `to_diagnostics` finds the line:

    yield warning_at("no-timezone", "the schedule has no time zone", "add `timezone`", ("configuration", "schedule"))
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import Diagnostic, LinesDown, Severity
from kbc_iac.model.json_values import JsonPath


@dataclass(frozen=True)
class Finding:
    severity: Severity
    code: str  # stable: users search for it and list it under `allow`
    message: str
    hint: str
    path: JsonPath
    lines_down: int | None = None  # if the path leads to a text: how many lines below its first line to point
    hides_file: bool = False  # set if the file's name would give a sensitive value away


Findings: TypeAlias = Iterator[Finding]


def error_at(code: str, message: str, hint: str, path: JsonPath) -> Finding:
    return Finding("error", code, message, hint, path)


def warning_at(code: str, message: str, hint: str, path: JsonPath) -> Finding:
    return Finding("warning", code, message, hint, path)


def note_at(code: str, message: str, hint: str, path: JsonPath) -> Finding:
    return Finding("note", code, message, hint, path)


def to_diagnostics(findings: Iterable[tuple[Resource, Finding]]) -> Iterator[Diagnostic]:
    """Gives each finding its file and line. Skips a finding if its resource lists the code under `allow`."""
    for resource, finding in findings:
        if finding.code not in resource.allow:
            into_text = () if finding.lines_down is None else (LinesDown(finding.lines_down),)
            file, line = (None, None) if finding.hides_file else resource.place((*finding.path, *into_text))
            yield Diagnostic(finding.severity, finding.code, finding.message, finding.hint, file, line)


def quoted(words: Iterable[str]) -> str:
    return ", ".join(f'"{word}"' for word in words)
