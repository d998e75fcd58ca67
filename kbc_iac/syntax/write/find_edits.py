"""Compares a parsed YAML or JSON file with the data that it should contain, and works out the text edits."""

from itertools import zip_longest

from kbc_iac.compare.equality import identical
from kbc_iac.model.json_values import Json, JsonObject
from kbc_iac.syntax.read.value_positions import Node
from kbc_iac.syntax.write.match_file_style import Slot, ValueWriter, keeps_anchor
from kbc_iac.syntax.write.pair_list_items import pair_list_items
from kbc_iac.syntax.write.rearrange_entries import Edit, FileText, NewEntry, rearranged_block, rearranged_flow


class Editor:
    """Edits a YAML or JSON file's text to match new data.

    An alias (`*name`) or merge (`<<`) is kept only if it still gives the wanted value, so changing an anchor never
    changes its other users. Values are visited in their final order, so an anchor is known before its aliases.
    """

    def __init__(self, text: FileText, root: Node, writer: ValueWriter) -> None:
        self._text = text
        self._root = root
        self._writer = writer
        self._anchors: dict[str | None, Json] = {}

    def edited(self, data: Json) -> str:
        return self._text.with_edits(0, len(self._text.text), self._edits(self._root, data, None))

    def _edits(self, node: Node, value: Json, slot: Slot | None) -> list[Edit]:
        edits = self._edits_within(node, value)
        if node.anchor and (edits is not None or keeps_anchor(node, value)):
            self._anchors[node.anchor] = value
        if edits and slot and (whole := self._writer.laid_out_again(node, value, slot)):
            return [whole]
        return [self._writer.replacement(node, value, slot)] if edits is None else edits

    def _edits_within(self, node: Node, value: Json) -> list[Edit] | None:
        """Returns the text edits that change a YAML node to the given value, or None if it must be replaced whole."""
        if node.target:
            anchor = node.target.anchor
            return [] if anchor in self._anchors and identical(self._anchors[anchor], value) else None
        if not node.values or not value:
            has_merge = any(key.is_merge_key for key in node.keys)
            return [] if not has_merge and identical(node.value, value) else None
        if node.kind == "mapping" and isinstance(value, dict) and not self._needs_braces(node, value):
            return self._edits_for_entries(node, self._mapping_entries(node, value))
        if node.kind == "list" and isinstance(value, list):
            return self._edits_for_entries(node, self._list_entries(node, value))
        return None

    def _needs_braces(self, node: Node, value: JsonObject) -> bool:
        """Says whether a one-key mapping without braces, as in `[a: 1]`, needs them because its keys are changing."""
        is_bare = node.style and node.start == node.keys[0].start
        return bool(is_bare) and list(value) != [node.keys[0].text]

    def _edits_for_entries(self, node: Node, entries: list[NewEntry]) -> list[Edit]:
        if [entry.old_index for entry in entries] == list(range(len(node.values))):
            return [edit for entry in entries for edit in entry.edits]
        if node.style:
            return [rearranged_flow(self._text, node, entries)]
        return [rearranged_block(self._text, node, entries, is_root=node is self._root)]

    def _list_entries(self, node: Node, items: list[Json]) -> list[NewEntry]:
        slots = self._slots(node)
        return [
            self._new_entry(node, None, item)
            if index is None
            else NewEntry(index, self._edits(node.values[index], item, slots[index]))
            for index, item in zip(pair_list_items(node.value, items), items, strict=True)
        ]

    def _mapping_entries(self, node: Node, wanted: JsonObject) -> list[NewEntry]:
        """Lists the entries that a mapping will have after the edit. Existing keys keep their order in the file."""
        kept: dict[str | None, NewEntry] = {}
        inherited: JsonObject = {}
        slots = self._slots(node)
        for index, (key, child, slot) in enumerate(zip(node.keys, node.values, slots, strict=True)):
            if not key.is_merge_key and key.text in wanted:
                kept[key.text] = NewEntry(index, self._edits(child, wanted[key.text], slot))
            elif key.is_merge_key and (merged := self._still_merged(child, wanted)):
                as_written = merged if child.resolved.kind == "list" else merged[0]
                kept[None] = NewEntry(index, self._edits(child, as_written, slot))
                inherited = {name: value for mapping in reversed(merged) for name, value in mapping.items()}
        # A new key follows the kept key before it in `wanted`, or else the `<<`, where a reader expects an override.
        previous = kept[None].old_index if None in kept else None
        added: dict[int | None, list[NewEntry]] = {}
        for name, value in wanted.items():
            if name in kept:
                previous = kept[name].old_index
            elif name not in inherited or not identical(inherited[name], value):
                added.setdefault(previous, []).append(self._new_entry(node, name, value))
        entries = added.get(None, [])
        for entry in kept.values():
            entries += [entry, *added.get(entry.old_index, [])]
        return entries

    def _still_merged(self, node: Node, wanted: JsonObject) -> list[JsonObject] | None:
        """Returns the mappings that a YAML `<<` merge will bring in after the edit, or None if it must be removed."""
        if node.target and node.target.kind == "list":
            mappings = self._anchors.get(node.target.anchor)
        else:
            mappings = [
                self._anchors.get(child.target.anchor) if child.target else child.value
                for child in node.merged_nodes()
            ]
        if not isinstance(mappings, list) or not all(isinstance(child, dict) for child in mappings):
            return None  # an anchor is gone, or is no longer a mapping
        return mappings if all(child.keys() <= wanted.keys() for child in mappings) else None

    def _new_entry(self, parent: Node, key: str | None, value: Json) -> NewEntry:
        return NewEntry(None, [], self._writer.addition(parent, key, value))

    def _slots(self, node: Node) -> list[Slot]:
        starts = [child.start for child in node.values] if node.style else self._text.entry_starts(node)
        return [Slot(node, start, key) for start, key in zip_longest(starts, node.keys)]  # a list has no keys
