"""Splits a script element into statements, and says which need parsing and which cannot be followed."""

import re
from typing import NamedTuple

from kbc_iac.lineage.sql.analysis import Backend
from kbc_iac.syntax.code.languages import BIGQUERY, SNOWFLAKE, Dialect
from kbc_iac.syntax.code.split_sql import Statement, statements


class StatementText(NamedTuple):
    text: str  # from its first word, with the comments blanked out
    code: str  # as much of it as needs parsing, which may be nothing
    lines_down: int
    obstacle: str | None  # why the analysis must stop here


def _words(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern of whole words in any case, where a space stands for any white space."""
    return re.compile(rf"(?:{pattern})(?!\w)".replace(" ", r"\s++"), re.IGNORECASE | re.DOTALL)


def _quotes_and_comments(dialect: Dialect) -> re.Pattern[str]:
    return re.compile(rf"""(?=[-/#'"`$@:])(?:{dialect.spans_regex})""", re.DOTALL)


_DIALECTS = {"snowflake": SNOWFLAKE, "bigquery": BIGQUERY}
_SPANS = {backend: _quotes_and_comments(dialect) for backend, dialect in _DIALECTS.items()}
_NAME_QUOTES = {"snowflake": '"', "bigquery": "`"}

_OBSTACLES = {
    "CALL": _words("CALL"),
    "EXECUTE IMMEDIATE": _words("EXECUTE IMMEDIATE"),
    "a change of the current schema": _words(
        r"USE(?! (?:WAREHOUSE|ROLE|SECONDARY)\b)|CREATE (?:OR REPLACE )?(?:TRANSIENT )?(?:SCHEMA|DATABASE)"
        r"|SET @@dataset_\w+|ALTER SESSION SET\b.*\bSEARCH_PATH"
    ),
    "QUOTED_IDENTIFIERS_IGNORE_CASE": _words(
        r"ALTER SESSION SET\b.*\bQUOTED_IDENTIFIERS_IGNORE_CASE(?!\s*+=\s*+'?FALSE)"
    ),
}
_CHANGES_NO_TABLE = _words(
    "BEGIN|START TRANSACTION|COMMIT|ROLLBACK|USE|UNSET|COMMENT|GRANT|REVOKE|SHOW|DESC|DESCRIBE|EXPLAIN|ASSERT"
    "|LIST|LS|PUT|GET|REMOVE|RM|COPY|EXPORT|ALTER SESSION"
    "|(?:CREATE|ALTER|DROP)(?: (?:OR|REPLACE|ALTER|TEMP|TEMPORARY|SECURE|AGGREGATE|EXTERNAL|SEARCH|VECTOR))*"
    " (?:(?:TABLE )?FUNCTION|PROCEDURE|SEQUENCE|FILE FORMAT|STAGE|TAG|WAREHOUSE|MODEL|INDEX"
    "|(?:MASKING|ROW ACCESS) POLICY)"
)
_DEFINITION = _words("CREATE")
_CONSTANT_ROW = (
    r"""\s*+\((?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|[-+.,\d\s]++|NULL|TRUE|FALSE)*+\)\s*+"""
)
_INSERT_OF_CONSTANTS = re.compile(
    rf"(?P<first_row>(?>INSERT\b[^']*?\bVALUES\b){_CONSTANT_ROW})(?:,{_CONSTANT_ROW})*+;?",
    re.IGNORECASE | re.DOTALL,
)


def split_statements(script: str, backend: Backend) -> tuple[StatementText, ...]:
    script = _SPANS[backend].sub(_blank_comment, script)
    if script.lstrip()[:6].upper() == "SELECT":
        return ()  # Keboola skips the whole element
    found = []
    lines_down = 0
    for statement in statements(script, _DIALECTS[backend]):
        code = statement.text.lstrip()
        lines_down += statement.text.count("\n") - code.count("\n")
        obstacle = _obstacle(statement, code, backend)
        if obstacle or code.strip(";"):
            to_parse = "" if _CHANGES_NO_TABLE.match(code) else _without_constant_rows(code)
            found.append(StatementText(code, to_parse, lines_down, obstacle))
        lines_down += code.count("\n")
    return tuple(found)


def _without_constant_rows(code: str) -> str:
    """Cuts an INSERT of constants down to its first row. Sample data can run to megabytes, and names nothing."""
    insert = _INSERT_OF_CONSTANTS.fullmatch(code)
    return insert["first_row"] if insert else code


def _blank_comment(span: re.Match[str]) -> str:
    is_comment = (span.lastgroup or "").startswith("comment")
    return " " + "\n" * span[0].count("\n") if is_comment else span[0]


def _obstacle(statement: Statement, code: str, backend: Backend) -> str | None:
    # To define a procedure runs nothing, unless the rest of its body has been cut off into other elements.
    if statement.is_block and (statement.unclosed or not _DEFINITION.match(code)):
        return "a scripting block"
    if statement.unclosed:
        return "a quote that is never closed"
    if _has_placeholder(code, backend):
        return "a {{ variable }} whose value is not known"
    return next((reason for reason, pattern in _OBSTACLES.items() if pattern.match(code)), None)


def _has_placeholder(code: str, backend: Backend) -> bool:
    """Says whether a placeholder stands outside the strings, where its value could be any name or any SQL."""

    def keep_names(span: re.Match[str]) -> str:
        return span[0] if span[0].startswith(_NAME_QUOTES[backend]) else "''"

    return "{{" in code and "{{" in _SPANS[backend].sub(keep_names, code)
