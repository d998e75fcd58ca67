"""Works out the override that gives a copy or a module's resource the values that pull has edited inline.

An override must name an item as the module has written it, such as the block `Build ${module.key}`. But the values that
it sets are filled in as part of the project's file, where `${module.key}` means nothing. So each text keeps both forms.
"""

import json
from typing import Self

from kbc_iac.compare.equality import identical
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig
from kbc_iac.syntax.write.pair_list_items import pair_list_items
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.find_placeholders import EACH_KEY
from kbc_iac.templates.override_markers import ADD, AFTER, BEFORE, ITEM, REPLACE
from kbc_iac.templates.overrides import OverrideMerger
from kbc_iac.templates.source_paths import TrackedValue


class _Written(str):
    """A text as the module or the `for_each` has it, which also knows how the project would write it."""

    __slots__ = ("inlined",)
    inlined: Json

    @classmethod
    def of(cls, text: str, inlined: Json) -> Self:
        written = cls(text)
        written.inlined = inlined
        return written


def as_written(
    report: FileReport, path: JsonPath, inlined: Json, edited: Json, key: str | None = None
) -> Json:
    """Returns the edited value, with each piece that the edit has left alone as it was written."""
    written = dig(report.unfilled_data, *path)
    # An override tells the copies of an input table apart by their ${each.key}.
    if path and (each := report.source_map.items.get(path)) and dig(written, "key") is None:
        key = each.key
    if isinstance(written, dict) and isinstance(edited, dict):
        names = dict(zip(inlined, written, strict=True))
        fields: JsonObject = {}
        for name, value in edited.items():
            if name in names:
                field = _Written.of(names[name], name)
                fields[field] = as_written(report, (*path, names[name]), inlined[name], value, key)
            else:
                fields[name] = value
        return fields
    if isinstance(written, list) and isinstance(edited, list):
        origins = zip(pair_list_items(inlined, edited), edited, strict=True)
        return [
            item if at is None else as_written(report, (*path, at), inlined[at], item, key)
            for at, item in origins
        ]
    if isinstance(written, str) and identical(inlined, edited):
        return _Written.of(written.replace(EACH_KEY, key) if key else written, inlined)
    return edited


def override_between(merger: OverrideMerger, before: JsonObject, after: JsonObject) -> JsonObject:
    """Returns the override that turns one result of `as_written` into another."""
    override: JsonObject = _settled(merger, merger.between(before, after), before)
    return override


def _settled(merger: OverrideMerger, patch: Json, base: Json, name: str = "") -> Json:
    """Gives each text in an override one form: as written if it finds a field or item, and inlined otherwise."""
    if isinstance(patch, dict) and REPLACE not in patch:
        fields = {}
        for field, value in patch.items():
            old = dig(base, field)
            fields[_inlined(field) if old is None else str(field)] = _settled(merger, value, old, field)
        return fields
    if isinstance(patch, list) and merger.is_mergeable(TrackedValue(patch), name):
        return [_settled_item(merger, item, TrackedValue(base).items(), name) for item in patch]
    return _inlined(patch)


def _settled_item(
    merger: OverrideMerger, patch: JsonObject, items: list[TrackedValue], name: str
) -> JsonObject:
    finder = None if ADD in patch else ITEM if ITEM in patch else merger.key_field(TrackedValue(patch), name)
    base = next((item.value for item in items if finder and merger.finds(patch[finder], item, name)), None)
    selectors = {field: _plain(patch[field]) for field in (finder, BEFORE, AFTER) if field in patch}
    changes = _settled(merger, {field: patch[field] for field in patch if field not in selectors}, base)
    return {**{field: selectors[field] for field in selectors if field == finder}, **changes, **selectors}


def _inlined(value: Json) -> Json:
    if isinstance(value, dict):
        return {_inlined(key): _inlined(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_inlined, value))
    return value.inlined if isinstance(value, _Written) else value


def _plain(value: Json) -> Json:
    return json.loads(json.dumps(value))
