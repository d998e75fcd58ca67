"""Changes a text with placeholders so that it comes out as another text."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.templates.find_placeholders import Placeholder, escape, scan

_TOKEN = r"\w+|."


class Hole(NamedTuple):
    placeholder: Placeholder
    value: str


class AmbiguousError(Exception):
    """The change runs across the edge of this placeholder."""

    def __init__(self, placeholder: Placeholder) -> None:
        self.placeholder = placeholder


Piece: TypeAlias = str | Hole


class Template:
    def __init__(self, written: str, value_of: Callable[[Placeholder], str]) -> None:
        self._pieces: list[Piece] = [
            piece if isinstance(piece, str) else Hole(piece, value_of(piece)) for piece in scan(written)
        ]
        self.filled = _filled(self._pieces)

    def changed_to(self, wanted: str, spell: Callable[[str], str]) -> tuple[str, list[Hole]]:
        """The text to write, and the placeholders that need another value. `spell` writes new lines."""
        old, new = _lines(self._pieces), wanted.split("\n")
        lines: list[str] = []
        changed: list[Hole] = []
        for verb, *bounds in Alignment(list(map(_filled, old)), new).get_opcodes():
            was, now = old[bounds[0] : bounds[1]], new[bounds[2] : bounds[3]]
            if verb == "equal":
                lines += map(_written, was)
                continue
            for pieces, text in _paired(was, now):
                edited = _edited(pieces, text)
                changed += _new_values(pieces, edited)
                lines.append(_written(edited, spell))
        return "\n".join(lines), changed


def _paired(old: list[list[Piece]], new: list[str]) -> Iterator[tuple[list[Piece], str]]:
    if len(old) == len(new):
        yield from zip(old, new, strict=True)
    elif new:
        yield _joined([piece for line in old for piece in ("\n", *line)][1:]), "\n".join(new)


def _edited(pieces: list[Piece], wanted: str) -> list[Piece]:
    """A change can often be read two ways: `${var.n}` grew, or something was added after it."""
    holes = [piece for piece in pieces if isinstance(piece, Hole)]
    if not holes:
        return [wanted]
    refilled = _refilled(pieces, wanted)
    if refilled and all(map(_looks_alike, holes, (piece for piece in refilled if isinstance(piece, Hole)))):
        return refilled
    try:
        return _by_tokens(pieces, wanted)
    except AmbiguousError:
        if refilled:
            return refilled
        raise


def _refilled(pieces: list[Piece], wanted: str) -> list[Piece] | None:
    """The same text with other values, if there is just one way to read it so."""
    literals = [""]
    for piece in pieces:
        if isinstance(piece, Hole) and _is_settable(piece):
            literals.append("")
        else:
            literals[-1] += _filled([piece])
    earliest = _between(literals, wanted)
    latest = _between([literal[::-1] for literal in reversed(literals)], wanted[::-1])
    if earliest is None or latest is None or earliest != [value[::-1] for value in reversed(latest)]:
        return None
    values = iter(earliest)
    return [
        piece._replace(value=next(values)) if isinstance(piece, Hole) and _is_settable(piece) else piece
        for piece in pieces
    ]


def _between(literals: list[str], text: str) -> list[str] | None:
    """What stands between the literals, each taken at its earliest place."""
    if len(literals) < 2 or not text.startswith(literals[0]):
        return None
    values, rest = [], text.removeprefix(literals[0])
    for literal in literals[1:-1]:
        if (at := rest.find(literal)) < 0:
            return None
        values.append(rest[:at])
        rest = rest[at + len(literal) :]
    return [*values, rest.removesuffix(literals[-1])] if rest.endswith(literals[-1]) else None


def _looks_alike(old: Hole, new: Hole) -> bool:
    return set(re.sub(r"\w", "", new.value)) <= set(old.value)


def _by_tokens(pieces: list[Piece], wanted: str) -> list[Piece]:
    old: list[Piece] = []
    for piece in pieces:
        old += re.findall(_TOKEN, piece, re.DOTALL) if isinstance(piece, str) else [piece]
    words = {token for token in old if isinstance(token, str)}
    values = sorted(
        {piece.value for piece in pieces if isinstance(piece, Hole)} - {""}, key=len, reverse=True
    )
    new = list(_tokens(wanted, values, words))
    edited: list[Piece] = []
    for verb, *bounds in Alignment([_filled([one]) for one in old], new).get_opcodes():
        was, now = old[bounds[0] : bounds[1]], "".join(new[bounds[2] : bounds[3]])
        holes = [piece for piece in was if isinstance(piece, Hole) and piece.placeholder.kind != "ref"]
        if verb == "equal" or (verb == "delete" and not _filled(was)):
            edited += was
        elif not holes or (verb == "delete" and holes[0].value not in wanted):
            edited.append(now)
        elif was == holes[:1] and _is_settable(holes[0]) and holes[0].value not in wanted:
            edited.append(holes[0]._replace(value=now))
        else:
            raise AmbiguousError(holes[0].placeholder)
    return _joined(edited)


def _tokens(text: str, values: list[str], words: set[str]) -> Iterator[str]:
    """Words and single characters, with each value whole: on its own, or glued to a word of the old text."""
    known = "|".join(map(re.escape, values)) or "(?!)"
    glued = "|".join(re.escape(word) for word in words if re.match(r"\w", word)) or "(?!)"
    pattern = rf"({glued})??({known})(?:({glued})(?!\w)|(?!(?<=\w)\w))|({_TOKEN})"
    for found in re.finditer(pattern, text, re.DOTALL):
        yield from filter(None, found.groups())


def _is_settable(hole: Hole) -> bool:
    return hole.placeholder.kind in ("var", "file")


def _new_values(old: Sequence[Piece], new: Sequence[Piece]) -> list[Hole]:
    return [piece for piece in new if isinstance(piece, Hole) and piece not in old]


def _lines(pieces: list[Piece]) -> list[list[Piece]]:
    lines: list[list[Piece]] = [[]]
    for piece in pieces:
        first, *rest = piece.split("\n") if isinstance(piece, str) else [piece]
        lines[-1].append(first)
        lines += ([line] for line in rest)
    return list(map(_joined, lines))


def _joined(pieces: list[Piece]) -> list[Piece]:
    """With each run of literal pieces as one."""
    joined: list[Piece] = []
    for is_literal, run in groupby(pieces, lambda piece: isinstance(piece, str)):
        together = list(run)
        joined += [_filled(together)] if is_literal else together
    return joined


def _filled(pieces: Sequence[Piece]) -> str:
    return "".join(piece if isinstance(piece, str) else piece.value for piece in pieces)


def _written(pieces: Sequence[Piece], spell: Callable[[str], str] = escape) -> str:
    return "".join(spell(piece) if isinstance(piece, str) else str(piece.placeholder) for piece in pieces)
