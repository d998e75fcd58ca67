"""Makes users' text safe and short enough to show on one line of output."""

import json
import re
from collections.abc import Sequence

from kbc_iac.model.json_values import Json

# CI runners obey a line of the log that starts with `::`, or that contains `##[` or `##vso[`.
_RUNNER_COMMAND = re.compile(r"^\s*::|##(?:vso)?\[", re.IGNORECASE)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def printable(text: str) -> str:
    """Replaces line breaks, terminal escapes and invisible characters with their JSON escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def safe_log_line(line: str) -> str:
    """Escapes a line of output so that a terminal or CI runner cannot mistake any part of it for a command."""
    line = printable(line)
    if "::" not in line and "##" not in line:  # far quicker than the search, and a plan has many lines
        return line
    return _RUNNER_COMMAND.sub(lambda match: f"{match[0][:-1]}\\u{ord(match[0][-1]):04x}", line)


def as_json(value: Json) -> str:
    return _ENCODER.encode(value)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def short_list(names: Sequence[str], limit: int = 10) -> str:
    """Joins names with commas. A long list is cut, as in "a, b and 7 more"."""
    listed = ", ".join(names[:limit])
    return f"{listed} and {len(names) - limit:,} more" if len(names) > limit else listed
