"""Short ways to make a finding."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from kbc_iac.model.diagnostics import Finding
from kbc_iac.model.json_values import JsonPath

Findings: TypeAlias = Iterator[Finding]


def error(code: str, message: str, hint: str, path: JsonPath) -> Finding:
    return Finding("error", code, message, hint, path)


def warning(code: str, message: str, hint: str, path: JsonPath) -> Finding:
    return Finding("warning", code, message, hint, path)


def quoted(words: Iterable[str]) -> str:
    return ", ".join(f'"{word}"' for word in words)
