"""Parses one statement with sqlglot, within fixed limits."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.parser import Parser
from sqlglot.parsers.bigquery import BigQueryParser
from sqlglot.parsers.snowflake import SnowflakeParser
from sqlglot.tokenizer_core import Token, TokenType

from kbc_iac.lineage.sql.analysis import Backend
from kbc_iac.lineage.sql.limits import (
    MAX_DEPTH,
    MAX_REREADS,
    NOT_UNDERSTOOD,
    TOO_DEEP,
    Budget,
    CannotAnalyseError,
)
from kbc_iac.lineage.sql.parse_alter import parse_alter

_OPENING = frozenset((TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE))
_CLOSING = frozenset((TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END))

# Without a handler, Python would print sqlglot's warnings on stderr.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


class ParsedStatement(NamedTuple):
    tree: exp.Expr
    line_breaks: Sequence[int]  # their offsets
    has_pipes: bool


class _BoundedParser(Parser):
    """Gives up where backtracking gets out of hand: it doubles with each level of some constructs."""

    rereads: Budget

    def _retreat(self, index: int) -> None:
        if index != self._index:  # most calls go nowhere
            self.rereads.spend(max(self._index - index, 0))
            super()._retreat(index)


def _essential_functions(parser: type[Parser]) -> dict[str, Callable[..., Any]]:
    """Returns the functions that have a syntax of their own. Calls of the others keep their arguments as written.

    sqlglot would otherwise reject some calls, drop arguments, or copy them, which doubles the tree at each level.
    """
    names = {*parser.FUNCTION_PARSERS, "NTH_VALUE"}
    return {name: build for name, build in parser.FUNCTIONS.items() if name in names}


class _SnowflakeParser(_BoundedParser, SnowflakeParser):
    FUNCTIONS: ClassVar = _essential_functions(SnowflakeParser)


class _BigQueryParser(_BoundedParser, BigQueryParser):
    FUNCTIONS: ClassVar = _essential_functions(BigQueryParser)


_PARSERS: dict[Backend, type[_BoundedParser]] = {"snowflake": _SnowflakeParser, "bigquery": _BigQueryParser}


@contextmanager
def parsed(code: str, backend: Backend) -> Iterator[ParsedStatement]:
    try:
        statement = _parse(code, backend)
    except CannotAnalyseError:
        raise
    except Exception:  # sqlglot raises more than its own errors, such as RecursionError for hundreds of NOTs
        raise CannotAnalyseError(NOT_UNDERSTOOD) from None
    yield statement
    for node in statement.tree.walk():
        node.parent = None  # so that its memory is freed now, and not at the next garbage collection


def _parse(code: str, backend: Backend) -> ParsedStatement:
    dialect = Dialect.get_or_raise(backend)
    tokens = dialect.tokenize(code)
    _check_depth(tokens)
    parser = _PARSERS[backend](dialect=dialect)
    parser.rereads = Budget(MAX_REREADS * max(len(tokens), 1000), TOO_DEEP)
    tree: exp.Expr
    if tokens[0].token_type is TokenType.ALTER:
        tree = parse_alter(tokens, lambda name: _only(parser.parse_into(exp.Table, name, code)))
    else:
        tree = _only(parser.parse(tokens, code))
    return ParsedStatement(
        tree,
        line_breaks=[line_break.start() for line_break in re.finditer("\n", code)],
        has_pipes=any(token.token_type is TokenType.PIPE_GT for token in tokens),
    )


def _only(trees: Sequence[exp.Expr | None]) -> exp.Expr:
    if len(trees) != 1 or trees[0] is None:
        raise CannotAnalyseError(NOT_UNDERSTOOD)
    return trees[0]


def _check_depth(tokens: Sequence[Token]) -> None:
    depth = 0
    for token in tokens:
        depth += (token.token_type in _OPENING) - (token.token_type in _CLOSING)
        if depth > MAX_DEPTH:
            raise CannotAnalyseError(TOO_DEEP)
