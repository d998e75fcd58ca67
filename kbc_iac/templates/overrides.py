"""An override is merged into a file's data, in the file's own form.

Mappings merge. A list whose items all have a key merges by key. Anything else replaces. `$add: true` adds an
item at the end, `$remove: true` removes a field or an item, and `{$replace: VALUE}` sets a value without merging.
"""

from collections.abc import Callable
from typing import TypeAlias

from kbc_iac.model.diagnostics import Diagnostic, error, warning
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, leaves, serialized
from kbc_iac.templates.source_paths import TrackedValue

ADD, REMOVE, REPLACE = "$add", "$remove", "$replace"

# What an item with no `key` goes by, in the lists of these names.
_OTHERWISE = dict.fromkeys(("rows", "schedules", "phases", "tasks", "sets"), "id") | dict.fromkeys(
    ("blocks", "codes"), "name"
)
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
_STRAY = "stray-override"
_NOTHING_TO_REMOVE = warning("unused-override", "there is nothing here to remove", "check its spelling")

Complain: TypeAlias = Callable[[JsonPath, Diagnostic], None]


def overridden(data: JsonObject, override: JsonObject) -> JsonObject:
    result: JsonObject = merged(TrackedValue(data, ()), TrackedValue(override, ()), lambda *_: None).to_json()
    return result


def override_between(before: JsonObject, after: JsonObject) -> JsonObject:
    """The override that turns one file's data into the other's, naming only what differs."""
    removed = {name: {REMOVE: True} for name in before if name not in after}
    return removed | {
        name: _between(before.get(name), value, name)
        for name, value in after.items()
        if name not in before or serialized(before[name]) != serialized(value)
    }


def key_of(item: TrackedValue, group: str) -> str | None:
    """What an item of the list called `group` goes by."""
    name = _key_field(item, group)
    return str(item.fields()[name].value) if name else None


def merged(
    base: TrackedValue | None, patch: TrackedValue, complain: Complain, name: str = ""
) -> TrackedValue:
    """`name` is that of the field that holds the two."""
    fields, items = patch.fields(), patch.items()
    if REPLACE in fields:
        if len(fields) > 1:
            complain(patch.source, _MISUSED)
        return fields[REPLACE]
    if not isinstance(patch.value, dict) and not _merges_by_key(items, name):
        if _holds_marker(patch.to_json()):
            complain(patch.source, _NOT_BY_KEY)
        return patch
    if ADD in fields and fields[ADD].value is True:
        complain(patch.source, _NOT_BY_KEY)
    if base and _is_placeholder(base.value):
        complain(patch.source, _INTO_PLACEHOLDER)
        return base
    if base is None or type(base.value) is not type(patch.value):
        base = TrackedValue(type(patch.value)(), patch.source)
    base = base._replace(each=patch.each or base.each)
    if items:
        return base.with_children(_merged_items(base.items(), items, complain, name))
    return base.with_children(_merged_fields(base.fields(), fields, complain))


def _merged_fields(
    fields: dict[str, TrackedValue], patches: dict[str, TrackedValue], complain: Complain
) -> dict[str, TrackedValue]:
    for name, patch in patches.items():
        if not _is_removal(patch, 1, complain):
            fields[name] = merged(fields.get(name), patch, complain, name)
        elif fields.pop(name, None) is None:
            complain(patch.source, _NOTHING_TO_REMOVE)
    return fields


def _merged_items(
    items: list[TrackedValue], patches: list[TrackedValue], complain: Complain, group: str
) -> list[TrackedValue]:
    positions: dict[str | None, list[int]] = {}
    for index, item in enumerate(items):
        positions.setdefault(key_of(item, group), []).append(index)
    result = dict(enumerate(items))
    added = []
    for patch in patches:
        matches = [index for index in positions.get(key_of(patch, group), ()) if index in result]
        if _is_removal(patch, 2, complain):
            if not matches:
                complain(patch.source, _NOTHING_TO_REMOVE)
            for index in matches:
                del result[index]
        elif ADD in patch.fields():
            added.append(_added_item(patch, complain, group, is_taken=bool(matches)))
        elif matches:
            result |= {index: _merged_item(result[index], patch, complain, group) for index in matches}
        else:
            # Once its part has left the file, a patch must not live on as half a part.
            if group in _OTHERWISE:
                message = f'`{group}` has no "{key_of(patch, group)}" here for this override to change'
                hint = f"take it out of the override, or write `{ADD}: true` if it is a new one"
                complain(patch.source, error(_STRAY, message, hint))
            added.append(merged(None, patch, complain))
    return [*result.values(), *added]


