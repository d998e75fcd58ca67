"""A code file with its placeholders filled in, which still knows the lines of the original."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class IncludedFile:
    file: str
    pieces: tuple[tuple[str, bool], ...] = field(repr=False)  # True for the file's text, False for a value

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)

    def line_at(self, offset: int) -> int:
        """Converts an offset in the filled-in text to a line number in the original file."""
        line = 1
        for text, is_own in self.pieces:
            line += text.count("\n", 0, max(offset, 0)) if is_own else 0
            offset -= len(text)
        return line

    def line_numbers(self) -> list[int]:
        """Returns, for each line of the filled-in text, the line of the original file on which it starts."""
        numbers = [1]
        for text, is_own in self.pieces:
            line, count = numbers[-1], text.count("\n")
            numbers += range(line + 1, line + 1 + count) if is_own else [line] * count
        return numbers
