"""The text around a collection's entries, and how to lay it out again when entries come, go or move."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from kbc_iac.syntax.read.value_positions import Node

_BLANKS_AND_COMMENTS = re.compile(r"(?:\s++|#[^\n]*+)*+")
_PROPERTIES = re.compile(r"(?:[&!][^\s,\[\]{}]*+(?:\s++|#[^\n]*+)*+)*+")
_BLOCK_HEADER = re.compile(r"[|>][-+0-9]*")
_LINE_TAIL = re.compile(r"[^\r\n]*+(?=\r?\n)")
_COMMA = re.compile(r"\A((?:\s++|#[^\n]*+)*+),")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Piece(NamedTuple):
    """An entry of the new collection: an old one with its edits, or the text of a new one."""

    origin: int | None  # its position in the old collection
    edits: list[Edit]
    text: str = ""


class Text:
    """A document's text, which must end in a line break."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"

    def spliced(self, start: int, end: int, edits: Iterable[Edit]) -> str:
        parts = []
        for edit in sorted(edits):
            parts += [self.text[start : edit.start], edit.text]
            start = edit.end
        return "".join(parts) + self.text[start:end]

    def native(self, lines: str) -> str:
        return lines.replace("\n", self.newline)

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def next_line(self, offset: int) -> int:
        return self.text.find("\n", offset) + 1 or len(self.text)

    def rest_of_line(self, offset: int) -> str:
        return self.text[offset : self.next_line(offset)].rstrip("\r\n")

    def column(self, offset: int) -> int:
        return offset - self.line_start(offset)

    def margin(self, offset: int) -> str:
        line = self.rest_of_line(self.line_start(offset))
        return line[: len(line) - len(line.lstrip(" \t"))]

    def next_token(self, offset: int) -> int:
        return _end_of(_BLANKS_AND_COMMENTS, self.text, offset)

    def content_start(self, node: Node) -> int:
        """Where a value starts, after its anchor and tag."""
        return min(node.end, _end_of(_PROPERTIES, self.text, node.start))

    def header_end(self, block_scalar: Node) -> int:
        return _end_of(_BLOCK_HEADER, self.text, self.content_start(block_scalar))

    def lines_end(self, node: Node) -> int:
        """Where the line after a value starts. Blank lines count only if they are part of its text."""
        while node.values and not node.style:
            node = node.values[-1]
        if node.style not in ("|", ">"):
            return self.next_line(node.end)
        header_end = self.header_end(node)
        if "+" in self.text[self.content_start(node) : header_end]:
            return node.end
        ends_in_spaces = node.text.rstrip("\n").rpartition("\n")[2].isspace()
        content = self.text[header_end : node.end].rstrip("\r\n" if ends_in_spaces else " \r\n")
        return self.next_line(header_end + len(content))

    def first_entry(self, node: Node) -> int:
        """Where the first key, or the first dash, of a block collection stands."""
        if not node.keys:
            return self.content_start(node)
        start = node.keys[0].start
        return start - 2 if self.text.endswith("? ", 0, start) else start

    def entry_starts(self, node: Node) -> list[int]:
        return [self.first_entry(node), *(self.next_token(self.lines_end(each)) for each in node.values[:-1])]


