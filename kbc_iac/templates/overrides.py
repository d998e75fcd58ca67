"""Merges an override into a file's data.

Mappings merge. A list merges if each of its items says which one it means, by a key or by `$item`, or that it is new,
by `$add: true`. Anything else replaces. `$before` and `$after` place an item, `$remove: true` removes a field or an
item, and `{$replace: VALUE}` sets a value without merging.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from kbc_iac.model.diagnostics import Diagnostic, error, warning
from kbc_iac.model.json_values import Json, JsonObject, JsonPath
from kbc_iac.templates.compute_override import OverrideDiffer
from kbc_iac.templates.expandable_lists import FileLayout
from kbc_iac.templates.for_each import with_key
from kbc_iac.templates.item_selectors import has_fields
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

_Items: TypeAlias = dict[int, TrackedValue]  # a list's items in their order, each with a number that it keeps

_MISUSED = error(
    "invalid-value",
    f"`{REMOVE}` or `{REPLACE}` is not used in its form",
    f"write {{{REMOVE}: true}}, {{key: KEY, {REMOVE}: true}} or {{{REPLACE}: VALUE}}, with nothing else",
)
_INTO_PLACEHOLDER = error(
    "invalid-value",
    "an override cannot be merged into a placeholder's value",
    f"set the variable for this environment, or write {{{REPLACE}: VALUE}}",
)
_NOT_BY_KEY = error(
    "invalid-value",
    f"`{ADD}`, `{REMOVE}` or `{ITEM}` has no effect here, since this is no list whose items all say which they are",
    f"a mapping takes new fields as they are; in a list, give each item a `key`, `{ITEM}` or `{ADD}`",
)
_TWO_PLACES = error("invalid-value", f"an item cannot have both `{BEFORE}` and `{AFTER}`", "keep one of them")
_NOT_A_PLAIN_VALUE = error(
    "invalid-value",
    f"with `{ADD}`, `{ITEM}` is a plain value to add, and the item has no fields",
    f"write {{{ITEM}: TEXT, {ADD}: true}}; a new mapping takes only `{ADD}: true` and its own fields",
)
_NOTHING_TO_REMOVE = warning("unused-override", "there is nothing here to remove", "check its spelling")


@dataclass(frozen=True)
class OverrideMerger:
    """Merges overrides into a file's data. A `name` argument is the field being merged, such as `rows`."""

    layout: FileLayout
    report: Callable[[JsonPath, Diagnostic], None] = lambda path, diagnostic: None
    is_in_new_item: bool = False  # inside an item with `$add`, every part is new too

    def apply(self, data: Json, override: Json, name: str = "") -> Json:
        return self.merge(TrackedValue(data), TrackedValue(override), name).to_json()

    def key_of(self, item: TrackedValue, name: str) -> str | None:
        """Returns the key by which an override finds this list item."""
        field = self.key_field(item, name)
        return str(item.fields()[field].value) if field else None

    def merge(self, base: TrackedValue | None, patch: TrackedValue, name: str = "") -> TrackedValue:
        fields, items = patch.fields(), patch.items()
        if REPLACE in fields:
            if len(fields) > 1:
                self.report(patch.source, _MISUSED)
            return fields[REPLACE]
        if not self.is_mergeable(patch, name):
            if has_marker(patch.to_json()):
                self.report(patch.source, _NOT_BY_KEY)
            return patch
        if ADD in fields and fields[ADD].value is True:
            self.report(patch.source, _NOT_BY_KEY)
        if base and is_placeholder(base.value):
            self.report(patch.source, _INTO_PLACEHOLDER)
            return base
        if base is None or type(base.value) is not type(patch.value):
            base = TrackedValue(type(patch.value)(), patch.source)
        base = base._replace(each=patch.each or base.each)
        if items:
            return base.with_children(self._merge_items(base.items(), items, name))
        merged = base.fields()
        for field, value in fields.items():
            if not self._is_removal(value, size=1):
                merged[field] = self.merge(merged.get(field), value, field)
            elif merged.pop(field, None) is None:
                self.report(value.source, _NOTHING_TO_REMOVE)
        return base.with_children(merged)

    def finds(self, selector: Json, item: TrackedValue, name: str) -> bool:
        """Whether a selector names this list item: by some of its fields, by its key, or as the plain value it is."""
        if not isinstance(selector, dict) and self.key_of(item, name) == str(selector):
            return True
        value = (self.with_fields(item, name) if isinstance(selector, dict) else item).to_json()
        # Only their key tells the copies of a `for_each` apart.
        return has_fields(with_key(value, item.each.key) if item.each else value, selector)

    def _merge_items(self, items: list[TrackedValue], patches: list[TrackedValue], name: str) -> list[Json]:
        """Patches find items as they were before this override, so that one patch cannot confuse the next."""
        positions: dict[str | None, list[int]] = {}
        for index, item in enumerate(items):
            positions.setdefault(self.key_of(self.with_fields(item, name), name), []).append(index)
        original = dict(enumerate(items))
        result, unpatched = dict(original), dict(original)  # both gain the new items, under further numbers
        for written in patches:
            fields = written.fields()
            anchors = {marker: fields.pop(marker) for marker in (BEFORE, AFTER) if marker in fields}
            patch = written.with_children(fields)
            if ITEM in fields and ADD not in fields:
                found = self._find(fields[ITEM], original, name)
            else:
                key = self.key_of(patch, name)
                found = positions.get(key, []) if key is not None else []
            matches = [index for index in found if index in result]
            if self._is_removal(written, size=2):
                if not matches and ITEM not in fields:
                    self.report(patch.source, _NOTHING_TO_REMOVE)
                for index in matches:
                    del result[index]
                continue
            if ADD in fields or not (matches or ITEM in fields):
                new = self._new_item(patch, name, is_taken=bool(matches))
                matches = [len(unpatched)]
                result[matches[0]] = unpatched[matches[0]] = new
            else:
                # What finds the item is no change to it: an item that is found by its id must not gain a `key`.
                changes = patch.fields()
                del changes[ITEM if ITEM in fields else str(self.key_field(patch, name))]
                if changes or not anchors:
                    change = patch.with_children(changes)
                    for index in matches:
                        result[index] = self.merge(self.with_fields(result[index], name), change)
            if len(anchors) > 1:
                self.report(patch.source, _TWO_PLACES)
            if matches:
                result = self._placed(result, matches, anchors, unpatched, name)
        return list(result.values())

    def _placed(
        self, items: _Items, moving: list[int], anchors: dict[str, TrackedValue], unpatched: _Items, name: str
    ) -> _Items:
        """Moves some items next to the one that `$before` or `$after` names."""
        for marker, selector in anchors.items():
            others = {index: unpatched[index] for index in items if index not in moving}
            for anchor in self._find(selector, others, name):
                order = list(others)
                at = order.index(anchor) + (marker == AFTER)
                items = {index: items[index] for index in (*order[:at], *moving, *order[at:])}
        return items

    def _find(self, selector: TrackedValue, items: _Items, name: str) -> list[int]:
        """Returns the number of the one item that a selector names. If there is not just one, reports that."""
        wanted, marker = selector.to_json(), selector.source[-1]
        if wanted in ({}, None):
            hint = "give some of the item's fields, as in {destination: orders}"
            self.report(selector.source, error("invalid-value", f"`{marker}` names no item", hint))
            return []
        found = [index for index, item in items.items() if self.finds(wanted, item, name)]
        if len(found) == 1:
            return found
        if found:
            message = f"`{marker}` fits {len(found)} items of `{name}`"
            hint = "give it a field that tells them apart"
            self.report(selector.source, error("ambiguous-override", message, hint))
        else:
            message = f"`{marker}` fits no item of `{name}` here"
            hint = "write its values as the item has them, placeholders too, or take it out of the override"
            self.report(selector.source, error("stray-override", message, hint))
        return []

    def with_fields(self, item: TrackedValue, name: str) -> TrackedValue:
        """Spells out an item that is a bare name: the column `id` becomes `{name: id}`."""
        is_bare = isinstance(item.value, str) and name in self.layout.bare_names
        return item.with_children({self.layout.merge_by[name]: item}) if is_bare else item

    def _new_item(self, patch: TrackedValue, name: str, *, is_taken: bool) -> TrackedValue:
        fields = patch.fields()
        if ADD not in fields:
            # Once a part is removed from the file, its patch must not become an incomplete new part.
            if name in self.layout.merge_by and not self.is_in_new_item:
                message = f'`{name}` has no "{self.key_of(patch, name)}" here for this override to change'
                hint = f"take it out of the override, or write `{ADD}: true` if it is a new one"
                self.report(patch.source, error("stray-override", message, hint))
            return self.merge(None, patch)
        if fields.pop(ADD).value is not True:
            self.report(patch.source, error("invalid-value", f"`{ADD}` can only be true", "remove it"))
        elif is_taken:
            message = f'`{name}` already has "{self.key_of(patch, name)}"'
            hint = f"rename it, or remove `{ADD}` to change that one"
            self.report(patch.source, error("duplicate-key", message, hint))
        if ITEM in fields:
            if len(fields) > 1 or isinstance(fields[ITEM].value, dict):
                self.report(patch.source, _NOT_A_PLAIN_VALUE)
            return fields[ITEM]
        return replace(self, is_in_new_item=True).merge(None, patch.with_children(fields))

    def _is_removal(self, patch: TrackedValue, size: int) -> bool:
        fields = patch.fields()
        if REMOVE in fields and (fields[REMOVE].value is not True or len(fields) != size):
            self.report(patch.source, _MISUSED)
        return REMOVE in fields

    def key_field(self, item: TrackedValue, name: str) -> str | None:
        fields = item.fields()
        for field in ("key", self.layout.merge_by.get(name)):
            if field in fields and _can_be_key(fields[field].value):
                return field
        return None

    def is_mergeable(self, patch: TrackedValue, name: str) -> bool:
        if not (items := patch.items()):
            return isinstance(patch.value, dict)
        return all(self.key_field(item, name) or _is_marked(item) for item in items)

    def lists_in(self, override: Json, path: FieldPath = ()) -> Iterator[tuple[FieldPath, bool]]:
        """Yields the path of each list in an override, and whether it merges. One that does not replaces."""
        if isinstance(override, dict) and REPLACE in override:
            yield from ((at, False) for at, _ in self.lists_in(override[REPLACE], path))
        elif isinstance(override, dict):
            for name in override.keys() - {ITEM, BEFORE, AFTER}:
                yield from self.lists_in(override[name], (*path, name))
        elif isinstance(override, list) and path:
            merges = self.is_mergeable(TrackedValue(override), path[-1])
            yield path, merges
            if merges:
                for item in override:
                    yield from self.lists_in(item, path)

    def between(
        self,
        before: JsonObject,
        after: JsonObject,
        *,
        whole: Collection[FieldPath] = (),
        hidden: Sequence[Json] = (),
    ) -> JsonObject:
        """Compares two versions of a file's data, and returns an override with just the differences.

        The lists in `whole` are written out in full. No selector will fit an item in `hidden`: those that the file has
        when the override is merged, though `before` does not.
        """
        return OverrideDiffer(OverrideMerger(self.layout), whole, hidden).fields(before, after, ())


def _is_marked(item: TrackedValue) -> bool:
    fields = item.fields()
    return ITEM in fields or (ADD in fields and fields[ADD].value is True)


def _can_be_key(value: Json) -> bool:
    return isinstance(value, str) or type(value) is int
