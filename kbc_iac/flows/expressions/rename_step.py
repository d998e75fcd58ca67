"""Renames a phase or a task in an expression's text, and leaves every other character as it is.

The text may still hold placeholders, which Python's parser cannot read. So it is scanned here.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from kbc_iac.flows.expressions.syntax_errors import QUOTED_TEXT, ExpressionError, syntax_tree
from kbc_iac.model.derived_ids import normalize_accents

_TOKEN = re.compile(rf"(?P<text>{QUOTED_TEXT.pattern})|(?P<function>\b\w++)\s*\(|[()\[\],]", re.DOTALL)
# Each is a function and the position of an argument.
_NAMED_BY = {
    "phases": {
        ("phase", 0),
        ("all_tasks_in_phase", 0),
        ("any_tasks_in_phase", 0),
        ("continue_on_failure", 0),
    },
    "tasks": {("task", 0), ("continue_on_failure", 1)},
}


@dataclass
class _Bracket:
    function: str
    argument: int = 0
    is_call: bool = True  # if not, it is a list or a group inside that argument


def rename_step(expression: str, group: Literal["phases", "tasks"], old: str, new: str) -> str:
    brackets = [_Bracket("")]

    def follow(token: re.Match[str]) -> str:
        inside, written = brackets[-1], token[0]
        if token["text"]:
            if (inside.function, inside.argument) in _NAMED_BY[group] and _text_of(written) == old:
                quote = written[0]
                return quote + new.replace(quote, f"\\{quote}") + quote
        elif token["function"] and token["function"] not in ("and", "or", "in"):
            brackets.append(_Bracket(token["function"]))
        elif written.endswith(("(", "[")):
            brackets.append(_Bracket(inside.function, inside.argument, is_call=False))
        elif written == ",":
            inside.argument += inside.is_call
        elif len(brackets) > 1:
            brackets.pop()
        return written

    return _TOKEN.sub(follow, expression)


def _text_of(quoted: str) -> str | None:
    with suppress(ExpressionError):
        return normalize_accents(str(getattr(syntax_tree(quoted), "value", "")))
    return None
