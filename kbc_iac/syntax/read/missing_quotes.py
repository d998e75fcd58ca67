"""Recognises text that needs quotes and has none, and works out the corrected line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.syntax.scalars import QUOTED, double_quoted, single_quoted
from kbc_iac.syntax.source_text import SourceText

CONDITION_KEYS = frozenset(("if", "from"))
LONGEST_CORRECTED_LINE = 2_000

_PLACEHOLDER = r"\$\{[^{}]*+\}|\{\{[^{}]*+\}\}"
_FLOW_WORD = rf"(?:{_PLACEHOLDER}|[^\s,\[\]{{}}:]|:(?=[^\s,\[\]{{}}]))++"
_FLOW_SCALAR = re.compile(rf"{QUOTED}|(?<!\S)#.*|(?:- +)|({_FLOW_WORD}(?: +(?!#){_FLOW_WORD})*+)")
_LINE = re.compile(rf"""( *+(?:- ++)*+(?:(?:{QUOTED}|[^\s"'#\[{{](?:[^:]|:\S)*+) *+: ++)?+)(.*)""")
_EXPRESSION_TOKEN = re.compile(rf"(?<!\w)(?:{QUOTED})|[()\[\]]|(?<![ \t])[ \t]++#")
_SECRET_KEY = re.compile(r"(?:^[ \t]*+(?:-[ \t]++)*+|[{,][ \t]*+)(#\w[\w./-]*+)(?=[ \t]*:(?:\s|$))")
_SPECIAL_START = re.compile(rf"[@`%*&!,]|[|>][^-+\d\s]|[-?] |(?:{QUOTED}|\[[^\]]*+\]) *+[^\s#,\]}}]")


class Correction(NamedTuple):
    code: str
    message: str
    line: str  # the corrected line

    def diagnostic(self, source: SourceText, number: int) -> Diagnostic:
        hint = "put the whole value in quotes"
        if source.may_show(number):
            hint = f"quote it: {self.line.strip()}"
        return source.error(number, self.code, self.message, hint)


def guess_corrections(line: str) -> Iterator[Correction]:
    """Yields possible corrections of a line that YAML cannot read, likeliest first."""
    if len(line) > LONGEST_CORRECTED_LINE:
        return
    match = _LINE.fullmatch(line)
    head, rest = match.groups() if match else ("", line)
    end = expression_end(rest)
    value = rest[:end].rstrip()
    whole = head + _quoted(value) + rest[len(value) :]
    template = "YAML reads an unquoted {{ ... }} as a mapping"
    if value.startswith("{{"):
        yield Correction("unquoted-placeholder", template, whole)
    if (in_flow := _with_placeholders_quoted(line)) != line and not (head and _is_block_text(value)):
        inside = "inside {...} or [...], YAML reads the braces of an unquoted ${...} as a mapping"
        yield Correction("unquoted-placeholder", inside if "${" in line else template, in_flow)
    if _SPECIAL_START.match(value):
        message = "this value starts with a character that has a meaning in YAML"
        yield Correction("unquoted-text", message, whole)
    elif re.search(r":(?:\s|$)", value) and value[0] not in "[{\"'":
        yield Correction("unquoted-colon", 'YAML reads the ": " in this value as the end of a key', whole)


def _is_block_text(value: str) -> bool:
    """Says whether a value looks like text with a colon (`Note: late`) and not like several entries (`a: 1, b: 2`)."""
    return value[:1] not in "[{" and ": " in value and not re.search(r", +\S+: ", value)


def _with_placeholders_quoted(line: str) -> str:
    def quote(match: re.Match[str]) -> str:
        return _quoted(match[0]) if match[1] and re.search(_PLACEHOLDER, match[1]) else match[0]

    return _FLOW_SCALAR.sub(quote, line)


def _quoted(value: str) -> str:
    return single_quoted(value) if '"' in value or "\\" in value else double_quoted(value)


def expression_end(text: str) -> int:
    """Finds where an expression ends and a YAML comment starts. A `#` inside quotes or brackets does not count."""
    opened: list[int] = []
    comments: list[int] = []
    for token in _EXPRESSION_TOKEN.finditer(text):
        if token[0] in "([":
            opened.append(token.start())
        elif token[0] in ")]" and opened:
            start = opened.pop()
            while comments and comments[-1] > start:
                comments.pop()
        elif token[0].endswith("#"):
            comments.append(token.start())
    return comments[0] if comments else len(text)


def find_cut_condition(source: SourceText, start: int, end: int) -> Diagnostic | None:
    """Returns an error if YAML cut an unquoted flow condition short by reading a ` #` inside it as a comment."""
    if not source.text[end : end + 80].lstrip(" \t").startswith("#"):
        return None
    number = source.line_at(end)
    line_start = source.start_of(number)
    rest = source.text[start : line_start + len(source.line(number))]
    condition = rest[: expression_end(rest)]
    if len(condition) <= end - start:
        return None
    line = source.text[line_start:start] + _quoted(" ".join(map(str.strip, condition.splitlines())))
    message = 'this expression is cut short: YAML reads " #" as the start of a comment'
    return Correction("unquoted-hash", message, line).diagnostic(source, number)


def secret_keys(line: str) -> Iterator[re.Match[str]]:
    """Finds the secret keys that lack quotes, such as `#password:`, in a line of YAML. Match group 1 is the key."""
    return _SECRET_KEY.finditer(line)


def with_secret_keys_quoted(line: str) -> str:
    quoted = _SECRET_KEY.sub(lambda match: match[0].removesuffix(match[1]) + f'"{match[1]}"', line)
    return _with_placeholders_quoted(quoted)


def commented_secret_error(source: SourceText, number: int, key: str) -> Diagnostic:
    message = f"YAML reads an unquoted {key} as a comment, so this secret would be left out"
    hint = f'quote the key: "{key}": ... If it is meant as a comment, add a space after the #'
    return source.error(number, "unquoted-secret-key", message, hint)
