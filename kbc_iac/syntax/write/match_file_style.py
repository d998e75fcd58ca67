"""Writes a new value into an existing YAML or JSON file, in the style that the file uses: quotes, indent, blocks."""

import json
import re
from abc import ABC, abstractmethod
from typing import NamedTuple

from kbc_iac.model.json_values import Json
from kbc_iac.syntax.read.value_positions import Node
from kbc_iac.syntax.scalars import double_quoted, escaped, single_quoted
from kbc_iac.syntax.write import dump_yaml
from kbc_iac.syntax.write.rearrange_entries import Edit, FileText

_WIDEST_INDICATED_INDENT = 9


class Slot(NamedTuple):
    """The place of a value in a file: its parent list or mapping, and the offset of its key or list item."""

    parent: Node
    start: int
    key: Node | None


class ValueWriter(ABC):
    def __init__(self, text: FileText) -> None:
        self._text = text

    @abstractmethod
    def replacement(self, node: Node, value: Json, slot: Slot | None) -> Edit:
        """Builds the text edit that replaces an existing value with a new one. The document's root has no slot."""

    @abstractmethod
    def addition(self, parent: Node, key: str | None, value: Json) -> str:
        """Formats a new entry to add to a non-empty list or mapping. A list item has no key."""

    def laid_out_again(self, node: Node, value: Json, slot: Slot) -> Edit | None:
        """Builds the edit that rewrites a changed `[...]` or `{...}` whole, or returns None to edit inside it."""
        return None


class JsonWriter(ValueWriter):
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


class YamlWriter(ValueWriter):
    def replacement(self, node: Node, value: Json, slot: Slot | None) -> Edit:
        if not slot:
            return self._replace_root(node, value)
        in_flow = bool(slot.parent.style)
        is_plain_scalar = bool(node.text and not node.style)
        is_inline = node.kind == "alias" or node.style in ("[", "{", '"', "'") or is_plain_scalar
        if not in_flow and not (is_inline and self._stays_inline(node, value)):
            return self._replace_lines(node, value, slot, is_inline)
        text = _anchor(node, value) + _inline_like(node, value, in_flow)
        if slot.key and not is_inline:
            return Edit(slot.key.end, node.end, f": {text}")
        return Edit(node.start, node.end, text)

    def addition(self, parent: Node, key: str | None, value: Json) -> str:
        if parent.style:
            return dump_yaml.inline(value, in_flow=True) if key is None else dump_yaml.flow_entry(key, value)
        column = self._text.column(self._text.first_entry(parent))
        head = " " * column + "-" if key is None else dump_yaml.key_at(key, column)
        return self._text.with_file_newlines(head + self._block_value(value, column, parent))

    def laid_out_again(self, node: Node, value: Json, slot: Slot) -> Edit | None:
        """Lets a small item or list wrap or unfold as it grows, unless a person gave it a layout of their own."""
        if slot.parent.style or node.style not in ("[", "{"):
            return None
        usual = self._block_value(node.value, self._text.column(slot.start), slot.parent).strip()
        is_usual = self._text.text[node.start : node.end] == self._text.with_file_newlines(usual)
        return self._replace_lines(node, value, slot, is_inline=True) if is_usual else None

    def _block_value(self, value: Json, column: int, parent: Node, old: Node | None = None) -> str:
        if old and isinstance(value, str) and (block := self._block_like(old, value, column)):
            return f" {block}"
        if parent.kind == "mapping":
            return dump_yaml.after_colon(value, column)
        return dump_yaml.after_dash(value, column, braces=any(item.style == "{" for item in parent.values))

    def _stays_inline(self, node: Node, value: Json) -> bool:
        if isinstance(value, dict | list):
            return not value or bool(node.values)
        return not isinstance(value, str) or "\n" not in value or node.style == '"'

    def _replace_root(self, node: Node, value: Json) -> Edit:
        text = self._text
        if node.start == node.end:
            comments_end = len(text.text) if text.text.strip() else 0
            return Edit(comments_end, len(text.text), text.with_file_newlines(dump_yaml.dump_yaml(value)))
        if text.column(node.start):
            return Edit(node.start, text.lines_end(node), dump_yaml.inline(value) + text.newline)
        return Edit(node.start, text.lines_end(node), text.with_file_newlines(dump_yaml.dump_yaml(value)))

    def _replace_lines(self, node: Node, value: Json, slot: Slot, is_inline: bool) -> Edit:
        """Builds the edit that replaces a whole value after its `key:` or `-`, keeping any end-of-line comment."""
        text = self._text
        start = (text.next_token(slot.key.end) if slot.key else slot.start) + 1
        lines = self._block_value(value, text.column(slot.start), slot.parent, old=node)
        if node.style in ("|", ">"):
            comment = text.rest_of_line(text.header_end(node))
        elif is_inline or node.kind == "scalar":
            comment = text.rest_of_line(node.end)
        else:
            comment = text.rest_of_line(start)
        head, _, body = lines.partition("\n")
        head = head.replace(" ", f" {_anchor(node, value)}", 1)
        comment = comment if comment.lstrip().startswith("#") else ""
        return Edit(start, text.lines_end(node), text.with_file_newlines(f"{head}{comment}\n{body}"))

    def _block_like(self, old: Node, value: str, column: int) -> str | None:
        """Formats text as a YAML block with the same indent as the block it replaces, to keep the diff small."""
        if old.style not in ("|", ">"):
            return None
        old_lines = self._text.text[self._text.next_line(self._text.header_end(old)) : old.end].splitlines()
        margin = min((len(line) - len(line.lstrip(" ")) for line in old_lines if line.strip()), default=0)
        indent = margin - column if 0 < margin - column <= _WIDEST_INDICATED_INDENT else dump_yaml.INDENT
        block = dump_yaml.literal_block(value, column, indent)
        folds_nothing = "\n" not in value.rstrip("\n")
        return block and old.style + block[1:] if folds_nothing else block


class OneLineYamlWriter(YamlWriter):
    def _block_value(self, value: Json, column: int, parent: Node, old: Node | None = None) -> str:
        return f" {dump_yaml.inline(value, in_flow=True)}\n"


def keeps_anchor(node: Node, value: Json) -> bool:
    """Says whether a YAML `&anchor` stays when its value is replaced: only if the old and new values are scalars."""
    return bool(node.anchor) and node.kind == "scalar" and not isinstance(value, dict | list)


def _anchor(node: Node, value: Json) -> str:
    return f"&{node.anchor} " if keeps_anchor(node, value) else ""


def _inline_like(node: Node, value: Json, in_flow: bool) -> str:
    """Formats a value as one line of YAML, keeping the old value's style of quotes where possible."""
    if isinstance(value, str) and node.style == '"':
        return double_quoted(value)
    if isinstance(value, str) and node.style == "'" and dump_yaml.fits_single_quotes(value):
        return single_quoted(value)
    return dump_yaml.inline(value, in_flow=in_flow)
