"""Parses one statement with sqlglot, within fixed limits."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.parser import Parser
from sqlglot.parsers.bigquery import BigQueryParser
from sqlglot.parsers.snowflake import SnowflakeParser
from sqlglot.tokenizer_core import Token, TokenType

from kbc_iac.lineage.sql.analysis import Backend

MAX_TOKENS = 50_000
MAX_DEPTH = 32  # sqlglot needs about 25 of Python's 1,000 stack frames for each level
MAX_REREADS = 10  # how often, on average, the parser may go back over each token

NOT_UNDERSTOOD = "a statement that is not understood"
TOO_LARGE = "SQL that is too large"
TOO_DEEP = "SQL that is nested too deeply"

_OPENING = frozenset((TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE))
_CLOSING = frozenset((TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END))

# Without a handler, Python would print sqlglot's warnings on stderr.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


class CannotAnalyseError(Exception):
    """Stops the analysis. Its message is the reason, in words for the user."""


class ParsedStatement(NamedTuple):
    tree: exp.Expr  # shared through the cache, so never to be changed
    line_breaks: Sequence[int]  # their offsets
    has_pipes: bool


class _BoundedParser(Parser):
    """Gives up where backtracking gets out of hand: it doubles with each level of some constructs."""

    rereads_left = 0

    def _retreat(self, index: int) -> None:
        self.rereads_left -= max(self._index - index, 0)
        if self.rereads_left < 0:
            raise CannotAnalyseError(TOO_DEEP)
        super()._retreat(index)


# With no known functions, every call keeps its arguments as written. sqlglot would otherwise reject some
# calls, drop arguments of others, and copy those of a few, which doubles the tree at each level.
class _SnowflakeParser(_BoundedParser, SnowflakeParser):
    FUNCTIONS: ClassVar[dict[str, Callable[..., Any]]] = {}


class _BigQueryParser(_BoundedParser, BigQueryParser):
    FUNCTIONS: ClassVar[dict[str, Callable[..., Any]]] = {}


_PARSERS: dict[Backend, type[_BoundedParser]] = {"snowflake": _SnowflakeParser, "bigquery": _BigQueryParser}


def parse_statement(code: str, backend: Backend) -> ParsedStatement:
    parsed = _parse_or_explain(code, backend)
    if isinstance(parsed, str):
        raise CannotAnalyseError(parsed)
    return parsed


@lru_cache(maxsize=1024)  # a transformation is analysed again for each set of inputs
def _parse_or_explain(code: str, backend: Backend) -> ParsedStatement | str:
    try:
        return _parse(code, backend)
    except CannotAnalyseError as error:
        return str(error)
    except RecursionError:  # nesting without brackets, such as hundreds of NOTs
        return TOO_DEEP
    except Exception:  # on odd SQL sqlglot raises more than its own errors
        return NOT_UNDERSTOOD


def _parse(code: str, backend: Backend) -> ParsedStatement:
    dialect = Dialect.get_or_raise(backend)
    tokens = dialect.tokenize(code)
    _check_size(tokens)
    parser = _PARSERS[backend](dialect=dialect)
    parser.rereads_left = MAX_REREADS * len(tokens) + 10_000
    [tree] = parser.parse(tokens, code)
    if tree is None:
        raise CannotAnalyseError(NOT_UNDERSTOOD)
    return ParsedStatement(
        tree,
        line_breaks=[line_break.start() for line_break in re.finditer("\n", code)],
        has_pipes=any(token.token_type is TokenType.PIPE_GT for token in tokens),
    )


def _check_size(tokens: Sequence[Token]) -> None:
    if len(tokens) > MAX_TOKENS:
        raise CannotAnalyseError(TOO_LARGE)
    depth = 0
    for token in tokens:
        depth += (token.token_type in _OPENING) - (token.token_type in _CLOSING)
        if depth > MAX_DEPTH:
            raise CannotAnalyseError(TOO_DEEP)
