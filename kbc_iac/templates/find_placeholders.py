"""Finds our `${...}` placeholders in a text, and knows nothing of their values.

Dollars count in pairs. An odd number opens a placeholder, so SQL's `$$` may stand right before one.
An even number is literal text, with half as many dollars.
"""

import re
from typing import NamedTuple

EACH_KEY = "${each.key}"

_KINDS = "var|secret|ref|env|file"
_OPENING = rf"(?<!\$)(\$++)\{{({_KINDS})\."
_ESCAPABLE = re.compile(_OPENING)
_CANDIDATE = re.compile(rf"{_OPENING}(?:([^{{}}\n]++)\}})?")
# Inside a `for_each` there is one kind more, and its key may stand inside another placeholder.
_CANDIDATE_IN_COPY = re.compile(
    rf"(?<!\$)(\$++)\{{({_KINDS}|each)\.(?:((?:{re.escape(EACH_KEY)}|[^{{}}\n])++)\}})?"
)
_REFERENCE = re.compile(r".+\.(?:id|default_bucket)")


class Placeholder(NamedTuple):
    kind: str  # var, secret, ref, env, file or each
    argument: str  # all that follows the first dot
    start: int
    end: int

    def __str__(self) -> str:
        return f"${{{self.kind}.{self.argument}}}"


def scan(text: str, *, in_copy: bool = False) -> list[str | Placeholder]:
    """The text as placeholders and the literal pieces between them, with escapes undone."""
    pieces: list[str | Placeholder] = []
    position = 0
    for match in _candidates(in_copy).finditer(text):
        dollars, kind, argument = match.groups()
        if len(dollars) % 2 == 0:
            pieces.append(text[position : match.start() + len(dollars) // 2])
            position = match.end(1)
        elif _is_ours(kind, argument):
            start = match.end(1) - 1
            pieces += [text[position:start], Placeholder(kind, argument, start, match.end())]
            position = match.end()
    return [piece for piece in (*pieces, text[position:]) if piece]


def placeholders_in(text: str) -> list[Placeholder]:
    return [piece for piece in scan(text) if isinstance(piece, Placeholder)] if "${" in text else []


def escape(text: str) -> str:
    """What to write in a file to get exactly this text."""
    return _ESCAPABLE.sub(lambda match: match[1] + match[0], text)


def opens_placeholder(text: str, offset: int, *, in_copy: bool) -> bool:
    candidate = _candidates(in_copy).match(text, offset)
    return candidate is not None and _is_ours(candidate[2], candidate[3])


def _candidates(in_copy: bool) -> re.Pattern[str]:
    return _CANDIDATE_IN_COPY if in_copy else _CANDIDATE


def _is_ours(kind: str, argument: str | None) -> bool:
    if argument is None:
        return False
    if kind == "ref":
        return _REFERENCE.fullmatch(argument) is not None
    return kind != "env" or argument == "name"
