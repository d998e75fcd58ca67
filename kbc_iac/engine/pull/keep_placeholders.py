"""Edits a text that has placeholders, such as `${var.name}`, to match the text in Keboola without losing them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias, TypeGuard

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.templates.find_placeholders import Placeholder, escape, scan

_TOKEN = r"\w+|."


class Filled(NamedTuple):
    placeholder: Placeholder
    value: str


class AmbiguousChangeError(Exception):
    """Raised when it is unclear how much of a change belongs to a placeholder. Its argument is that placeholder."""


Piece: TypeAlias = str | Filled


def change_text(
    written: str, wanted: str, value_of: Callable[[Placeholder], str], write_text: Callable[[str], str]
) -> tuple[str, list[Filled]]:
    """Edits a text with placeholders to give the wanted result. Also returns the placeholders that need a new value."""
    old = _lines([item if isinstance(item, str) else Filled(item, value_of(item)) for item in scan(written)])
    new = wanted.split("\n")
    lines: list[str] = []
    changed: list[Filled] = []
    for verb, start, end, new_start, new_end in Alignment(list(map(_fill, old)), new).get_opcodes():
        if verb == "equal":
            lines += map(_write, old[start:end])
            continue
        for pieces, text in _pair_lines(old[start:end], new[new_start:new_end]):
            edited = _change_line(pieces, text)
            changed += (piece for piece in _placeholders(edited) if piece not in pieces)
            lines.append(_write(edited, write_text))
    return "\n".join(lines), changed


def _pair_lines(old: list[list[Piece]], new: list[str]) -> Iterator[tuple[list[Piece], str]]:
    if len(old) == len(new):
        yield from zip(old, new, strict=True)
    elif new:
        yield _join_literals([piece for line in old for piece in ("\n", *line)][1:]), "\n".join(new)


def _change_line(pieces: list[Piece], wanted: str) -> list[Piece]:
    """Edits one line to give the wanted text, by changing either its placeholders' values or the text around them."""
    if not (placeholders := _placeholders(pieces)):
        return [wanted]
    refilled = _change_values(pieces, wanted)
    if refilled and all(map(_has_no_new_punctuation, placeholders, _placeholders(refilled))):
        return refilled
    try:
        return _change_tokens(pieces, wanted)
    except AmbiguousChangeError:
        if refilled:
            return refilled
        raise


def _change_values(pieces: list[Piece], wanted: str) -> list[Piece] | None:
    """Tries to get the wanted text by changing only placeholder values. Returns None unless exactly one way works."""
    literals = [""]
    for piece in pieces:
        if _is_settable(piece):
            literals.append("")
        else:
            literals[-1] += _text(piece)
    earliest = _between(literals, wanted)
    latest = _between([literal[::-1] for literal in reversed(literals)], wanted[::-1])
    if earliest is None or latest is None or earliest != [value[::-1] for value in reversed(latest)]:
        return None
    values = iter(earliest)
    return [piece._replace(value=next(values)) if _is_settable(piece) else piece for piece in pieces]


def _between(literals: list[str], text: str) -> list[str] | None:
    """Returns what a text has between fixed pieces, or None. For `["a=", ";"]` and `"a=1;"`, that is `["1"]`."""
    if len(literals) < 2 or not text.startswith(literals[0]):
        return None
    values = []
    rest = text.removeprefix(literals[0])
    for literal in literals[1:-1]:
        if (at := rest.find(literal)) < 0:
            return None
        values.append(rest[:at])
        rest = rest[at + len(literal) :]
    return [*values, rest.removesuffix(literals[-1])] if rest.endswith(literals[-1]) else None


def _has_no_new_punctuation(old: Filled, new: Filled) -> bool:
    return set(re.sub(r"\w", "", new.value)) <= set(old.value)


def _change_tokens(pieces: list[Piece], wanted: str) -> list[Piece]:
    old: list[Piece] = []
    for piece in pieces:
        old += re.findall(_TOKEN, piece, re.DOTALL) if isinstance(piece, str) else [piece]
    values = sorted({piece.value for piece in _placeholders(pieces)} - {""}, key=len, reverse=True)
    new = list(_tokens(wanted, values, {token for token in old if isinstance(token, str)}))
    edited: list[Piece] = []
    for verb, start, end, new_start, new_end in Alignment(list(map(_text, old)), new).get_opcodes():
        was, now = old[start:end], "".join(new[new_start:new_end])
        first = next((piece for piece in _placeholders(was) if piece.placeholder.kind != "ref"), None)
        if verb == "equal" or (verb == "delete" and not _fill(was)):
            edited += was
        elif not first or (verb == "delete" and first.value not in wanted):
            edited.append(now)
        elif was == [first] and _is_settable(first) and first.value not in wanted:
            edited.append(first._replace(value=now))
        else:
            raise AmbiguousChangeError(first.placeholder)
    return _join_literals(edited)


def _tokens(text: str, values: list[str], words: set[str]) -> Iterator[str]:
    """Splits a text into words and single characters for a diff, keeping each placeholder's value as one token."""
    value = "|".join(map(re.escape, values)) or "(?!)"
    word = "|".join(re.escape(word) for word in words if re.match(r"\w", word)) or "(?!)"
    pattern = rf"({word})??({value})(?:({word})(?!\w)|(?!(?<=\w)\w))|({_TOKEN})"
    for match in re.finditer(pattern, text, re.DOTALL):
        yield from filter(None, match.groups())


def _is_settable(piece: Piece) -> TypeGuard[Filled]:
    return isinstance(piece, Filled) and piece.placeholder.kind in ("var", "file")


def _placeholders(pieces: Sequence[Piece]) -> list[Filled]:
    return [piece for piece in pieces if isinstance(piece, Filled)]


def _lines(pieces: list[Piece]) -> list[list[Piece]]:
    lines: list[list[Piece]] = [[]]
    for piece in pieces:
        first, *rest = piece.split("\n") if isinstance(piece, str) else [piece]
        lines[-1].append(first)
        lines += ([line] for line in rest)
    return list(map(_join_literals, lines))


def _join_literals(pieces: list[Piece]) -> list[Piece]:
    joined: list[Piece] = []
    for is_literal, run in groupby(pieces, lambda piece: isinstance(piece, str)):
        together = list(run)
        joined += [_fill(together)] if is_literal else together
    return joined


def _text(piece: Piece) -> str:
    return piece if isinstance(piece, str) else piece.value


def _fill(pieces: Iterable[Piece]) -> str:
    return "".join(map(_text, pieces))


def _write(pieces: Sequence[Piece], write: Callable[[str], str] = escape) -> str:
    return "".join(write(piece) if isinstance(piece, str) else str(piece.placeholder) for piece in pieces)
