"""Formats findings as GitHub annotations, which a pull request shows beside the lines that they are about."""

import posixpath
from collections.abc import Iterable

from kbc_iac.model.diagnostics import Diagnostic, group_instances
from kbc_iac.syntax.printable_text import safe_log_line

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def github_annotations(diagnostics: Iterable[Diagnostic], directory: str) -> str:
    """Formats each finding as a line such as `::error file=…`. `directory` is put in front of each file's path."""
    return "".join(f"{_annotation(*group, directory)}\n" for group in group_instances(diagnostics))


def _annotation(diagnostic: Diagnostic, instances: str, directory: str) -> str:
    properties = {
        "file": diagnostic.file and posixpath.normpath(posixpath.join(directory, diagnostic.file)),
        "line": diagnostic.file and diagnostic.line,
        "title": diagnostic.code,
    }
    texts = {name: safe_log_line(str(value)) for name, value in properties.items() if value}
    listed = ",".join(f"{name}={text.translate(_PROPERTY_ESCAPES)}" for name, text in texts.items())
    message = safe_log_line(diagnostic.message)
    for label, text in (("for", instances), ("hint", diagnostic.hint)):
        if text:
            message += f"\n{label}: {safe_log_line(text)}"
    return f"::{_COMMANDS[diagnostic.severity]} {listed}::{message.translate(_MESSAGE_ESCAPES)}"
