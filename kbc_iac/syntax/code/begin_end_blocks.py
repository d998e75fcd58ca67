"""Tracks scripting blocks such as `BEGIN ... END`, to find the semicolon that ends a whole SQL statement.

A keyword opens a block only where a statement may start. That rule separates `IF ... END IF` from
`IF NOT EXISTS` and `IF(`, and a `FOR` loop from `FOR UPDATE`.
"""

import re
from typing import NamedTuple

from kbc_iac.syntax.code.languages import Dialect

# A statement that starts in any other way, and has no label, contains no block.
BLOCK_STARTS = re.compile(
    r"(?:BEGIN|DECLARE|IF|CASE|LOOP|WHILE|FOR|REPEAT)\b|<<"
    r"|CREATE\b(?!\s++(?:OR\s++REPLACE\s++)?(?:\w++\s++)?(?:TABLE|VIEW)\b)",
    re.IGNORECASE,
)

_AFTER_TRANSACTION_BEGIN = frozenset((";", "TRANSACTION", "TRAN", "WORK", "NAME", "DISTRIBUTED"))
_ROUTINES = frozenset(("PROCEDURE", "PROC", "FUNCTION", "TASK", "TRIGGER", "PACKAGE", "BODY"))
_BEFORE_ROUTINE = frozenset(
    "CREATE OR REPLACE ALTER TEMP TEMPORARY SECURE EDITIONABLE NONEDITIONABLE TYPE".split()  # noqa: SIM905
)
_EXPRESSION = "CASE expression"


class Block(NamedTuple):
    word: str
    offset: int


class BlockTracker:
    def __init__(self, dialect: Dialect) -> None:
        self.has_block = False
        self._language = dialect.blocks
        self._open: list[Block] = []
        self._at_start = True
        self._previous = ""
        self._creating = False  # between CREATE and the kind of thing it creates
        self._routine = ""  # the kind of routine whose body is still to come
        self._awaits_body = False  # between WHILE or FOR and its DO or LOOP
        self._parentheses = 0

    @property
    def unclosed(self) -> Block | None:
        return next((block for block in self._open if block.word != _EXPRESSION), None)

    def ends_statement(self, token: str, following: str, offset: int) -> bool:
        """Reads the next SQL token, and says whether it ends the statement. A semicolon inside a block does not."""
        if token == ";":
            return self._semicolon(following)
        self._parentheses += (token == "(") - (token == ")")
        if self._creating and token not in _BEFORE_ROUTINE:
            self._creating = False
            self._routine = token if token in _ROUTINES else ""
        if self._language == "tsql":
            self._transact_sql(token, following, offset)
        elif self._at_start:
            self._at_start = self._first_word(token, following, offset)
        else:
            self._at_start = self._later_word(token, following, offset)
        self._previous = token
        return False

    def _semicolon(self, following: str) -> bool:
        while self._innermost == _EXPRESSION:
            self._open.pop()
        if self._language == "tsql":
            # A procedure with no BEGIN right after its AS runs to the end of the batch.
            return not self._open and not self._routine and following != "ELSE"
        self._at_start = True
        self._routine = ""
        self._awaits_body = False
        self._parentheses = 0
        return not self._open

    def _first_word(self, token: str, following: str, offset: int) -> bool:
        """Opens or closes a block if a statement's first word calls for it. Returns True if a statement may follow."""
        if following in (":", ">") or token in (":", "<", ">"):  # a label
            return True
        if token == "BEGIN":
            return self._begin(following, offset)
        if token == "DECLARE" and self._language != "bigquery":
            self._push(token, offset)
            return True
        if token in ("IF", "CASE", "LOOP", "REPEAT", "WHILE", "FOR"):
            self._push(token, offset)
            self._awaits_body = token in ("WHILE", "FOR")
        elif token == "END" and self._open:
            self._open.pop()
        elif token in ("PROCEDURE", "FUNCTION"):
            self._routine = token
        self._creating = token == "CREATE"
        return token in ("LOOP", "REPEAT", "ELSE")

    def _later_word(self, token: str, following: str, offset: int) -> bool:
        if token == "CASE" and self._previous != "END":
            self._open.append(Block(_EXPRESSION, offset))
        elif token == "END" and (self._innermost == _EXPRESSION or self._innermost == following == "REPEAT"):
            self._open.pop()
        elif self._innermost == _EXPRESSION or self._parentheses > 0:
            return False
        elif self._routine:
            return self._routine_header(token, offset)
        elif self._awaits_body and token in ("DO", "LOOP"):
            self._awaits_body = False
            return True
        return token == "THEN"

    def _routine_header(self, token: str, offset: int) -> bool:
        is_plsql = self._language == "plsql"
        if is_plsql and token in ("IS", "AS") and self._routine != "TRIGGER":
            self._push("DECLARE", offset)
        elif token in ("BEGIN", "DECLARE") and (is_plsql or self._previous in ("AS", ")")):
            self._push(token, offset)
        else:
            return False
        self._routine = ""
        return True

    def _begin(self, following: str, offset: int) -> bool:
        if self._innermost == "DECLARE":
            self._open.pop()
        elif following in _AFTER_TRANSACTION_BEGIN and self._language != "plsql":
            return False
        self._push("BEGIN", offset)
        return True

    def _transact_sql(self, token: str, following: str, offset: int) -> None:
        """Opens or closes a block for a T-SQL keyword. T-SQL needs no semicolons, so BEGIN counts anywhere."""
        if token == "BEGIN" and following not in _AFTER_TRANSACTION_BEGIN:
            self._push(token, offset)
            if self._previous == "AS":
                self._routine = ""
        elif token == "CASE":
            self._open.append(Block(_EXPRESSION, offset))
        elif token == "END" and self._open:
            self._open.pop()
        elif token == "CREATE" and not self._previous:
            self._creating = True

    @property
    def _innermost(self) -> str:
        return self._open[-1].word if self._open else ""

    def _push(self, word: str, offset: int) -> None:
        self.has_block = True
        self._open.append(Block(word, offset))
