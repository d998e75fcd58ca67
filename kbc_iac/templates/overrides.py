"""Merges an override into a file's data.

Mappings merge. A list whose items all have a key merges by key. Anything else replaces. `$add: true` adds an
item at the end, `$remove: true` removes a field or an item, and `{$replace: VALUE}` sets a value without merging.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from kbc_iac.model.diagnostics import Diagnostic, error, warning
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, leaves, serialized
from kbc_iac.templates.expandable_lists import FileLayout
from kbc_iac.templates.source_paths import TrackedValue

ADD, REMOVE, REPLACE = "$add", "$remove", "$replace"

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
    f"`{ADD}` or `{REMOVE}` has no effect here, since this is no list whose items all have a `key`",
    "a mapping takes new fields as they are; any other list is replaced, so write it out in full",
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
        field = self._key_field(item, name)
        return str(item.fields()[field].value) if field else None

    def merge(self, base: TrackedValue | None, patch: TrackedValue, name: str = "") -> TrackedValue:
        fields, items = patch.fields(), patch.items()
        if REPLACE in fields:
            if len(fields) > 1:
                self.report(patch.source, _MISUSED)
            return fields[REPLACE]
        if not self._is_mergeable(patch, name):
            if _has_marker(patch.to_json()):
                self.report(patch.source, _NOT_BY_KEY)
            return patch
        if ADD in fields and fields[ADD].value is True:
            self.report(patch.source, _NOT_BY_KEY)
        if base and _is_placeholder(base.value):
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

    def _merge_items(self, items: list[TrackedValue], patches: list[TrackedValue], name: str) -> list[Json]:
        positions: dict[str | None, list[int]] = {}
        for index, item in enumerate(items):
            positions.setdefault(self.key_of(self._with_fields(item, name), name), []).append(index)
        result, added = dict(enumerate(items)), []
        for patch in patches:
            key, fields = self.key_of(patch, name), patch.fields()
            matches = [index for index in positions.get(key, ()) if index in result]
            if self._is_removal(patch, size=2):
                if not matches:
                    self.report(patch.source, _NOTHING_TO_REMOVE)
                for index in matches:
                    del result[index]
            elif ADD in fields:
                added.append(self._new_item(patch, name, is_taken=bool(matches)))
            elif matches:
                # The patch's key only finds the item: an item that is found by its id must not gain a `key`.
                del fields[str(self._key_field(patch, name))]
                for index in matches:
                    result[index] = self.merge(
                        self._with_fields(result[index], name), patch.with_children(fields)
                    )
            else:
                # Once a part is removed from the file, its patch must not become an incomplete new part.
                if name in self.layout.merge_by and not self.is_in_new_item:
                    message = f'`{name}` has no "{key}" here for this override to change'
                    hint = f"take it out of the override, or write `{ADD}: true` if it is a new one"
                    self.report(patch.source, error("stray-override", message, hint))
                added.append(self.merge(None, patch))
        return [*result.values(), *added]

    def _with_fields(self, item: TrackedValue, name: str) -> TrackedValue:
        """Spells out an item that is a bare name: the column `id` becomes `{name: id}`."""
        is_bare = isinstance(item.value, str) and name in self.layout.bare_names
        return item.with_children({self.layout.merge_by[name]: item}) if is_bare else item

    def _new_item(self, patch: TrackedValue, name: str, *, is_taken: bool) -> TrackedValue:
        fields = patch.fields()
        if fields.pop(ADD).value is not True:
            self.report(patch.source, error("invalid-value", f"`{ADD}` can only be true", "remove it"))
        elif is_taken:
            message = f'`{name}` already has "{self.key_of(patch, name)}"'
            hint = f"rename it, or remove `{ADD}` to change that one"
            self.report(patch.source, error("duplicate-key", message, hint))
        return replace(self, is_in_new_item=True).merge(None, patch.with_children(fields))

    def _is_removal(self, patch: TrackedValue, size: int) -> bool:
        fields = patch.fields()
        if REMOVE in fields and (fields[REMOVE].value is not True or len(fields) != size):
            self.report(patch.source, _MISUSED)
        return REMOVE in fields

    def _key_field(self, item: TrackedValue, name: str) -> str | None:
        usable = {field for field, child in item.fields().items() if type(child.value) in (str, int)}
        return next((field for field in ("key", self.layout.merge_by.get(name)) if field in usable), None)

    def _is_mergeable(self, patch: TrackedValue, name: str) -> bool:
        items = patch.items()
        return all(self._key_field(item, name) for item in items) if items else isinstance(patch.value, dict)

    def between(self, before: JsonObject, after: JsonObject) -> JsonObject:
        """Compares two versions of a file's data, and returns an override with just the differences."""
        return {name: {REMOVE: True} for name in before if name not in after} | {
            name: self._value_between(before.get(name), value, name)
            for name, value in after.items()
            if name not in before or serialized(before[name]) != serialized(value)
        }

    def _value_between(self, before: Json, after: Json, name: str) -> Json:
        if not self._is_mergeable(TrackedValue(after), name):
            return {REPLACE: after} if _has_marker(after) else after
        if _is_placeholder(before):
            return {REPLACE: after}
        before, is_list = before if type(before) is type(after) else type(after)(), isinstance(after, list)
        patch = self._items_between(before, after, name) if is_list else self._fields_between(before, after)
        return {REPLACE: after} if patch is None else patch

    def _fields_between(self, before: JsonObject, after: JsonObject) -> JsonObject | None:
        """Returns the override between two mappings, or None if either has a reserved key such as `$add`."""
        return self.between(before, after) if {ADD, REMOVE, REPLACE}.isdisjoint([*before, *after]) else None

    def _items_between(self, before: list[Json], after: list[Json], name: str) -> list[Json] | None:
        """Returns the override that turns one list into another by key, or None if none can, as after a reorder."""
        earlier = {self.key_of(item, name): item.value for item in TrackedValue(before).items()}
        patches = []
        for item in TrackedValue(after).items():
            field, old = str(self._key_field(item, name)), earlier.pop(self.key_of(item, name), None)
            changed = self._fields_between(old or {}, item.value) or {}
            if old is None or changed:
                patches.append({field: item.value[field], **({ADD: True} if old is None else {}), **changed})
        patches += [{"key": key, REMOVE: True} for key in earlier]
        problems: dict[JsonPath, Diagnostic] = {}
        result = OverrideMerger(self.layout, problems.__setitem__).apply(before, patches, name)
        return patches if not problems and serialized(result) == serialized(after) else None


def _has_marker(value: Json) -> bool:
    return any(leaf is True and path[-1:] in ((ADD,), (REMOVE,)) for path, leaf in leaves(value))


def _is_placeholder(value: Json) -> bool:
    return isinstance(value, str) and value.startswith(("${var.", "${each.")) and value.endswith("}")
