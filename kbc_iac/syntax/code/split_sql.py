"""Splits SQL into statements in one pass, keeping quotes, comments and scripting blocks whole."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from kbc_iac.syntax.code.begin_end_blocks import BLOCK_STARTS, BlockTracker
from kbc_iac.syntax.code.languages import Dialect

_PLACEHOLDER = r"\{\{[ \t]*+[\w.-]++[ \t]*+\}\}|\$\{[\w./-]++\}"
_COMMENT_MARK = re.compile(r"/\*|\*/")


class Unclosed(NamedTuple):
    offset: int
    kind: str


class Statement(NamedTuple):
    text: str  # with the comments before it, and its semicolon if it has one
    terminated: bool
    is_block: bool
    unclosed: Unclosed | None = None


class _Token(NamedTuple):
    text: str  # a word in capitals, a punctuation mark, or "'" for anything quoted
    start: int
    end: int


@cache
def _patterns(dialect: Dialect) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Builds two regexes for scanning SQL: one for every token, and a faster one for only quotes, comments and `;`."""
    common = f"{dialect.spans_regex}|{_PLACEHOLDER}"
    return (
        re.compile(rf"{common}|[@.]?\w++|\S", re.DOTALL),
        re.compile(rf"""(?=[-/#'"`$\[{{@:;])(?:{common}|;)""", re.DOTALL),
    )


class _Scanner:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self._text = text
        self._dialect = dialect
        self._every_token, self._spans_and_semicolons = _patterns(dialect)
        self._unclosed: Unclosed | None = None

    def statement(self, start: int) -> Statement:
        first = next(self._tokens(self._every_token, start), None)
        blocks = BlockTracker(self._dialect)
        end = None
        if first and self._dialect.blocks and self._may_open_block(first):
            end = self._end_of_blocks(blocks, start)
        elif first:
            tokens = self._tokens(self._spans_and_semicolons, start)
            end = next((token.end for token in tokens if token.text == ";"), None)
        if not self._unclosed and (block := blocks.unclosed):
            self._unclosed = Unclosed(block.offset, f"{block.word} block")
        return Statement(self._text[start:end], end is not None, blocks.has_block, self._unclosed)

    def has_code(self) -> bool:
        return any(token.text != ";" for token in self._tokens(self._every_token, 0))

    def _may_open_block(self, first: _Token) -> bool:
        if self._dialect.blocks == "tsql" or self._text.startswith(":", first.end):
            return True
        return bool(BLOCK_STARTS.match(self._text, first.start))

    def _end_of_blocks(self, blocks: BlockTracker, start: int) -> int | None:
        tokens = self._tokens(self._every_token, start)
        token = next(tokens, None)
        while token:
            following = next(tokens, None)
            if blocks.ends_statement(token.text, following.text if following else ";", token.start):
                self._unclosed = None  # the token read ahead belongs to the next statement
                return token.end
            token = following
        return None

    def _tokens(self, pattern: re.Pattern[str], start: int) -> Iterator[_Token]:
        while start < len(self._text):
            matches = pattern.finditer(self._text, start)
            start = len(self._text)  # unless a nested comment, whose match takes all the rest, ends earlier
            for match in matches:
                if not match.lastgroup:
                    yield _Token(match[0].upper(), *match.span())
                    continue
                kind, _, index = match.lastgroup.partition("_")
                if match.start(f"unclosed_{index}") >= 0:
                    if kind == "comment" and (end := _end_of_nested_comment(self._text, match.start())):
                        start = end
                    else:
                        self._unclosed = Unclosed(match.start(), kind)
                if kind == "quote":
                    yield _Token("'", *match.span())


def _end_of_nested_comment(text: str, start: int) -> int | None:
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    return None


@lru_cache(maxsize=512)  # a file is scanned to be checked and to be split, and again for each environment
def statements(text: str, dialect: Dialect) -> tuple[Statement, ...]:
    """Splits SQL into statements without dropping any text. An unclosed quote or block takes all the rest."""
    scanner = _Scanner(text, dialect)
    result: list[Statement] = []
    start = 0
    while start < len(text):
        result.append(scanner.statement(start))
        start += len(result[-1].text)
    return tuple(result)


def count_statements(text: str, dialect: Dialect) -> int:
    """Counts the statements in SQL, leaving out those that have only comments and a semicolon."""
    return sum(_Scanner(statement.text, dialect).has_code() for statement in statements(text, dialect))
