"""Walks a document beside the data that it should hold, and collects the edits between them."""

from kbc_iac.model.json_values import Json, JsonObject, serialized
from kbc_iac.syntax.read.value_positions import Node
from kbc_iac.syntax.write.match_file_style import Slot, Spelling, keeps_anchor
from kbc_iac.syntax.write.pair_list_items import pair_list_items
from kbc_iac.syntax.write.rearrange_entries import Edit, Piece, Text, rearranged_block, rearranged_flow


class Editor:
    """Visits values in the order in which they will be written, so it knows what each alias will mean.

    An alias or a merge stays only if it will still give the wanted value; otherwise that value is written
    out. So a change never reaches the other users of an anchor.
    """

    def __init__(self, text: Text, root: Node, spelling: Spelling) -> None:
        self._text = text
        self._root = root
        self._spelling = spelling
        self._anchors: dict[str | None, Json] = {}

    def edited(self, data: Json) -> str:
        return self._text.spliced(0, len(self._text.text), self._edits(self._root, data, None))

    def _edits(self, node: Node, value: Json, slot: Slot | None) -> list[Edit]:
        edits = self._edits_within(node, value)
        if node.anchor and (edits is not None or keeps_anchor(node, value)):
            self._anchors[node.anchor] = value
        return [self._spelling.replacement(node, value, slot)] if edits is None else edits

    def _edits_within(self, node: Node, value: Json) -> list[Edit] | None:
        """None if the node must be replaced as a whole."""
        if node.target:
            anchor = node.target.anchor
            return [] if anchor in self._anchors and _same(self._anchors[anchor], value) else None
        if not node.values or not value:
            has_merge = any(key.is_merge_key for key in node.keys)
            return [] if not has_merge and _same(node.value, value) else None
        if node.kind == "mapping" and isinstance(value, dict) and not self._outgrows_pair(node, value):
            return self._assembled(node, self._mapping(node, value))
        if node.kind == "list" and isinstance(value, list):
            return self._assembled(node, self._list(node, value))
        return None

    def _outgrows_pair(self, node: Node, value: JsonObject) -> bool:
        """In `[a: 1]`, the mapping has no braces in which to put another key."""
        is_bare = node.style and node.start == node.keys[0].start
        return bool(is_bare) and list(value) != [node.keys[0].text]

    def _assembled(self, node: Node, pieces: list[Piece]) -> list[Edit]:
        if [piece.origin for piece in pieces] == list(range(len(node.values))):
            return [edit for piece in pieces for edit in piece.edits]
        if node.style:
            return [rearranged_flow(self._text, node, pieces)]
        return [rearranged_block(self._text, node, pieces, is_root=node is self._root)]

    def _list(self, node: Node, items: list[Json]) -> list[Piece]:
        slots = self._slots(node)
        return [
            self._new(node, None, item)
            if index is None
            else Piece(index, self._edits(node.values[index], item, slots[index]))
            for index, item in zip(pair_list_items(node.value, items), items, strict=True)
        ]

    def _mapping(self, node: Node, wanted: JsonObject) -> list[Piece]:
        """Keys that stay keep their order. A new one follows the key that it follows in the data."""
        kept: dict[str | None, Piece] = {}
        inherited: JsonObject = {}
        for index, (key, child, slot) in enumerate(
            zip(node.keys, node.values, self._slots(node), strict=True)
        ):
            if not key.is_merge_key and key.text in wanted:
                kept[key.text] = Piece(index, self._edits(child, wanted[key.text], slot))
            elif key.is_merge_key and (merged := self._still_merged(child, wanted)):
                as_written = merged if child.resolved.kind == "list" else merged[0]
                kept[None] = Piece(index, self._edits(child, as_written, slot))
                inherited = {name: value for mapping in reversed(merged) for name, value in mapping.items()}
        # An override that follows no written key goes after the merge, where a reader looks for it.
        previous = kept[None].origin if None in kept else None
        added: dict[int | None, list[Piece]] = {}
        for name, value in wanted.items():
            if name in kept:
                previous = kept[name].origin
            elif name not in inherited or not _same(inherited[name], value):
                added.setdefault(previous, []).append(self._new(node, name, value))
        pieces = added.get(None, [])
        for piece in kept.values():
            pieces += [piece, *added.get(piece.origin, [])]
        return pieces

    def _still_merged(self, node: Node, wanted: JsonObject) -> list[JsonObject] | None:
        """What a merge will bring in, unless that is a key which should go, or its anchor is gone."""
        if node.target and node.target.kind == "list":
            mappings = self._anchors.get(node.target.anchor)
        else:
            mappings = [
                self._anchors.get(each.target.anchor) if each.target else each.value
                for each in node.merged_nodes()
            ]
        if isinstance(mappings, list) and all(
            isinstance(each, dict) and each.keys() <= wanted.keys() for each in mappings
        ):
            return mappings
        return None

    def _new(self, parent: Node, key: str | None, value: Json) -> Piece:
        return Piece(None, [], self._spelling.addition(parent, key, value))

    def _slots(self, node: Node) -> list[Slot]:
        starts = [each.start for each in node.values] if node.style else self._text.entry_starts(node)
        return [
            Slot(node, start, node.keys[index] if node.keys else None) for index, start in enumerate(starts)
        ]


def _same(first: Json, second: Json) -> bool:
    return serialized(first) == serialized(second)
