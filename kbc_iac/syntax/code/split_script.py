"""Splits a code file into the elements of Keboola's `script` list, and joins such a list into a file."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from kbc_iac.model.json_values import Json
from kbc_iac.syntax.code.languages import ORACLE, Dialect
from kbc_iac.syntax.code.split_sql import statements

# These characters do not survive in a file: reading turns a carriage return into a line feed and drops a leading
# byte-order mark, UTF-8 cannot encode a lone surrogate, and a NUL makes the file look like UTF-16.
_LOST_IN_A_FILE = re.compile(r"[\0\r\ud800-\udfff]")
_BYTE_ORDER_MARK = "\ufeff"


class ScriptFile(NamedTuple):
    text: str
    split: bool  # the `split` argument with which `split_script` gives the elements back


def split_script(text: str, dialect: Dialect, *, split: bool = True) -> list[str]:
    """Splits a file into script elements: one for each SQL statement, or a single one for any other language.

    A `kbc-iac: split` comment on a line of its own always ends an element. With `split=False`, nothing else does.
    """
    sections = _sections(text, dialect)
    if split and dialect.is_sql:
        sections = [element for section in sections for element in _sql_elements(section, dialect)]
    elements = [_trimmed(section, dialect) for section in sections]
    return [element for element in elements if element or not split]


def join_script(elements: Sequence[Json], dialect: Dialect) -> ScriptFile | None:
    """Joins Keboola's `script` list into one code file. Returns None if splitting it would not restore the list."""
    if not all(isinstance(element, str) and not _LOST_IN_A_FILE.search(element) for element in elements):
        return None
    wanted = [_trimmed(element, dialect) for element in elements]
    for file in _candidate_files(wanted, dialect):
        splits_back = split_script(file.text, dialect, split=file.split) == wanted
        if splits_back and not file.text.startswith(_BYTE_ORDER_MARK):
            return file
    return None


def find_unclosed(text: str, dialect: Dialect) -> tuple[int, str] | None:
    """Finds the first quote, comment or block that is never closed in SQL, and returns its line number and kind."""
    if not dialect.is_sql:
        return None
    line = 1
    for section in _sections(text, dialect):
        for statement in statements(section, dialect):
            if statement.unclosed:
                return line + section.count("\n", 0, statement.unclosed.offset), statement.unclosed.kind
        line += section.count("\n")
    return None


def _sections(text: str, dialect: Dialect) -> list[str]:
    return re.split(rf"(?m)^[ \t]*+{dialect.comment}[ \t]*+kbc-iac:[ \t]*+split[ \t]*+$", text)


def _trimmed(element: str, dialect: Dialect) -> str:
    if dialect.is_sql:
        return element.strip()
    # The first line keeps its indentation, since it may continue a Python block from the previous element.
    first_line = element.rfind("\n", 0, len(element) - len(element.lstrip())) + 1
    return element[first_line:].rstrip()


def _sql_elements(text: str, dialect: Dialect) -> Iterator[str]:
    for statement in statements(text, dialect):
        element = statement.text.strip()
        if dialect is ORACLE and statement.terminated and not statement.is_block:
            yield element[:-1].rstrip()
        elif element != ";":
            yield element


def _candidate_files(elements: list[str], dialect: Dialect) -> Iterator[ScriptFile]:
    boundary = f"\n\n{dialect.comment} kbc-iac: split\n\n"
    if dialect.is_sql:
        if dialect is not ORACLE:  # Oracle statements are stored without their semicolons
            yield ScriptFile(_as_file("\n\n".join(elements)), split=True)
        yield ScriptFile(_as_file(_joined_statements(elements, dialect, boundary)), split=True)
    for split in (True, False):
        yield ScriptFile(_as_file(boundary.join(elements)), split)


def _joined_statements(elements: list[str], dialect: Dialect, boundary: str) -> str:
    """Joins SQL statements with blank lines, adding a `kbc-iac: split` comment where two would read as one."""
    written = [_with_oracle_semicolon(element) if dialect is ORACLE else element for element in elements]
    parts = []
    for statement, following in pairwise(written):
        first = statements(f"{statement}\n\n{following}", dialect)[0]
        parts += [statement, "\n\n" if first.text == statement else boundary]
    return "".join(parts + written[-1:])


def _with_oracle_semicolon(element: str) -> str:
    needs_semicolon = not element.endswith(";") and list(_sql_elements(f"{element};", ORACLE)) == [element]
    return f"{element};" if needs_semicolon else element


def _as_file(text: str) -> str:
    return f"{text}\n" if text else ""
