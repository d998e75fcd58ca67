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
    kept = Counter(comment for _, comment in _comments(new))
    lost = []
    for line, comment in _comments(old):
        kept[comment] -= 1
        if kept[comment] < 0:
            lost.append((line, comment))
    if not lost:
        return text
    old_lines, lines = old.text.split("\n"), text.split("\n")
    moved = _same_lines(old_lines, lines)
    above: defaultdict[int, list[str]] = defaultdict(list)
    for line, comment in lost:
        about = next((at for at in range(line, len(old_lines)) if _first_words(old_lines[at])), line)
        if about == line and about in moved and "#" not in lines[moved[about]]:
            lines[moved[about]] += f"  {comment}"
        else:
            at, indentation = _nearest_place(about, old_lines, lines, moved)
            above[at].append(" " * indentation + comment)
    for at in sorted(above, reverse=True):
        lines[at:at] = above[at]
    with suppress(KbcIacError):
        if parse_document(edited := "\n".join(lines), old.file).data == new.data:
            return edited
    # One would have landed inside a text of several lines.
    return "".join(f"{comment}\n" for _, comment in lost) + text


def _same_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """Finds old lines in the new text by their first two words, and returns {old index: new index}.

    Unless the line is a `key:`, both texts must have equally many lines that start with those words.
    """
    places: defaultdict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, lines in enumerate((old, new)):
        for index, line in enumerate(lines):
            places[_first_words(line)][side].append(index)
    moved: dict[int, int] = {}
    for words, (before, after) in places.items():
        if words.startswith("key ") or (" " in words and len(before) == len(after)):
            moved.update(zip(before, after, strict=False))
    for index, words in enumerate(map(_first_words, old)):  # a block that is now on one line, in braces
        if " " in words and index - 1 in moved and words in " ".join(_WORD.findall(new[moved[index - 1]])):
            moved.setdefault(index, moved[index - 1])
    return moved


def _nearest_place(line: int, old: list[str], new: list[str], moved: dict[int, int]) -> tuple[int, int]:
    """Returns the index and the indentation for a comment about an old line."""
    earlier = max((at for at in moved if at < line), default=-1)
    later = min((at for at in moved if at >= line), default=None)
    depth = min(_depths(old[earlier + 1 : line + 1]), default=0)
    # What is left of its block, such as the tasks of a phase that goes.
    if later is not None and all(inner > depth for inner in _depths(old[line + 1 : later + 1])):
        return moved[later], _indentation(new[moved[later]])
    at = moved.get(earlier, -1) + 1
    while at < len(new) and (_indentation(new[at]) > depth or new[at] in old[earlier + 1 : line]):
        at += 1
    return at, depth


def _depths(lines: list[str]) -> list[int]:
    return [_indentation(line) for line in lines if _first_words(line)]


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _first_words(line: str) -> str:
    """Returns what tells a line from the others however it is laid out, such as "key orders"."""
    return " ".join(_WORD.findall(f" {line}".partition(" #")[0])[:2])


def _comments(document: Document) -> Iterator[tuple[int, str]]:
    """Yields each comment with the index of its line."""
    text = document.text
    start = 0
    for end, next_start in (*sorted(_scalars(document.root)), (len(text), 0)):
        for comment in _COMMENT.finditer(text, start, end):
            yield text.count("\n", 0, comment.start()), comment[0].rstrip()
        start = next_start


def _scalars(node: Node) -> Iterator[tuple[int, int]]:
    if node.kind == "scalar":
        yield node.start, node.end
    for child in (*node.keys, *node.values):
        yield from _scalars(child)
