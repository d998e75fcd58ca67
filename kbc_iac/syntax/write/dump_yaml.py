"""Writes data as YAML that looks hand-written, and that every YAML parser reads the same way.

PyYAML's C emitter cannot do this: it does not indent lists, it escapes emoji, and it will not write text
with a tab or a trailing space as a `|` block.
"""

import json
import re
from functools import lru_cache
from itertools import starmap

from kbc_iac.model.json_values import Json
from kbc_iac.syntax.scalars import CURLY_QUOTES, UNPRINTABLE, double_quoted, single_quoted

INDENT = 2
_WIDTH = 120  # columns, for a list item in braces
_SHORT_LIST = 80  # a list of up to this many characters is written on one line, as [a, b]
_LONGEST_SIMPLE_KEY = 250  # characters; YAML looks only 1,024 bytes ahead for the colon

_NEEDS_ESCAPES = re.compile(rf"[{UNPRINTABLE}\ufeff\r]")
_NOT_PLAIN = re.compile(
    rf"""\A(?:[\s?:,\[\]{{}}#&*!|>'"%@`]|-[- ]|\.\.\.|[{CURLY_QUOTES}]#)|[\s:]\Z|: | #|[{UNPRINTABLE}\ufeff\t\r\n]"""
)
_NOT_PLAIN_IN_FLOW = re.compile(r"[,\[\]{}?:#]")
_LOOKS_LIKE_ANOTHER_TYPE = re.compile(
    r"""|-|~|=|<<|y|n|yes|no|on|off|true|false|null
    |[-+]?(?:\.inf|\.nan|0[xob][0-9a-f_]+|[0-9_.][0-9_.:]*+(?:e[-+]?[0-9]+)?)
    |[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:(?:t|\ +)[0-9].*)?""",
    re.IGNORECASE | re.VERBOSE,
)


def dump_yaml(data: Json) -> str:
    if data and isinstance(data, dict | list):
        return _block(data, 0)
    return f"{inline(data)}\n"


def key_at(key: str, column: int) -> str:
    """Formats a mapping key as indented YAML, followed by its colon."""
    margin = " " * column
    name = inline(key)
    return f"{margin}? {name}\n{margin}:" if len(name) > _LONGEST_SIMPLE_KEY else f"{margin}{name}:"


def after_colon(value: Json, column: int) -> str:
    """Formats a value as the YAML that follows `key:`, indented for a key at the given column. Ends in a line break."""
    if isinstance(value, str) and "\n" in value and (block := literal_block(value, column)):
        return f" {block}"
    if not value or not isinstance(value, dict | list):
        return f" {inline(value)}\n"
    if isinstance(value, list) and (short := _short_list(value)):
        return f" {short}\n"
    return "\n" + _block(value, column + INDENT)


def after_dash(value: Json, column: int, *, braces: bool = False) -> str:
    """Formats a list item whose dash is at the given column. With `braces`, a small mapping is written as {a: 1}."""
    if braces and (lines := _lines_in_braces(value, column)):
        next_line = "\n" + " " * (column + len("- {"))
        return " {" + f",{next_line}".join(lines) + "}\n"
    text = after_colon(value, column)
    return " " + text.lstrip() if text[0] == "\n" else text


def literal_block(text: str, column: int, indent: int = INDENT) -> str | None:
    """Formats text as an indented YAML `|` block. Returns None if a block cannot represent the text exactly."""
    if not text.strip() or _NEEDS_ESCAPES.search(text):
        return None
    indicator = str(indent) if text.lstrip("\n")[0] in " \t" else ""
    chomping = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    margin = " " * (column + indent)
    lines = (f"{margin}{line}\n" if line else "\n" for line in text.removesuffix("\n").split("\n"))
    return f"|{indicator}{chomping}\n{''.join(lines)}"


def inline(value: Json, *, in_flow: bool = False) -> str:
    """Returns any value as one line of YAML. Pass `in_flow` if the value goes inside brackets or braces."""
    if isinstance(value, str):
        return _quoted_if_needed(value, in_flow)
    if isinstance(value, dict):
        return "{" + ", ".join(flow_entry(key, item) for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(inline(item, in_flow=True) for item in value) + "]"
    text = json.dumps(value, allow_nan=False)
    # A YAML 1.1 parser reads 1e+16 as text, but 1.0e+16 as a number.
    return text.replace("e", ".0e") if isinstance(value, float) and "." not in text else text


def flow_entry(key: str, value: Json) -> str:
    name = inline(key, in_flow=True)
    entry = f"{name}: {inline(value, in_flow=True)}"
    return f"? {entry}" if len(name) > _LONGEST_SIMPLE_KEY else entry


def fits_single_quotes(text: str) -> bool:
    return not _NEEDS_ESCAPES.search(text) and "\n" not in text and "\t" not in text


@lru_cache(maxsize=4096)  # the same keys and values recur in every file
def _quoted_if_needed(text: str, in_flow: bool) -> str:
    needs_quotes = (
        _NOT_PLAIN.search(text)
        or _LOOKS_LIKE_ANOTHER_TYPE.fullmatch(text)
        or (in_flow and _NOT_PLAIN_IN_FLOW.search(text))
    )
    if not needs_quotes:
        return text
    saves_escapes = ('"' in text or "\\" in text) and "'" not in text
    return single_quoted(text) if saves_escapes and fits_single_quotes(text) else double_quoted(text)


def _block(value: dict[str, Json] | list[Json], column: int) -> str:
    if isinstance(value, dict):
        return "".join([key_at(key, column) + after_colon(item, column) for key, item in value.items()])
    braces = _braces_halve(value, column)
    return "".join([" " * column + "-" + after_dash(item, column, braces=braces) for item in value])


def _braces_halve(items: list[Json], column: int) -> bool:
    """Says whether braces make a list's mappings at most half as long. One choice for all keeps the items alike."""
    mappings = [item for item in items if isinstance(item, dict)]
    in_braces = sum(len(_lines_in_braces(item, column) or item) for item in mappings)
    return 2 * in_braces <= sum(map(len, mappings))


def _lines_in_braces(item: Json, column: int) -> list[str] | None:
    """Fits the entries of a flat mapping on one line or two, to go in braces. Returns None for anything bigger."""
    if not item or not isinstance(item, dict) or not all(map(_is_flat, item.values())):
        return None
    room = _WIDTH - column - len("- {}")
    lines: list[str] = []
    for entry in starmap(flow_entry, item.items()):
        if lines and len(joined := f"{lines[-1]}, {entry}") <= room:
            lines[-1] = joined
        else:
            lines.append(entry)
    return lines if len(lines) <= 2 and max(map(len, lines)) <= room else None


def _is_flat(value: Json) -> bool:
    """Says whether a value reads well inside braces. Text with quotes is usually code, and line breaks get escaped."""
    if isinstance(value, list):
        return all(not isinstance(item, dict | list) and _is_flat(item) for item in value)
    if isinstance(value, str):
        return "\n" not in value and '"' not in value
    return not value or not isinstance(value, dict)


def _short_list(items: list[Json]) -> str | None:
    if len(items) > _SHORT_LIST:
        return None
    if any(isinstance(item, dict | list) or (isinstance(item, str) and "\n" in item) for item in items):
        return None
    text = inline(items)
    return text if len(text) <= _SHORT_LIST else None
