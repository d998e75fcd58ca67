"""Finds and fills `{{ placeholders }}` the way Keboola does: by running Mustache over a job's whole JSON text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from kbc_iac.model.json_values import Json

TagKind: TypeAlias = Literal[
    "variable",
    "unescaped",  # {{{x}}} or {{&x}}: a quote in the value breaks the body
    "vault",  # {{vault.x}}, which Keboola replaces before Mustache runs
    "unmatchable",  # the name has a character that JSON escapes, such as é, so no variable matches
    "section",  # {{#x}}...{{/x}}: always a syntax error, because JSON escapes the closing tag's slash
    "vanishing",  # comments, partials and {{.}}, which become empty text
    "delimiters",  # {{=<< >>=}}, which changes the delimiters for all later strings too
    "unclosed",
]

_VAULT = re.compile(r"\s*(vault\.[A-Za-z0-9_-]+)\s*", re.ASCII)
_ESCAPED_IN_JSON = re.compile(r'[^\x20-\x7f]|["/\\]')
_SIGILS: dict[str, TagKind] = {
    "{": "unescaped",
    "&": "unescaped",
    "#": "section",
    "^": "section",
    "/": "section",
    "!": "vanishing",
    ">": "vanishing",
}


@dataclass(frozen=True)
class Tag:
    kind: TagKind
    name: str
    text: str  # as written, delimiters included

    @property
    def variable(self) -> str | None:
        """Returns the name of the variable that this tag needs, if any: `a` for both `{{ a }}` and `{{ a.b }}`."""
        return self.name.partition(".")[0] if self.kind in ("variable", "unescaped") else None


class Scanner:
    """Splits strings into plain text and `{{ tags }}`. Use one scanner per job, as a tag can change the delimiters."""

    def __init__(self) -> None:
        self._opening, self._closing = "{{", "}}"

    def may_have_tag(self, text: str) -> bool:
        return self._opening in text

    def pieces(self, text: str) -> Iterator[str | Tag]:
        position = 0
        while (start := text.find(self._opening, position)) >= 0:
            tag = self._tag_at(text, start)
            yield text[position:start]
            yield tag
            position = start + len(tag.text)
        yield text[position:]

    def _tag_at(self, text: str, start: int) -> Tag:
        inside = start + len(self._opening)
        sigil = text[inside : inside + 1]
        closing = {"{": "}", "=": "="}.get(sigil, "") + self._closing
        end = text.find(closing, inside)
        if end < 0:
            return Tag("unclosed", "", text[start:])
        content, written = text[inside:end], text[start : end + len(closing)]
        if sigil != "=":
            return _parse_tag(content, written)
        if len(delimiters := content[1:].split()) != 2:
            return Tag("unclosed", "", written)
        self._opening, self._closing = delimiters
        return Tag("delimiters", "", written)


def _parse_tag(content: str, written: str) -> Tag:
    if vault := _VAULT.fullmatch(content):
        return Tag("vault", vault[1], written)
    kind = _SIGILS.get(content[:1], "variable")
    name = (content if kind == "variable" else content[1:]).strip(" ")
    if name == ".":
        kind = "vanishing"
    elif kind in ("variable", "unescaped") and _ESCAPED_IN_JSON.search(name):
        kind = "unmatchable"
    return Tag(kind, name, written)


def render(body: Json, values: Mapping[str, str]) -> Json:
    """Fills in the `{{ variables }}` in a copy of a configuration. Vault variables and invalid tags stay as written."""
    scanner = Scanner()

    def rendered(value: Json) -> Json:
        if isinstance(value, dict):
            return {rendered(key): rendered(item) for key, item in value.items()}
        if isinstance(value, list):
            return [rendered(item) for item in value]
        if isinstance(value, str) and scanner.may_have_tag(value):
            return "".join(_render_piece(piece, values) for piece in scanner.pieces(value))
        return value

    return rendered(body)


def _render_piece(piece: str | Tag, values: Mapping[str, str]) -> str:
    if isinstance(piece, str):
        return piece
    if piece.variable in values:
        return values[piece.name] if piece.name == piece.variable else ""
    return "" if piece.kind in ("vanishing", "delimiters") else piece.text
