"""Finds line numbers in valid TOML text, since the parser does not keep them."""

import re
from collections.abc import Iterator
from functools import lru_cache

import tomli

from kbc_iac.model.json_values import Json, JsonPath

# Texts and comments are matched only so that they are skipped.
_TOKEN = re.compile(
    r'"""(?:[^\\]|\\.)*?"{3,5}|"(?:[^"\\]|\\.)*+"|' r"'''.*?'{3,5}|'[^']*+'|#[^\n]*+|[\[\]{}\n]", re.DOTALL
)


def line_of(text: str, path: JsonPath) -> int | None:
    """Finds the line number of a setting in TOML text. For a missing setting, uses its nearest existing parent."""
    lines = _lines(text)
    return next((lines[path[:length]] for length in range(len(path), 0, -1) if path[:length] in lines), None)


@lru_cache(maxsize=1)
def _lines(text: str) -> dict[JsonPath, int]:
    lines: dict[JsonPath, int] = {}
    header = ""
    for line, statement in _statements(text):
        is_header = statement.lstrip().startswith("[")
        if is_header:
            header = statement
        for path in _keys(tomli.loads(header if is_header else header + statement)):
            lines.setdefault(path, line)
    return lines


def fractions_in(text: str) -> Iterator[tuple[int, str]]:
    """Yields (line number, text as typed) for each float in TOML text, such as `1.10` or `12e3`."""
    for line, statement in _statements(text):
        numbers: list[str] = []
        tomli.loads(statement, parse_float=numbers.append)
        yield from ((line, written) for written in numbers)


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Yields (line number, text) for each header and each `key = value`, which may take several lines."""
    text += "\n"
    line = 1
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "\n" and not depth:
            yield line, text[start : token.end()]
            line += text.count("\n", start, token.end())
            start = token.end()


def _keys(table: Json) -> Iterator[JsonPath]:
    waiting: list[tuple[JsonPath, Json]] = [((), table)]
    while waiting:
        path, value = waiting.pop()
        yield path
        if isinstance(value, dict):
            waiting += (((*path, key), item) for key, item in value.items())
