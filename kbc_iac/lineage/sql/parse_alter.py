"""Parses ALTER TABLE. sqlglot gives up on many of its forms, and takes `RENAME a TO b` for a new table name."""

import re
from collections.abc import Callable, Iterator
from typing import TypeAlias

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from kbc_iac.lineage.sql.limits import NOT_UNDERSTOOD, CannotAnalyseError

Tokens: TypeAlias = list[Token]
TableParser: TypeAlias = Callable[[Tokens], exp.Expr]

_BRACKETS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_COLUMN_VERBS = ("ADD", "DROP", "RENAME", "ALTER", "MODIFY")
_VERBS = (*_COLUMN_VERBS, "SWAP", "SET", "UNSET", "CLUSTER BY", "RECLUSTER", "SUSPEND", "RESUME")
_NOT_A_COLUMN = re.compile(
    r"(?:CONSTRAINT|PRIMARY KEY|FOREIGN KEY|UNIQUE|CHECK|CLUSTERING KEY|SEARCH OPTIMIZATION|DATA METRIC"
    r"|(?:ALL )?ROW ACCESS|(?:AGGREGATION|JOIN|STORAGE LIFECYCLE) POLICY)\b"
)


def parse_alter(tokens: Tokens, parse_table: TableParser) -> exp.Alter:
    """Returns the statement with only those actions that name a column or a table."""
    tokens = [token for token in tokens if token.token_type is not TokenType.SEMICOLON]
    is_table = _take(tokens, "ALTER", "TABLE") or _take(tokens, "ALTER", "VIEW")
    if_exists = _take(tokens, "IF", "EXISTS")
    end = next((at for at, token in enumerate(tokens) if at and _word(token) in _VERBS), None)
    if not is_table or end is None:
        raise CannotAnalyseError(NOT_UNDERSTOOD)
    table, rest = parse_table(tokens[:end]), tokens[end:]
    actions: list[exp.Expr]
    if _take(rest, "RENAME", "TO"):
        actions = [exp.AlterRename(this=parse_table(rest))]
    elif _take(rest, "SWAP", "WITH"):
        actions = [exp.SwapTable(this=parse_table(rest))]
    else:
        actions = list(_column_actions(rest))
    return exp.Alter(this=table, exists=if_exists, actions=actions)


def _column_actions(tokens: Tokens) -> Iterator[exp.Expr]:
    verb, is_optional = "", False
    for clause in _split_at_commas(tokens):
        if _word(clause[0]) in _VERBS:
            verb, is_optional = _word(clause.pop(0)), False
        elif verb not in ("ADD", "DROP") and _word(clause[0]) != "COLUMN":
            continue  # more settings for the clause before it
        if _NOT_A_COLUMN.match(" ".join(map(_word, clause[:3]))):
            verb = ""
        if verb not in _COLUMN_VERBS:
            continue
        _take(clause, "COLUMN")
        is_list = clause[0].token_type is TokenType.L_PAREN
        for item in _split_at_commas(clause[1:-1]) if is_list else [clause]:
            _take(item, "COLUMN")
            is_optional |= _take(item, "IF", "EXISTS") or _take(item, "IF", "NOT", "EXISTS")
            yield _column_action(verb, item, is_optional)


def _column_action(verb: str, tokens: Tokens, is_optional: bool) -> exp.Expr:
    column = _identifier(tokens[0])
    match verb:
        case "ADD":
            return exp.ColumnDef(this=column)
        case "DROP":
            return exp.Drop(this=column, exists=is_optional)
        case "RENAME":
            return exp.RenameColumn(this=column, to=_identifier(tokens[-1]), exists=is_optional)
    return exp.AlterColumn(this=column, exists=is_optional)


def _split_at_commas(tokens: Tokens) -> list[Tokens]:
    """Splits at the commas that are outside brackets, including those of a type such as `STRUCT<a INT64>`."""
    clauses: list[Tokens] = [[]]
    closers: list[str] = []
    previous = ""
    for token in tokens:
        word = _word(token)
        if word in _BRACKETS and (word != "<" or previous in ("STRUCT", "ARRAY")):
            closers.append(_BRACKETS[word])
        elif closers and word == closers[-1]:
            closers.pop()
        if word == "," and not closers:
            clauses.append([])
        else:
            clauses[-1].append(token)
        previous = word
    return clauses


def _take(tokens: Tokens, *words: str) -> bool:
    """Removes these words from the start of the tokens, and says whether they were there."""
    is_there = tuple(map(_word, tokens[: len(words)])) == words
    if is_there:
        del tokens[: len(words)]
    return is_there


def _word(token: Token) -> str:
    return "?" if token.token_type in (TokenType.IDENTIFIER, TokenType.STRING) else token.text.upper()


def _identifier(token: Token) -> exp.Identifier:
    is_quoted = token.token_type is TokenType.IDENTIFIER
    return exp.Identifier(this=token.text, quoted=is_quoted).update_positions(token)
