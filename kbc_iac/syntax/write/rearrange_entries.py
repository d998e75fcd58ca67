"""Adds, removes and reorders the entries of a YAML or JSON list or mapping, keeping comments and spacing."""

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


class NewEntry(NamedTuple):
    """One entry of a list or mapping after an edit: either an existing entry with its changes, or newly added text."""

    old_index: int | None  # None for a new entry
    edits: list[Edit]
    text: str = ""


class FileText:
    """Finds lines, columns and tokens in a file's text, which must end in a line break."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"

    def with_edits(self, start: int, end: int, edits: Iterable[Edit]) -> str:
        parts = []
        for edit in sorted(edits):
            parts += [self.text[start : edit.start], edit.text]
            start = edit.end
        return "".join(parts) + self.text[start:end]

    def with_file_newlines(self, lines: str) -> str:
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
        """Returns the offset at which a value starts, after its anchor and tag."""
        return min(node.end, _end_of(_PROPERTIES, self.text, node.start))

    def header_end(self, block_scalar: Node) -> int:
        return _end_of(_BLOCK_HEADER, self.text, self.content_start(block_scalar))

    def lines_end(self, node: Node) -> int:
        """Returns the offset of the line after a value. Only `|+` and `>+` blocks include trailing blank lines."""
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
        """Returns the offset of the first key or dash of a block-style mapping or list."""
        if not node.keys:
            return self.content_start(node)
        start = node.keys[0].start
        return start - 2 if self.text.endswith("? ", 0, start) else start

    def entry_starts(self, node: Node) -> list[int]:
        return [self.first_entry(node), *(self.next_token(self.lines_end(item)) for item in node.values[:-1])]


def _end_of(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


class _BlockEntry(NamedTuple):
    gap: str  # the blank lines above the entry, and any comments above those
    comments: str  # the comment lines directly above the entry
    start: int
    end: int


def rearranged_block(text: FileText, node: Node, entries: list[NewEntry], *, is_root: bool) -> Edit:
    """Builds the edit that adds, removes or reorders entries of an indented list or mapping, with their comments."""
    first = text.first_entry(node)
    margin = " " * text.column(first)
    after_dash = bool(text.text[text.line_start(first) : first].strip())
    # Comments at the top of a file describe the file, so they do not move with its first entry.
    old_entries = _block_entries(text, node, first_has_comments=not (is_root or after_dash))
    gaps = _gaps(old_entries, entries, keep_comments=node.kind == "mapping")
    parts = []
    for gap, entry in zip(gaps, entries, strict=False):
        if entry.old_index is None:
            parts += [gap, entry.text]
        else:
            old = old_entries[entry.old_index]
            parts += [gap, old.comments, margin, text.with_edits(old.start, old.end, entry.edits)]
    lines = "".join(parts) + gaps[-1]
    if after_dash:
        return Edit(first, old_entries[-1].end, lines.lstrip())
    return Edit(text.line_start(first) - len(old_entries[0].comments), old_entries[-1].end, lines)


def _block_entries(text: FileText, node: Node, *, first_has_comments: bool) -> list[_BlockEntry]:
    old_entries: list[_BlockEntry] = []
    for start, value in zip(text.entry_starts(node), node.values, strict=True):
        line_start = top = text.line_start(start)
        previous_end = old_entries[-1].end if old_entries else 0 if first_has_comments else top
        while top > previous_end and _is_comment(text, text.line_start(top - 1)):
            top = text.line_start(top - 1)
        end = text.lines_end(value)
        while _is_comment(text, end) and len(text.margin(end)) > text.column(start):
            end = text.next_line(end)
        gap = text.text[previous_end:top] if old_entries else ""
        old_entries.append(_BlockEntry(gap, text.text[top:line_start], start, end))
    return old_entries


def _is_comment(text: FileText, line_start: int) -> bool:
    return text.rest_of_line(line_start).lstrip().startswith("#")


def _gaps(old_entries: list[_BlockEntry], entries: list[NewEntry], *, keep_comments: bool) -> list[str]:
    """Returns the blank lines and free-standing comments to write before each entry, and after the last one.

    `keep_comments` keeps the comment above a removed key, since it may be a heading for the keys that follow.
    """
    kept = {entry.old_index for entry in entries}
    kept_gaps = []
    left_over = ""
    for index, old in enumerate(old_entries):
        if index in kept:
            kept_gaps.append(left_over + old.gap)
            left_over = ""
        elif (remains := old.gap + old.comments if keep_comments else old.gap).strip():
            left_over += remains
    spacings = {old.gap for old in old_entries[1:]}
    usual_gap = spacings.pop() if len(spacings) == 1 else ""
    usual_gap = "" if usual_gap.strip() else usual_gap
    slots = iter(kept_gaps)
    gaps = [usual_gap if entry.old_index is None else next(slots) or usual_gap for entry in entries]
    return [gaps[0].lstrip("\r\n"), *gaps[1:], left_over]


class _FlowEntry(NamedTuple):
    lead: str  # the white space and comments before the entry
    start: int
    end: int
    tail: str  # the rest of the entry's last line, without the comma


def rearranged_flow(text: FileText, node: Node, entries: list[NewEntry]) -> Edit:
    """Builds the edit that adds, removes or reorders the entries inside `[...]` or `{...}`, keeping the spacing."""
    inside = text.content_start(node) + 1
    starts = [child.start for child in node.keys or node.values]
    ends = [child.end for child in node.values]
    gaps = [text.text[start:end] for start, end in zip([inside, *ends], [*starts, node.end - 1], strict=True)]
    last_comma = "," if _COMMA.match(gaps[-1]) else ""
    tails, leads = zip(*(_split_at_line_end(_COMMA.sub(r"\1", gap)) for gap in gaps), strict=True)
    old_entries = list(map(_FlowEntry, leads, starts, ends, tails[1:]))
    new_line = text.newline + text.margin(starts[0])
    first_lead = new_line if "\n" in leads[0] else leads[0]
    if len(old_entries) > 1:
        usual_lead = new_line if "\n" in leads[1] else leads[1]
    else:
        usual_lead = new_line if "\n" in leads[0] else " "
    parts = [tails[0]]
    for position, entry in enumerate(entries):
        lead = usual_lead if position else first_lead
        body, tail = entry.text, ""
        if entry.old_index is not None:
            old = old_entries[entry.old_index]
            body, tail = text.with_edits(old.start, old.end, entry.edits), old.tail
            lead = old.lead if "#" in old.lead or (position and entry.old_index) else lead
        comma = last_comma if position == len(entries) - 1 else ","
        parts += [_lead_after(parts[-1], lead, new_line), body, comma, tail]
    return Edit(inside, node.end - 1, "".join(parts) + _lead_after(parts[-1], leads[-1], new_line))


def _split_at_line_end(gap: str) -> tuple[str, str]:
    end = _end_of(_LINE_TAIL, gap, 0)
    return gap[:end], gap[end:]


def _lead_after(tail: str, lead: str, new_line: str) -> str:
    """Returns the white space to write before an entry, using a line break if the text before it ends in a comment."""
    return new_line if "#" in tail and "\n" not in lead else lead
