"""Where the analysis gives up. Every limit is a count, so the same SQL gets the same answer on any machine."""

import re
from itertools import islice

NOT_UNDERSTOOD = "a statement that is not understood"
COMPUTED_NAME = "a computed table name"
TOO_LARGE = "SQL that is too large"
TOO_DEEP = "SQL that is nested too deeply"

# For one statement.
MAX_DEPTH = 32  # sqlglot needs about 25 of Python's 1,000 stack frames for each level
MAX_REREADS = 10  # how often, on average, the parser may go back over each token

# For all of a transformation's scripts together.
MAX_CHARACTERS = 5_000_000
MAX_SEMICOLONS = 20_000
MAX_TOKENS = 100_000  # not counting comments and rows of constants
MAX_COLUMNS_HANDLED = 1_000_000  # a few short lines of `SELECT *` can double a table's width again and again

_ROUGH_TOKEN = re.compile(r"""'[^']*+'|"[^"]*+"|`[^`]*+`|\w++|\S""")


class CannotAnalyseError(Exception):
    """Stops the analysis. Its message is the reason, in words for the user."""


class Budget:
    def __init__(self, limit: int, reason: str = TOO_LARGE) -> None:
        self._left = limit
        self._reason = reason

    def spend(self, amount: int) -> None:
        self._left -= amount
        if self._left < 0:
            raise CannotAnalyseError(self._reason)


def tokens_to_parse(code: str) -> int:
    """Estimates the work of parsing a statement, much faster than sqlglot can split it into tokens."""
    tokens = sum(1 for _ in islice(_ROUGH_TOKEN.finditer(code), MAX_TOKENS + 1))
    return tokens * (1 + code.count("|>"))  # sqlglot copies the query at each pipe
