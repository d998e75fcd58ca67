"""Users' text, made fit to be shown on one line."""

import json
import re

from kbc_iac.model.json_values import Json

# CI runners obey a line of the log that starts with `::`, or that holds `##[` or `##vso[`.
_RUNNER_COMMAND = re.compile(r"^\s*::|##(?:vso)?\[", re.IGNORECASE)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def printable(text: str) -> str:
    """The text with line breaks, terminal escapes and invisible characters spelled out, as JSON does."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def safe_log_line(line: str) -> str:
    """A line of output that neither a terminal nor a CI runner takes for a command."""
    line = printable(line)
    if "::" not in line and "##" not in line:  # far quicker than the search, and a plan has many lines
        return line
    return _RUNNER_COMMAND.sub(lambda found: f"{found[0][:-1]}\\u{ord(found[0][-1]):04x}", line)


def as_json(value: Json) -> str:
    return _ENCODER.encode(value)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
