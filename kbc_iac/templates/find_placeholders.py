"""Finds the `${...}` placeholders in a text, without looking up their values.

Dollars count in pairs. An odd number opens a placeholder, so SQL's `$$` may come right before a placeholder.
An even number is literal text, with half as many dollars.
"""

import re
from functools import cache
from typing import NamedTuple

from kbc_iac.model.derived_ids import normalize_accents

EACH_KEY = "${each.key}"
ATTRIBUTES = "id|default_bucket"  # what a reference can end in
ONLY_REFERENCES = re.compile(rf"(?:[^$]++|\$\{{ref\.(?!module\.)[^{{}}\n$]+\.(?:{ATTRIBUTES})\}})++")

_KINDS = "var|secret|ref|env|file"
_ESCAPABLE = re.compile(rf"(?<!\$)(\$++)\{{({_KINDS})\.")
_REFERENCE = re.compile(rf".+\.(?:{ATTRIBUTES})|module\.(?:{re.escape(EACH_KEY)}|[^.])+\.[\w-]+")
_ONLY_ARGUMENT = {"env": "name", "module": "key"}


class Placeholder(NamedTuple):
    kind: str  # var, secret, ref, env, file, each or module
    argument: str  # all that follows the first dot
    start: int
    end: int

    @property
    def is_output(self) -> bool:
        """Whether it reads a module's output, as `${ref.module.shop.bucket}` does."""
        return self.kind == "ref" and self.argument.startswith("module.")

    def __str__(self) -> str:
        return f"${{{self.kind}.{self.argument}}}"


def scan(text: str, *, in_for_each: bool = False, in_module: bool = False) -> list[str | Placeholder]:
    """Splits the text into placeholders and the literal pieces between them, with escapes undone."""
    pieces: list[str | Placeholder] = []
    position = 0
    for match in _candidates(in_for_each, in_module).finditer(text):
        dollars, kind, argument = match.groups()
        if len(dollars) % 2 == 0:
            pieces.append(text[position : match.start() + len(dollars) // 2])
            position = match.end(1)
        elif _is_placeholder(kind, argument):
            start = match.end(1) - 1
            pieces += [text[position:start], Placeholder(kind, argument, start, match.end())]
            position = match.end()
    return list(filter(None, (*pieces, text[position:])))


def placeholders_in(text: str, *, in_for_each: bool = False, in_module: bool = False) -> list[Placeholder]:
    pieces = scan(text, in_for_each=in_for_each, in_module=in_module) if "${" in text else []
    return [piece for piece in pieces if isinstance(piece, Placeholder)]


def escape(text: str) -> str:
    """Escapes text so that none of it is read as a placeholder: `${var.x}` becomes `$${var.x}`."""
    return _ESCAPABLE.sub(lambda match: match[1] + match[0], text)


def with_key_in_secret(text: str, key: str) -> str:
    return text.replace(EACH_KEY, re.sub("[^A-Za-z0-9]", "_", key))


def opens_placeholder(text: str, offset: int, *, in_for_each: bool, in_module: bool) -> bool:
    candidate = _candidates(in_for_each, in_module).match(text, offset)
    return candidate is not None and _is_placeholder(candidate[2], candidate[3])


@cache
def _candidates(in_for_each: bool, in_module: bool) -> re.Pattern[str]:
    """Inside a `for_each`, `${each...}` is a placeholder too, and `${each.key}` may be nested in another one."""
    kinds = _KINDS + "|each" * in_for_each + "|module" * in_module
    argument = rf"(?:{re.escape(EACH_KEY)}|[^{{}}\n])" if in_for_each else r"[^{}\n]"
    return re.compile(rf"(?<!\$)(\$++)\{{({kinds})\.(?:({argument}++)\}})?")


def _is_placeholder(kind: str, argument: str | None) -> bool:
    if argument is None:
        return False
    if kind == "ref":
        # An accent that is stored apart from its letter is no `\w`.
        return bool(_REFERENCE.fullmatch(argument) or _REFERENCE.fullmatch(normalize_accents(argument)))
    return _ONLY_ARGUMENT.get(kind, argument) == argument
