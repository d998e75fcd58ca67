"""Puts back the comments that an edit has dropped along with the lines that it moved or removed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.syntax.read.document import Document, parse_document
from kbc_iac.syntax.read.value_positions import Node

_COMMENT = re.compile(r"#[^\r\n]*")
_WORD = re.compile(r"\w[^\s'\"{}\[\],:]*")


def with_lost_comments(old: Document, text: str) -> str:
    """Writes each lost comment beside or above the line that it was about, or else near where that line was."""
    new = parse_document(text, old.file)
    kept, lost = Counter(comment for _, comment in _comments(new)), []
    for line, comment in _comments(old):
        kept[comment] -= 1
        lost += [(line, comment)] * (kept[comment] < 0)
    if not lost:
        return text
    old_lines, lines = old.text.split("\n"), text.split("\n")
    moved = _same_lines(old_lines, lines)
    above: defaultdict[int, list[str]] = defaultdict(list)
    for line, comment in lost:
        stands_alone = old_lines[line].lstrip().startswith("#")
        about = next((at for at in range(line, len(old_lines)) if _first_words(old_lines[at])), line)
        if about in moved and not stands_alone and "#" not in lines[moved[about]]:
            lines[moved[about]] += f"  {comment}"
        else:
            earlier = max((at for at in moved if at < about), default=None)
            above[moved.get(about, 0 if earlier is None else moved[earlier] + 1)].append(comment)
    for at in sorted(above, reverse=True):
        below = "".join(lines[at : at + 1])
        lines[at:at] = [" " * (len(below) - len(below.lstrip(" "))) + comment for comment in above[at]]
    with suppress(KbcIacError):
        if parse_document(edited := "\n".join(lines), old.file).data == new.data:
            return edited
    # One would have landed inside a text of several lines.
    return "".join(f"{comment}\n" for _, comment in lost) + text


def _same_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """Finds the new place of each old line, if both texts have equally many that start like it."""
    places: defaultdict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, lines in enumerate((old, new)):
        for index, line in enumerate(lines):
            places[_first_words(line)][side].append(index)
    pairs = (
        zip(*sides, strict=True)
        for words, sides in places.items()
        if " " in words and len(sides[0]) == len(sides[1])
    )
    return dict(pair for of_words in pairs for pair in of_words)


def _first_words(line: str) -> str:
    """Returns what tells a line from the others however it is laid out, such as "key orders"."""
    return " ".join(_WORD.findall(f" {line}".partition(" #")[0])[:2])


def _comments(document: Document) -> Iterator[tuple[int, str]]:
    """Yields each comment with the index of its line."""
    text, start = document.text, 0
    for end, next_start in (*sorted(_scalars(document.root)), (len(text), 0)):
        for comment in _COMMENT.finditer(text, start, end):
            yield text.count("\n", 0, comment.start()), comment[0].rstrip()
        start = next_start


def _scalars(node: Node) -> Iterator[tuple[int, int]]:
    if node.kind == "scalar":
        yield node.start, node.end
    for child in (*node.keys, *node.values):
        yield from _scalars(child)
