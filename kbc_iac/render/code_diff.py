"""Compares two versions of a script or another multi-line text, line by line."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.syntax.printable_text import counted

Sign: TypeAlias = Literal["+", "-", "~", " "]

_CONTEXT = 3  # unchanged lines to show on each side of a change
_WHITE_SPACE_MARKS = str.maketrans({" ": "·", "\t": "→", "\r": "\\r"})


class DiffLine(NamedTuple):
    """A line of a diff. The sign has its own column, so code that starts with `-` cannot look like a removal."""

    sign: Sign
    depth: int
    text: str

    def __str__(self) -> str:
        return f"{self.sign} {'  ' * self.depth}{self.text}"


class CodeLine(NamedTuple):
    margin: Literal[">", "|"]  # `>` on the first line of a statement, `|` on every other line
    text: str


def text_lines(text: str) -> list[CodeLine]:
    return [CodeLine("|", line) for line in text.split("\n")]


def script_lines(statements: Sequence[str]) -> list[CodeLine]:
    """Splits a script into lines, and marks where each statement starts, since Keboola runs them one by one."""
    return [
        CodeLine("|" if number else ">", line)
        for statement in statements
        for number, line in enumerate(statement.split("\n"))
    ]


def code_lines(sign: Sign, code: Iterable[CodeLine], depth: int) -> Iterator[DiffLine]:
    for margin, text in code:
        yield DiffLine(sign, depth, f"{margin} {text.expandtabs(4)}".rstrip(" \r"))


def code_diff(before: Sequence[CodeLine], after: Sequence[CodeLine], depth: int) -> Iterator[DiffLine]:
    """Yields the removed and added lines, with a few unchanged lines around each change."""
    if before == after:
        yield DiffLine("~", depth, "(the change is in a masked value)")
        return
    if _without_white_space(*before) == _without_white_space(*after):
        yield DiffLine(" ", depth, "(only white space changes, or where a statement starts: `>`)")
    for tag, old_start, old_end, new_start, new_end in Alignment(before, after).get_opcodes():
        old, new = before[old_start:old_end], after[new_start:new_end]
        if tag == "equal":
            is_first, is_last = old_start == new_start == 0, (old_end, new_end) == (len(before), len(after))
            yield from _context(old, 0 if is_first else _CONTEXT, 0 if is_last else _CONTEXT, depth)
        else:
            yield from code_lines("-", _mark_white_space(old, new), depth)
            yield from code_lines("+", _mark_white_space(new, old), depth)


def _context(code: Sequence[CodeLine], head: int, tail: int, depth: int) -> Iterator[DiffLine]:
    """Shortens a run of unchanged lines: yields the first few, a count of the hidden ones, and the last few."""
    hidden = len(code) - head - tail
    if hidden <= 1:
        yield from code_lines(" ", code, depth)
        return
    yield from code_lines(" ", code[:head], depth)
    yield DiffLine(" ", depth, f"({counted(hidden, 'unchanged line')})")
    yield from code_lines(" ", code[head + hidden :], depth)


def _mark_white_space(code: Sequence[CodeLine], other_side: Sequence[CodeLine]) -> Iterator[CodeLine]:
    """Makes spaces and tabs visible, as `·` and `→`, in the lines where only the white space changed."""
    exact, squeezed = {line.text for line in other_side}, set(map(_without_white_space, other_side))
    for line in code:
        if line.text not in exact and _without_white_space(line) in squeezed:
            yield CodeLine(line.margin, line.text.translate(_WHITE_SPACE_MARKS))
        else:
            yield line


def _without_white_space(*code: CodeLine) -> str:
    return "".join(word for line in code for word in line.text.split())
