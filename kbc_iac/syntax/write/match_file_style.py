"""How new values are written into an existing file, in the manner of what is there."""

import json
import re
from abc import ABC, abstractmethod
from typing import NamedTuple

from kbc_iac.model.json_values import Json
from kbc_iac.syntax.read.value_positions import Node
from kbc_iac.syntax.scalars import double_quoted, escaped, single_quoted
from kbc_iac.syntax.write import dump_yaml as yaml_writer
from kbc_iac.syntax.write.rearrange_entries import Edit, Text

_WIDEST_INDICATED_INDENT = 9


class Slot(NamedTuple):
    """Where a value stands: in which collection, and where its key or item starts."""

    parent: Node
    start: int
    key: Node | None


class Spelling(ABC):
    def __init__(self, text: Text) -> None:
        self._text = text

    @abstractmethod
    def replacement(self, node: Node, value: Json, slot: Slot | None) -> Edit:
        """Puts a value where a node is. The root has no slot."""

    @abstractmethod
    def addition(self, parent: Node, key: str | None, value: Json) -> str:
        """A new entry for a collection that has some already."""


class JsonSpelling(Spelling):
    def replacement(self, node: Node, value: Json, slot: Slot | None) -> Edit:
        return Edit(node.start, node.end, self._dumped(value, slot.parent if slot else node, node.start))

    def addition(self, parent: Node, key: str | None, value: Json) -> str:
        text = self._dumped(value, parent, (parent.keys or parent.values)[0].start)
        return text if key is None else f"{double_quoted(key)}: {text}"

    def _dumped(self, value: Json, parent: Node, offset: int) -> str:
        indent = None
        if self._text.next_line(parent.start) < parent.end:
            indent = match[1] if (match := re.search(r"\n([ \t]+)", self._text.text)) else ""
        text = escaped(json.dumps(value, indent=indent, ensure_ascii=False))
        return text.replace("\n", self._text.newline + self._text.margin(offset))


class YamlSpelling(Spelling):
    def replacement(self, node: Node, value: Json, slot: Slot | None) -> Edit:
        if not slot:
            return self._root(node, value)
        in_flow = bool(slot.parent.style)
        is_inline = (
            node.kind == "alias" or node.style in ("[", "{", '"', "'") or bool(node.text and not node.style)
        )
        if is_inline and (in_flow or self._stays_inline(node, value)):
            return Edit(node.start, node.end, _anchor(node, value) + _like(node, value, in_flow))
        if in_flow:
            start = slot.key.end if slot.key else node.start
            return Edit(
                start, node.end, ": " * bool(slot.key) + _anchor(node, value) + _like(node, value, in_flow)
            )
        return self._lines(node, value, slot, is_inline)

    def addition(self, parent: Node, key: str | None, value: Json) -> str:
        if parent.style:
            return (
                yaml_writer.inline(value, in_flow=True) if key is None else yaml_writer.flow_entry(key, value)
            )
        column = self._text.column(self._text.first_entry(parent))
        head = " " * column + "-" if key is None else yaml_writer.key_at(key, column)
        return self._text.native(head + self._block_value(value, column, is_item=key is None))

    def _block_value(self, value: Json, column: int, *, is_item: bool, old: Node | None = None) -> str:
        if (
            old
            and old.style in ("|", ">")
            and isinstance(value, str)
            and (block := self._block_like(old, value, column))
        ):
            return f" {block}"
        return (yaml_writer.after_dash if is_item else yaml_writer.after_colon)(value, column)

    def _stays_inline(self, node: Node, value: Json) -> bool:
        if isinstance(value, dict | list):
            return not value or bool(node.values)
        return not isinstance(value, str) or "\n" not in value or node.style == '"'

    def _root(self, node: Node, value: Json) -> Edit:
        text = self._text
        if node.start == node.end:
            comments_end = len(text.text) if text.text.strip() else 0
            return Edit(comments_end, len(text.text), text.native(yaml_writer.dump_yaml(value)))
        if text.column(node.start):
            return Edit(node.start, text.lines_end(node), yaml_writer.inline(value) + text.newline)
        return Edit(node.start, text.lines_end(node), text.native(yaml_writer.dump_yaml(value)))

    def _lines(self, node: Node, value: Json, slot: Slot, is_inline: bool) -> Edit:
        """Replaces all that follows a colon or a dash, but for the comment at the end of the line."""
        text = self._text
        start = (text.next_token(slot.key.end) if slot.key else slot.start) + 1
        lines = self._block_value(value, text.column(slot.start), is_item=not slot.key, old=node)
        if node.style in ("|", ">"):
            comment = text.rest_of_line(text.header_end(node))
        elif is_inline or node.kind == "scalar":
            comment = text.rest_of_line(node.end)
        else:
            comment = text.rest_of_line(start)
        head, _, body = lines.partition("\n")
        head = head.replace(" ", f" {_anchor(node, value)}", 1)
        comment = comment if comment.lstrip().startswith("#") else ""
        return Edit(start, text.lines_end(node), text.native(f"{head}{comment}\n{body}"))

    def _block_like(self, old: Node, value: str, column: int) -> str | None:
        """A block scalar indented like the old one, so that the lines which stay the same do not move."""
        old_lines = self._text.text[self._text.next_line(self._text.header_end(old)) : old.end].splitlines()
        margin = min((len(line) - len(line.lstrip(" ")) for line in old_lines if line.strip()), default=0)
        indent = margin - column if 0 < margin - column <= _WIDEST_INDICATED_INDENT else yaml_writer.INDENT
        block = yaml_writer.literal(value, column, indent)
        folds_nothing = "\n" not in value.rstrip("\n")
        return block and old.style + block[1:] if folds_nothing else block


class OneLineYamlSpelling(YamlSpelling):
    def _block_value(self, value: Json, column: int, *, is_item: bool, old: Node | None = None) -> str:
        return f" {yaml_writer.inline(value, in_flow=True)}\n"


def keeps_anchor(node: Node, value: Json) -> bool:
    """Whether the value that replaces a node takes over its anchor."""
    return bool(node.anchor) and node.kind == "scalar" and not isinstance(value, dict | list)


def _anchor(node: Node, value: Json) -> str:
    return f"&{node.anchor} " if keeps_anchor(node, value) else ""


def _like(node: Node, value: Json, in_flow: bool) -> str:
    """A value on one line, in the old one's quotes if it can have them."""
    if isinstance(value, str) and node.style == '"':
        return double_quoted(value)
    if isinstance(value, str) and node.style == "'" and yaml_writer.fits_single_quotes(value):
        return single_quoted(value)
    return yaml_writer.inline(value, in_flow=in_flow)
