"""Writes the overrides that make the files expand to the wanted data, each in the most general place that fits."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from kbc_iac.engine.move.edited_project import EditedProject
from kbc_iac.engine.move.expanded_files import UnfilledFile
from kbc_iac.engine.move.keep_values import WantedData
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, serialized, with_entry
from kbc_iac.syntax.read.document import Document
from kbc_iac.syntax.write.rewrite import rewrite
from kbc_iac.templates.override_markers import REPLACE
from kbc_iac.templates.overrides import OverrideMerger
from kbc_iac.templates.source_paths import TrackedValue


class _Slot(NamedTuple):
    """A place for an override."""

    document: Document
    path: JsonPath


# Yields paths in a file's expanded data, each with the place from which it can be overridden.
_Placing = Callable[[UnfilledFile], Iterator[tuple[JsonPath, _Slot]]]


def write_overrides(project: EditedProject, wanted: WantedData) -> bool:
    """Returns whether any override was needed. What one place cannot settle is left for the next."""
    depths = sorted({len(path) for file in project.files for path in file.copies if path}, reverse=True)
    placings: list[_Placing] = [partial(_beside_for_each, depth=depth) for depth in depths]
    placings += (partial(_for_file, here_only=here_only) for here_only in (False, True))
    has_written = False
    for placing in placings:
        if texts := _write(project.files, wanted, placing):
            project.edit(texts)
            has_written = True
    return has_written


def _beside_for_each(file: UnfilledFile, depth: int) -> Iterator[tuple[JsonPath, _Slot]]:
    if file.made_by:  # what one instance needs goes into its own file
        return
    for path in file.copies:
        if len(path) == depth and (each := file.report.each(path)):
            document, source = file.report.written_at(path)
            yield path, _Slot(document, (*source, "copies", each.key))


def _for_file(file: UnfilledFile, *, here_only: bool) -> Iterator[tuple[JsonPath, _Slot]]:
    *_, owner = file.and_instances()
    path: JsonPath = ("overrides", file.scope.environment) if here_only else ()
    path += ("copies", owner.copy_key) if owner.copy_key else ()
    path += () if owner is file else ("resources", owner.in_own_module(file.address))
    if path:
        yield (), _Slot(owner.report.document, path)


def _write(files: list[UnfilledFile], wanted: WantedData, placing: _Placing) -> dict[str, str]:
    needs: dict[_Slot, list[JsonObject]] = {}
    mergers: dict[_Slot, OverrideMerger] = {}
    for file in files:
        whole = wanted.get((file.scope.environment, file.address), file.data)
        for path, slot in placing(file):
            merger = mergers.setdefault(slot, OverrideMerger(file.report.layout))
            now, then = dig(file.data, *path), dig(whole, *path)
            needs.setdefault(slot, []).append({} if then in (now, None) else merger.between(now, then))
    edited: dict[Document, Json] = {}
    for slot, overrides in needs.items():
        if shared := _identity_first(_shared_by_most(overrides)):
            document, path = slot
            data = edited.get(document, document.data)
            edited[document] = with_entry(data, path, _combined(dig(data, *path), shared, mergers[slot], ""))
    return {document.file: rewrite(document, data) for document, data in edited.items()}


def _shared_by_most(overrides: list[JsonObject]) -> JsonObject:
    """Returns the fields on which most of the overrides agree."""
    if not all(overrides):  # the place also serves a copy that must stay as it is
        return {}
    votes = Counter((name, serialized(value)) for override in overrides for name, value in override.items())
    return {
        name: value
        for override in overrides
        for name, value in override.items()
        if 2 * votes[name, serialized(value)] > len(overrides)
    }


def _identity_first(override: Json) -> Json:
    """Puts `key`, `id` and `name` before the other fields, where a reader looks for them."""
    if isinstance(override, list):
        return list(map(_identity_first, override))
    if not isinstance(override, dict):
        return override
    names = [*(name for name in ("key", "id", "name") if name in override), *override]
    return {name: _identity_first(override[name]) for name in dict.fromkeys(names)}


def _combined(first: Json, second: Json, merger: OverrideMerger, name: str) -> Json:
    """Returns one override that does what two do in turn."""
    if (
        first is None
        or not merger.is_mergeable(TrackedValue(second), name)
        or dig(second, REPLACE) is not None
    ):
        return second
    if isinstance(first, dict) and REPLACE in first:
        return {REPLACE: merger.apply(first[REPLACE], second, name)}
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {field: _combined(first.get(field), second[field], merger, field) for field in second}
    if not merger.is_mergeable(TrackedValue(first), name):
        return merger.apply(first, second, name)
    items = list(first)
    positions = {merger.key_of(TrackedValue(item), name): index for index, item in enumerate(items)}
    for item in second:
        if (key := merger.key_of(TrackedValue(item), name)) is not None and key in positions:
            items[positions[key]] = _combined(items[positions[key]], item, merger, "")
        else:
            items.append(item)
    return items