def _end_of(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


class _BlockEntry(NamedTuple):
    gap: str  # blank lines, and comments that stand apart
    comments: str  # right above it
    start: int
    end: int


def rearranged_block(text: Text, node: Node, pieces: list[Piece], *, is_root: bool) -> Edit:
    """A block collection with other entries. Comments move with their entry; gaps stay where they are."""
    first = text.first_entry(node)
    margin = " " * text.column(first)
    after_dash = bool(text.text[text.line_start(first) : first].strip())
    # Comments at the top of a file are about the file.
    entries = _block_entries(text, node, first_has_comments=not (is_root or after_dash))
    gaps = _gaps(entries, pieces, keep_comments=node.kind == "mapping")
    parts = []
    for gap, piece in zip(gaps, pieces, strict=False):
        if piece.origin is None:
            parts += [gap, piece.text]
        else:
            entry = entries[piece.origin]
            parts += [gap, entry.comments, margin, text.spliced(entry.start, entry.end, piece.edits)]
    lines = "".join(parts) + gaps[-1]
    if after_dash:
        return Edit(first, entries[-1].end, lines.lstrip())
    return Edit(text.line_start(first) - len(entries[0].comments), entries[-1].end, lines)


def _block_entries(text: Text, node: Node, *, first_has_comments: bool) -> list[_BlockEntry]:
    entries: list[_BlockEntry] = []
    for start, value in zip(text.entry_starts(node), node.values, strict=True):
        line_start = top = text.line_start(start)
        floor = entries[-1].end if entries else 0 if first_has_comments else top
        while top > floor and _is_comment(text, text.line_start(top - 1)):
            top = text.line_start(top - 1)
        end = text.lines_end(value)
        while _is_comment(text, end) and len(text.margin(end)) > text.column(start):
            end = text.next_line(end)
        gap = text.text[floor:top] if entries else ""
        entries.append(_BlockEntry(gap, text.text[top:line_start], start, end))
    return entries


def _is_comment(text: Text, line_start: int) -> bool:
    return text.rest_of_line(line_start).lstrip().startswith("#")


def _gaps(entries: list[_BlockEntry], pieces: list[Piece], *, keep_comments: bool) -> list[str]:
    """The text before each piece, and after the last. A comment above a removed key may head others."""
    kept = {piece.origin for piece in pieces}
    staying, left_over = [], ""
    for index, entry in enumerate(entries):
        if index in kept:
            staying.append(left_over + entry.gap)
            left_over = ""
        elif (remains := entry.gap + entry.comments * keep_comments).strip():
            left_over += remains
    spacings = {entry.gap for entry in entries[1:]}
    usual = spacings.pop() if len(spacings) == 1 else ""
    usual = "" if usual.strip() else usual
    slots = iter(staying)
    gaps = [usual if piece.origin is None else next(slots) or usual for piece in pieces]
    return [gaps[0].lstrip("\r\n"), *gaps[1:], left_over]


class _FlowEntry(NamedTuple):
    lead: str  # white space and comments before it
    start: int
    end: int
    tail: str  # the rest of its line, after the comma


def rearranged_flow(text: Text, node: Node, pieces: list[Piece]) -> Edit:
    """A collection in brackets or braces with other entries, spaced like the old ones."""
    inside = text.content_start(node) + 1
    starts = [each.start for each in node.keys or node.values]
    ends = [each.end for each in node.values]
    gaps = [text.text[start:end] for start, end in zip([inside, *ends], [*starts, node.end - 1], strict=True)]
    last_comma = "," if _COMMA.match(gaps[-1]) else ""
    tails, leads = zip(*(_split_at_line_end(_COMMA.sub(r"\1", gap)) for gap in gaps), strict=True)
    entries = list(map(_FlowEntry, leads, starts, ends, tails[1:]))
    new_line = text.newline + text.margin(starts[0])
    usual = new_line if "\n" in leads[len(entries) > 1] else leads[1] if len(entries) > 1 else " "
    parts = [tails[0]]
    for position, piece in enumerate(pieces):
        lead = usual if position else new_line if "\n" in leads[0] else leads[0]
        body, tail = piece.text, ""
        if piece.origin is not None:
            entry = entries[piece.origin]
            body, tail = text.spliced(entry.start, entry.end, piece.edits), entry.tail
            lead = entry.lead if "#" in entry.lead or (position and piece.origin) else lead
        comma = last_comma if position == len(pieces) - 1 else ","
        parts += [_after(parts[-1], lead, new_line), body, comma, tail]
    return Edit(inside, node.end - 1, "".join(parts) + _after(parts[-1], leads[-1], new_line))


def _split_at_line_end(gap: str) -> tuple[str, str]:
    end = _end_of(_LINE_TAIL, gap, 0)
    return gap[:end], gap[end:]


def _after(tail: str, lead: str, new_line: str) -> str:
    """Nothing can follow a comment on its line."""
    return new_line if "#" in tail and "\n" not in lead else lead
