"""Works out the override that turns one version of a file's data into another."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.compare.equality import identical
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, serialized
from kbc_iac.syntax.write.pair_list_items import pair_list_items
from kbc_iac.templates.item_selectors import choose_selector
from kbc_iac.templates.override_markers import (
    ADD,
    AFTER,
    BEFORE,
    ITEM,
    REMOVE,
    REPLACE,
    FieldPath,
    has_marker,
    is_placeholder,
)
from kbc_iac.templates.source_paths import TrackedValue

if TYPE_CHECKING:
    from kbc_iac.templates.overrides import OverrideMerger

_SHORT_LIST = 3  # a list of plain values that keeps fewer than this reads better whole


@dataclass(frozen=True)
class OverrideDiffer:
    """Works out an override: the inverse of merging one."""

    merger: "OverrideMerger"
    whole: Collection[FieldPath]
    hidden: Sequence[Json]

    def fields(self, before: JsonObject, after: JsonObject, path: FieldPath) -> JsonObject:
        return {name: {REMOVE: True} for name in before if name not in after} | {
            name: self._value(before.get(name), value, (*path, name))
            for name, value in after.items()
            if name not in before or not identical(before[name], value)
        }

    def _value(self, before: Json, after: Json, path: FieldPath) -> Json:
        would_merge = self.merger.is_mergeable(TrackedValue(after), path[-1])
        patch: Json = None
        if isinstance(after, dict) and not is_placeholder(before):
            old = before if isinstance(before, dict) else {}
            if {ADD, REMOVE, REPLACE}.isdisjoint([*old, *after]):
                patch = self.fields(old, after, path)
        elif isinstance(after, list) and after and not is_placeholder(before) and path not in self.whole:
            old_items = before if isinstance(before, list) else []
            patch = self._items(old_items, after, path, would_merge=would_merge)
        if patch is not None:
            return patch
        return {REPLACE: after} if would_merge or has_marker(after) else after

    def _items(self, before: list[Json], after: list[Json], path: FieldPath, *, would_merge: bool) -> Json:
        """Returns the patches that turn one list into another. None if it is better whole, or if no patches can."""
        name = path[-1]
        origins = self._origins(before, after, name)
        is_plain = not any(isinstance(item, dict) for item in (*before, *after))
        kept = sum(origin is not None for origin in origins)
        if not would_merge and kept < (max(_SHORT_LIST, len(after) / 2) if is_plain else 1):
            return None
        patches = self._patches(before, after, origins, path)
        problems: dict[JsonPath, Diagnostic] = {}
        result = replace(self.merger, report=problems.__setitem__).apply(before, patches, name)
        return patches if patches and not problems and identical(result, after) else None

    def _origins(self, before: list[Json], after: list[Json], name: str) -> list[int | None]:
        """Finds the index that each item had before, or None if it is new. With another key, it is another item."""
        old, new = ([self._identity(item, name) for item in side] for side in (before, after))
        counts = Counter(old) | Counter(new)
        by_key = {key: index for index, key in enumerate(old)}
        origins: list[int | None] = []
        for key, similar in zip(new, pair_list_items(before, after), strict=True):
            origin = by_key.get(key) if key is not None and counts[key] == 1 else similar
            origins.append(origin if origin is not None and old[origin] == key else None)
        return origins

    def _identity(self, item: Json, name: str) -> str | None:
        spelt_out = self.merger.with_fields(TrackedValue(item), name)
        return self.merger.key_of(spelt_out, name) if isinstance(spelt_out.value, dict) else serialized(item)

    def _patches(
        self, before: list[Json], after: list[Json], origins: list[int | None], path: FieldPath
    ) -> Json:
        name = path[-1]
        added = [item for item, origin in zip(after, origins, strict=True) if origin is None]
        everything = TrackedValue([*before, *added, *self.hidden]).items()
        keys = Counter(self._identity(item, name) for item in before)

        def selector(item: Json, edited: Json = None) -> Json:
            """Returns what names this item alone. If nothing does it is None, and `_items` drops the patches."""
            if not isinstance(item, dict):
                return item
            if (field := self.merger.key_field(TrackedValue(item), name)) and keys[str(item[field])] <= 1:
                return item[field]
            return choose_selector(
                item,
                edited,
                lambda fields: sum(self.merger.finds(fields, other, name) for other in everything) == 1,
            )

        def finder(item: Json, edited: Json = None) -> JsonObject:
            chosen = selector(item, edited)
            field = self.merger.key_field(self.merger.with_fields(TrackedValue(item), name), name)
            return {field if field and chosen is not None and not isinstance(chosen, dict) else ITEM: chosen}

        def selector_of(index: int) -> Json:
            origin = origins[index]
            return selector(after[index] if origin is None else before[origin], after[index])

        in_order = Alignment(range(len(before)), [-1 if origin is None else origin for origin in origins])
        staying = {index for _, index in in_order.matched_indexes()}
        last_old = max((index for index, origin in enumerate(origins) if origin is not None), default=-1)
        patches = []
        for index, (item, origin) in enumerate(zip(after, origins, strict=True)):
            place = {}
            if index not in staying and index <= last_old:
                place = {AFTER: selector_of(index - 1)} if index else {BEFORE: selector_of(min(staying))}
            if origin is None and not isinstance(item, dict):
                patches.append({ITEM: item, ADD: True, **place})
            elif origin is None:
                field = self.merger.key_field(TrackedValue(item), name)
                key = {field: item[field]} if field else {}
                patches.append({**key, ADD: True, **place, **self.fields({}, item, path)})
            elif (changes := self._changes(before[origin], item, path)) or place:
                patches.append({**finder(before[origin], item), **place, **changes})
        gone = sorted(set(range(len(before))).difference(origins))
        return patches + [{**finder(before[index]), REMOVE: True} for index in gone]

    def _changes(self, before: Json, after: Json, path: FieldPath) -> JsonObject:
        if identical(before, after):
            return {}
        spelt_out = self.merger.with_fields(TrackedValue(before), path[-1]).to_json()
        return (isinstance(after, dict) and self.fields(spelt_out, after, path)) or {REPLACE: after}
