"""What a check yields, and how that becomes a diagnostic with a file and a line.

A check knows nothing about files. It names a path in a resource's JSON, and `to_diagnostics` finds the line:

    yield warning_at("no-timezone", "the schedule has no time zone", "add `timezone`", ("configuration", "schedule"))
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import Diagnostic, LinesDown, Severity, located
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
    subject: str = ""  # the table or TABLE.COLUMN that it is about, if it is about one

    @property
    def allow_entry(self) -> str:
        """What to list under `allow` to accept this finding alone, such as `unknown-column:out.c-shop.orders.total`."""
        return f"{self.code}:{self.subject}" if self.subject else self.code

    def is_allowed_in(self, resource: Resource) -> bool:
        return self.code in resource.allow or self.allow_entry in resource.allow


Findings: TypeAlias = Iterator[Finding]


def error_at(code: str, message: str, hint: str, path: JsonPath) -> Finding:
    return Finding("error", code, message, hint, path)


def warning_at(code: str, message: str, hint: str, path: JsonPath, subject: str = "") -> Finding:
    return Finding("warning", code, message, hint, path, subject=subject)


def note_at(code: str, message: str, hint: str, path: JsonPath) -> Finding:
    return Finding("note", code, message, hint, path)


def to_diagnostics(findings: Iterable[tuple[Resource, Finding]]) -> Iterator[Diagnostic]:
    """Gives each finding its file and line. Skips a finding if its resource lists it under `allow`."""
    for resource, finding in findings:
        if not finding.is_allowed_in(resource):
            into_text = () if finding.lines_down is None else (LinesDown(finding.lines_down),)
            found = Diagnostic(finding.severity, finding.code, finding.message, finding.hint)
            yield found if finding.hides_file else located(found, resource.place((*finding.path, *into_text)))


def quoted(words: Iterable[str]) -> str:
    return ", ".join(f'"{word}"' for word in words)
