"""The file that a script, or another text in a resource, was read from."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from kbc_iac.model.json_values import Json


@dataclass(frozen=True)
class CodeFile:
    """Tells which line of a file each line of the code came from. Code counts from 0, and files from 1."""

    name: str
    # (line of the code, line of the file), only where the file does not simply go on to its next line
    jumps: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(cls, name: str, line_numbers: Iterable[int]) -> Self:
        jumps = []
        expected = 1
        for index, number in enumerate(line_numbers):
            if number != expected:
                jumps.append((index, number))
            expected = number + 1
        return cls(name, tuple(jumps))

    def line(self, index: int) -> int:
        position = bisect_right(self.jumps, index, key=lambda jump: jump[0])
        start, number = self.jumps[position - 1] if position else (0, 1)
        return number + index - start


def as_texts(code: Json) -> list[str]:
    """Returns the elements of a script, or a text as the only element. Any other value gives none."""
    elements = code if isinstance(code, list) else [code]
    return elements if all(isinstance(element, str) for element in elements) else []