def _added_item(patch: TrackedValue, complain: Complain, group: str, *, is_taken: bool) -> TrackedValue:
    fields = patch.fields()
    if fields.pop(ADD).value is not True:
        complain(patch.source, error("invalid-value", f"`{ADD}` can only be true", "remove it"))
    elif is_taken:
        message = f'`{group}` already has "{key_of(patch, group)}"'
        complain(
            patch.source, error("duplicate-key", message, f"rename it, or remove `{ADD}` to change that one")
        )

    def unless_stray(path: JsonPath, found: Diagnostic) -> None:
        if found.code != _STRAY:  # the parts of a new item are new too
            complain(path, found)

    return merged(None, patch.with_children(fields), unless_stray)


def _merged_item(item: TrackedValue, patch: TrackedValue, complain: Complain, group: str) -> TrackedValue:
    """What the patch calls the item only finds it: an item that goes by its id must not gain a key."""
    fields = patch.fields()
    del fields[str(_key_field(patch, group))]
    return merged(item, patch.with_children(fields), complain)


def _is_removal(patch: TrackedValue, size: int, complain: Complain) -> bool:
    fields = patch.fields()
    if REMOVE in fields and (fields[REMOVE].value is not True or len(fields) != size):
        complain(patch.source, _MISUSED)
    return REMOVE in fields


def _key_field(item: TrackedValue, group: str) -> str | None:
    fields = item.fields()
    names = (name for name in ("key", _OTHERWISE.get(group)) if name in fields)
    return next((name for name in names if name and type(fields[name].value) in (str, int)), None)


def _merges_by_key(items: list[TrackedValue], group: str) -> bool:
    return bool(items) and all(_key_field(item, group) for item in items)


def _holds_marker(value: Json) -> bool:
    return any(leaf is True and path[-1:] in ((ADD,), (REMOVE,)) for path, leaf in leaves(value))


def _is_placeholder(value: Json) -> bool:
    return isinstance(value, str) and value.startswith(("${var.", "${each.")) and value.endswith("}")


def _between(before: Json, after: Json, name: str) -> Json:
    items = TrackedValue(after, ()).items()
    if not isinstance(after, dict) and not _merges_by_key(items, name):
        return {REPLACE: after} if _holds_marker(after) else after
    if not _is_placeholder(before):
        before = before if type(before) is type(after) else type(after)()
        patch = _items_between(before, after, name) if items else _fields_between(before, after)
        if patch is not None:
            return patch
    return {REPLACE: after}


def _fields_between(before: JsonObject, after: JsonObject) -> JsonObject | None:
    """None where the data has fields that would be taken for ours."""
    return override_between(before, after) if {ADD, REMOVE, REPLACE}.isdisjoint([*before, *after]) else None


def _items_between(before: list[Json], after: list[Json], group: str) -> list[Json] | None:
    """None where merging by key cannot give `after`, as when its order is another."""
    earlier = {key_of(item, group): item.value for item in TrackedValue(before, ()).items()}
    patches = []
    for item in TrackedValue(after, ()).items():
        name, old = str(_key_field(item, group)), earlier.pop(key_of(item, group), None)
        if old is None:
            patches.append({name: item.value[name], ADD: True, **(_fields_between({}, item.value) or {})})
        elif changed := _fields_between(old, item.value):
            patches.append({name: item.value[name], **changed})
    patches += [{"key": key, REMOVE: True} for key in earlier]
    complaints: list[Diagnostic] = []
    result = merged(
        TrackedValue(before, ()), TrackedValue(patches, ()), lambda _, found: complaints.append(found), group
    )
    return patches if not complaints and serialized(result.to_json()) == serialized(after) else None
