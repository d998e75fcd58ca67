"""Converts between offsets and line numbers in a file's text."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from kbc_iac.model.diagnostics import Diagnostic, Place, error

_LINE_BREAK = re.compile(r"\r\n?|\n")
_SECRET_KEY = re.compile(r"""^[ \t-]*+["']#|["']#[^"']*+["'][ \t]*:|#\w[\w./-]*+[ \t]*:""")
_LONGEST_HINT_LINE = 200


@dataclass(frozen=True)
class SourceText:
    file: str
    text: str

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(match.end() for match in _LINE_BREAK.finditer(self.text))]

    def line_at(self, offset: int) -> int:
        """Converts a character offset to a line number, counting from 1. An offset past the end gives the last line."""
        return bisect_right(self._starts, max(0, min(offset, len(self.text) - 1)))

    def start_of(self, line: int) -> int:
        return self._starts[line - 1] if line <= len(self._starts) else len(self.text)

    def line(self, number: int) -> str:
        return self.text[self.start_of(number) : self.start_of(number + 1)].rstrip("\r\n")

    def with_line(self, number: int, line: str) -> "SourceText":
        start = self.start_of(number)
        return SourceText(self.file, self.text[:start] + line + self.text[start + len(self.line(number)) :])

    def error(self, line: int, code: str, message: str, hint: str) -> Diagnostic:
        return error(code, message, hint, Place(self.file, line))

    def may_show(self, number: int) -> bool:
        """Says whether a line is safe to quote in an error message: it is short, and cannot contain a secret."""
        return len(self.line(number)) <= _LONGEST_HINT_LINE and number not in self._secret_lines

    @cached_property
    def _secret_lines(self) -> set[int]:
        """Returns the numbers of the lines that may contain a secret: a key such as `#password`, and lines under it."""
        numbers = set()
        key_column = None
        for number, line in enumerate(_LINE_BREAK.split(self.text), 1):
            column = len(line) - len(line.lstrip(" \t-"))
            if key_column is not None and (column > key_column or not line.strip()):
                numbers.add(number)
            elif _SECRET_KEY.search(line):
                numbers.add(number)
                key_column = column
            else:
                key_column = None
        return numbers
