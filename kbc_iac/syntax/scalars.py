"""Converts unquoted YAML text into numbers, booleans and null, and puts strings in quotes for writing."""

import json
import math
import re
from decimal import Decimal

from kbc_iac.model.diagnostics import Diagnostic, Place, warning
from kbc_iac.model.json_values import Json

# YAML refuses these, or takes them for line breaks that no editor shows.
UNPRINTABLE = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff"
CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb"
QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""

_WORDS = {
    **dict.fromkeys(("", "~", "null")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_LOOKS_LIKE_TEXT = re.compile(r"[0-9]+(?:\.[0-9]+0|[eE][0-9]+)")  # a version or a hash
_INVISIBLE = re.compile(rf"[{UNPRINTABLE}\ufeff]")

# Unquoted text that starts with any other character is never a number, a boolean or null.
TYPED_STARTS = frozenset(("", *"-0123456789~ntTfFN"))


class AmbiguousNullError(ValueError):
    """Raised for an unquoted `NULL` or `Null`, which YAML reads as no value but a SQL author may mean as text."""


def parse_scalar(text: str) -> Json:
    """Converts unquoted YAML text to a Python value. Raises ValueError for `NULL` and for a number out of range."""
    if text in _WORDS:
        return _WORDS[text]
    if text in ("Null", "NULL"):
        raise AmbiguousNullError
    match = _NUMBER.fullmatch(text)
    if not match:
        return text
    whole, fraction, exponent = match.groups("")
    if not fraction and not exponent:
        return int(text)
    number = float(text)
    if math.isinf(number) or (number == 0 and (whole + fraction).strip("0.")):
        raise ValueError("out of range")
    return number


def is_ambiguous_number(text: str) -> bool:
    """Says whether reading text as a float may lose something: a version (1.10), a hash (12e3), or excess digits."""
    return bool(_LOOKS_LIKE_TEXT.fullmatch(text)) or Decimal(text) != Decimal(repr(float(text)))


def ambiguous_number(text: str, place: Place) -> Diagnostic:
    message = f"{text:.40} is read as the number {float(text)!r}"
    hint = f"if it is text, put it in quotes; if not, write {float(text)!r}"
    return warning("ambiguous-number", message, hint, place)


def escaped(text: str) -> str:
    """Replaces each invisible character with an escape that YAML and JSON both read."""
    return _INVISIBLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def double_quoted(text: str) -> str:
    return escaped(json.dumps(text, ensure_ascii=False))


def single_quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
