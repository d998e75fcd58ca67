"""Findings as GitHub workflow commands, which put them on the lines at fault."""

import posixpath
from collections.abc import Iterable

from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.syntax.printable_text import safe_log_line

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def github_annotations(diagnostics: Iterable[Diagnostic], directory: str) -> str:
    """One line for each finding. `directory` is the project's, from the root of the repository."""
    return "".join(f"{_annotation(found, directory)}\n" for found in diagnostics)


def _annotation(found: Diagnostic, directory: str) -> str:
    properties = {
        "file": found.file and posixpath.normpath(posixpath.join(directory, found.file)),
        "line": found.file and found.line,
        "title": found.code,
    }
    listed = ",".join(
        f"{name}={safe_log_line(str(value)).translate(_IN_PROPERTY)}"
        for name, value in properties.items()
        if value
    )
    message = safe_log_line(found.message) + (f"\nhint: {safe_log_line(found.hint)}" if found.hint else "")
    return f"::{_COMMANDS[found.severity]} {listed}::{message.translate(_IN_MESSAGE)}"
