"""Line diffs of scripts and other long texts."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.syntax.printable_text import counted

Sign: TypeAlias = Literal["+", "-", "~", " "]

_CONTEXT = 3
_WHITE_SPACE_MARKS = str.maketrans({" ": "·", "\t": "→"})


class Line(NamedTuple):
    """A line of a diff. The sign stands in a column of its own, where no code can pass for one."""

    sign: Sign
    depth: int
    text: str

    def __str__(self) -> str:
        return f"{self.sign} {'  ' * self.depth}{self.text}"


class CodeLine(NamedTuple):
    margin: Literal[">", "|"]  # `>` starts a statement
    text: str


def text_lines(text: str) -> list[CodeLine]:
    return [CodeLine("|", line) for line in text.split("\n")]


def script_lines(statements: Sequence[str]) -> list[CodeLine]:
    """Keboola runs a script's elements one by one, so where each starts is a part of the code."""
    return [
        CodeLine("|" if number else ">", line)
        for statement in statements
        for number, line in enumerate(statement.split("\n"))
    ]


def listing(sign: Sign, code: Iterable[CodeLine], depth: int) -> Iterator[Line]:
    for margin, text in code:
        yield Line(sign, depth, f"{margin} {text.expandtabs(4)}".rstrip(" \r"))


def code_diff(before: Sequence[CodeLine], after: Sequence[CodeLine], depth: int) -> Iterator[Line]:
    if before == after:
        yield Line("~", depth, "(the change is in a masked value)")
        return
    if _ink(*before) == _ink(*after):
        yield Line(" ", depth, "(only white space changes, or where a statement starts: `>`)")
    for tag, old_start, old_end, new_start, new_end in Alignment(before, after).get_opcodes():
        old, new = before[old_start:old_end], after[new_start:new_end]
        if tag == "equal":
            is_first, is_last = old_start == new_start == 0, (old_end, new_end) == (len(before), len(after))
            yield from _context(old, 0 if is_first else _CONTEXT, 0 if is_last else _CONTEXT, depth)
        else:
            yield from listing("-", _with_white_space_marked(old, new), depth)
            yield from listing("+", _with_white_space_marked(new, old), depth)


def _context(code: Sequence[CodeLine], head: int, tail: int, depth: int) -> Iterator[Line]:
    hidden = len(code) - head - tail
    if hidden <= 1:
        yield from listing(" ", code, depth)
        return
    yield from listing(" ", code[:head], depth)
    yield Line(" ", depth, f"({counted(hidden, 'unchanged line')})")
    yield from listing(" ", code[head + hidden :], depth)


def _with_white_space_marked(code: Sequence[CodeLine], other: Sequence[CodeLine]) -> Iterator[CodeLine]:
    """Draws the white space of each line that would otherwise look the same as one on the other side."""
    texts, inks = {line.text for line in other}, {_ink(line) for line in other}
    for line in code:
        if line.text not in texts and _ink(line) in inks:
            yield CodeLine(line.margin, line.text.translate(_WHITE_SPACE_MARKS).replace("\r", "\\r"))
        else:
            yield line


def _ink(*code: CodeLine) -> str:
    return "".join(word for line in code for word in line.text.split())
