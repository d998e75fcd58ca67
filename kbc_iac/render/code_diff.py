"""Compares two versions of a script or another multi-line text, line by line."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from kbc_iac.compare.align_sequences import Alignment

Sign: TypeAlias = Literal["+", "-", "~", " ", "@"]  # `@` is a heading that says where the code below it is

_CONTEXT = 3  # unchanged lines to show on each side of a change
_WHITE_SPACE_MARKS = str.maketrans({" ": "·", "\t": "→", "\r": "\\r"})


class DiffLine(NamedTuple):
    """A line of a diff. The sign has its own column, so code that starts with `-` cannot look like a removal."""

    sign: Sign
    depth: int
    text: str

    def __str__(self) -> str:
        return f"@@ {self.text} @@" if self.sign == "@" else f"{self.sign} {'  ' * self.depth}{self.text}"


class CodeLine(NamedTuple):
    margin: Literal[">", "|"]  # `>` on the first line of a statement, `|` on every other line
    text: str


def lines_of(code: str | Sequence[str] | None) -> list[CodeLine]:
    """Splits a text or a script into lines. It marks where each statement starts, as Keboola runs them one by one."""
    if isinstance(code, str):
        return [CodeLine("|", line) for line in code.split("\n")]
    return [
        CodeLine("|" if number else ">", line)
        for statement in code or ()
        for number, line in enumerate(statement.split("\n"))
    ]


def code_lines(sign: Sign, code: Iterable[CodeLine], depth: int = 0) -> Iterator[DiffLine]:
    for margin, text in code:
        yield DiffLine(sign, depth, f"{margin} {text.expandtabs(4)}".rstrip(" \r"))


def code_diff(
    before: Sequence[CodeLine], after: Sequence[CodeLine], heading: Callable[[int, int], str]
) -> Iterator[DiffLine]:
    """Yields each run of removed and added lines, with a few unchanged lines around it, under a heading.

    `heading` is given the index of the first line that differs, in `before` and in `after`.
    """
    if before == after:
        yield from (DiffLine("@", 0, heading(0, 0)), DiffLine("~", 0, "(the change is in a masked value)"))
        return
    is_white_space = before and after and _without_white_space(*before) == _without_white_space(*after)
    for hunk in Alignment(before, after).get_grouped_opcodes(_CONTEXT):
        _, old_start, _, new_start, _ = next(opcode for opcode in hunk if opcode[0] != "equal")
        yield DiffLine("@", 0, heading(min(old_start, len(before) - 1), min(new_start, len(after) - 1)))
        if is_white_space:
            yield DiffLine(" ", 0, "(only white space changes, or where a statement starts: `>`)")
        for tag, old_start, old_end, new_start, new_end in hunk:
            old, new = before[old_start:old_end], after[new_start:new_end]
            if tag == "equal":
                yield from code_lines(" ", old)
            else:
                yield from code_lines("-", _mark_white_space(old, new))
                yield from code_lines("+", _mark_white_space(new, old))


def _mark_white_space(code: Sequence[CodeLine], other_side: Sequence[CodeLine]) -> Iterator[CodeLine]:
    """Makes spaces and tabs visible, as `·` and `→`, in the lines where only the white space changed."""
    exact = {line.text for line in other_side}
    squeezed = set(map(_without_white_space, other_side))
    for line in code:
        if line.text not in exact and _without_white_space(line) in squeezed:
            yield CodeLine(line.margin, line.text.translate(_WHITE_SPACE_MARKS))
        else:
            yield line


def _without_white_space(*code: CodeLine) -> str:
    return "".join(word for line in code for word in line.text.split())
