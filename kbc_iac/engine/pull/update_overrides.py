"""Decides which parts of a change go into a file's shared fields, and which into one environment's override."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from kbc_iac.compare.equality import identical
from kbc_iac.compare.three_way_merge import interleaved, merge
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.model.address import Address
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error, has_errors
from kbc_iac.model.json_values import (
    Json,
    JsonObject,
    JsonPath,
    dig,
    objects_in,
    serialized,
    with_entry,
    with_value,
)
from kbc_iac.syntax.read.document import Document
from kbc_iac.syntax.write.pair_list_items import pair_list_items
from kbc_iac.templates.expand import ExpandedFile, expand_file
from kbc_iac.templates.for_each import with_key
from kbc_iac.templates.override_markers import FieldPath
from kbc_iac.templates.overrides import OverrideMerger
from kbc_iac.templates.source_paths import SourceMap, TrackedValue

_Key: TypeAlias = str | int

_ABSENT = object()


class FileInEnvironment:
    """A resource file as one environment sees it, with that environment's overrides merged in."""

    def __init__(self, directory: Directory, address: Address, *, as_override: bool) -> None:
        self.document = directory.documents[address]
        self._directory = directory
        self._address = address
        self._as_override = as_override
        self._environment = directory.environment_name
        self._layout = directory.sources.kinds[address.kind].layout
        self._merger = OverrideMerger(self._layout)
        # The lists of parts that a file can be without, such as `schedules`.
        self._optional_lists = set(self._layout.part_lists.get("", ())) & set(self._layout.keyed_lists)
        self._overrides = directory.file_overrides(address)
        lists = (entry for override in self._overrides.values() for entry in self._merger.lists_in(override))
        self._replaced_lists = {path for path, merges in lists if not merges}
        self.seen: JsonObject = self.document.data
        self._source_map: SourceMap | None = None
        if as_override or self._overrides:
            self.seen, self._source_map = self._as_seen(self.document.data)

    @property
    def is_expanded(self) -> bool:
        """Whether `seen` has the overrides merged in and each `for_each` replaced by its copies."""
        return self._source_map is not None

    def place(self, path: JsonPath) -> Place:
        return self.document.place(self._source_map.source(path) if self._source_map else path)

    def data_that_gives(self, wanted: JsonObject) -> JsonObject:
        """Works out what the file must say, overrides included, for this environment to see the wanted data."""
        if not self.is_expanded:
            return wanted
        written = self.document.data
        only_for = self._environment if self._as_override else ""
        own = dig(written, "overrides", self._environment) or {}
        shared: JsonObject = self._change(written, self.seen, wanted, (), only_for)
        base = self._without_own_override(shared)
        # A list that the override replaces stays whole: it may be meant to ignore what the others get.
        whole = {path for path, merges in self._merger.lists_in(own) if not merges}
        between = partial(self._merger.between, whole=whole, hidden=list(self._absent_items(shared)))
        old = between(self._without_own_override(written), self.seen)
        new = between(base, wanted)
        if not only_for and self._is_left_over(base, old, wanted):
            raise KbcIacError(self._decided_elsewhere())
        # An override that a person wrote may say more than it has to, and that stays.
        kept = merge(old, own, new)
        data = self._with_own_override(shared, kept.value)
        if kept.conflicts or has_errors(self._expand(data).diagnostics):
            return self._with_own_override(shared, new)
        return data

    def _is_left_over(self, base: JsonObject, override: JsonObject, wanted: JsonObject) -> bool:
        """Whether part of the change belongs neither to the shared fields nor to this environment's override."""
        problems: dict[JsonPath, Diagnostic] = {}
        seen = OverrideMerger(self._layout, problems.__setitem__).apply(base, override)
        # The change may be to the very field by which the override finds its item. It then gets a new selector.
        return not has_errors(problems.values()) and not _is_same(self._change(base, seen, wanted), base)

    def _absent_items(self, value: Json) -> Iterator[JsonObject]:
        """Yields the list items that the file has only for other environments."""
        select = self._directory.settings.environment_filter.select
        if isinstance(value, dict):
            for field, child in value.items():
                if field not in self._layout.third_party:
                    yield from self._absent_items(child)
        for _, item in objects_in(value):
            patterns = item.get("environments")
            with suppress(KbcIacError):  # the field may be one of Keboola's own
                if isinstance(patterns, list) and self._environment not in select(list(map(str, patterns))):
                    yield item
            yield from self._absent_items(item)

    def _with_own_override(self, data: JsonObject, override: JsonObject) -> JsonObject:
        return dict(with_entry(data, ("overrides", self._environment), override or None))

    def _without_own_override(self, data: JsonObject) -> JsonObject:
        """Returns what this environment would see if it had no override of its own."""
        return self._as_seen(self._with_own_override(data, {}))[0]

    def _as_seen(self, data: JsonObject) -> tuple[JsonObject, SourceMap]:
        """Returns what this environment sees of a file's data, and where each part of that is written."""
        expanded = self._expand(data).copies[0]
        seen = expanded.data
        for path, each in expanded.source_map.items.items():
            # Only ${each.key} tells apart the copies that have no key, such as input tables.
            if path and "key" not in (item := dig(seen, *path)):
                seen = with_value(seen, path, with_key(item, each.key))
        return seen, expanded.source_map

    def _expand(self, data: JsonObject) -> ExpandedFile:
        document = Document(self.document.file, serialized(data), data)
        environments = self._directory.settings.environment_filter
        return expand_file(self._address, document, self._layout, self._directory.scope, environments)

    def _decided_elsewhere(self) -> Diagnostic:
        here = self._environment
        others = [pattern for pattern in self._overrides if pattern != here]
        sources = [f"`overrides.{pattern}`" for pattern in others] or ["`for_each` or `environments`"]
        message = f"what changed is decided by {' or '.join(sources)}, which other environments may share"
        hint = f"change it there for all of them, or pull again with --as-override for {here} alone"
        return error("cannot-edit", message, hint, self.document.place(("overrides", *others[-1:])))

    def _change(
        self, base: Json, before: Json, after: Json, path: FieldPath = (), only_for: str = ""
    ) -> Json:
        """Makes a change in the file's shared fields, skipping any value that an override has replaced.

        If `only_for` names an environment, the change must stay invisible to the others. So only parts limited to
        that environment are edited, and new parts are limited to it.
        """
        name = path[-1] if path else ""
        if _is_same(before, after):
            return base
        if dig(base, "environments") == [only_for]:
            only_for = ""
        if not only_for and _is_same(base, before):
            return after
        if not only_for and after is _ABSENT and _is_same(_without(base, "environments"), before):
            return after
        if only_for and base is before is _ABSENT and name in self._optional_lists:
            base = before = []
        if all(isinstance(side, list) for side in (base, before, after)):
            return self._change_items(base, before, after, path, only_for)
        if not all(isinstance(side, dict) for side in (base, before, after)):
            return base
        fields = {key: base.get(key, _ABSENT) for key in interleaved(list(base), list(after))}
        editable = fields.keys() & self._layout.part_lists.get(name, ()) if only_for else list(fields)
        for key in editable:
            old, new = before.get(key, _ABSENT), after.get(key, _ABSENT)
            fields[key] = self._change(fields[key], old, new, (*path, key), only_for)
        return {key: value for key, value in fields.items() if value is not _ABSENT}

    def _change_items(self, base: Json, before: Json, after: Json, path: FieldPath, only_for: str) -> Json:
        written, old, new = (self._by_key(side, path[-1]) for side in (base, before, after))
        if not all(isinstance(key, str) for key in (*old, *new)):
            if only_for or path in self._replaced_lists:
                return base
            old = dict(enumerate(before))
            written, new = _by_origin(base, before, "written"), _by_origin(after, before, "new")
        items = []
        for key in _in_written_order(list(written), list(new), copies=old.keys() - written.keys()):
            if key in old:
                items.append(self._change(written[key], old[key], new.get(key, _ABSENT), path, only_for))
            else:
                items.append(written[key] if key in written else _limit_to(only_for, new[key]))
        return [item for item in items if item is not _ABSENT]

    def _by_key(self, items: list[Json], name: str) -> dict[_Key, Json]:
        """Returns a list's items by key. An item with no key of its own is listed under its position."""
        by_key: dict[_Key, Json] = {}
        for index, item in enumerate(items):
            key = self._merger.key_of(TrackedValue(item), name)
            by_key[index if key is None or key in by_key else key] = item
        return by_key


def _by_origin(items: list[Json], seen: list[Json], side: str) -> dict[_Key, Json]:
    """Lists items without keys under their position in the list that the environment sees, if they are in it."""
    origins = enumerate(pair_list_items(seen, items))
    return {f"{side} {index}" if origin is None else origin: items[index] for index, origin in origins}


def _in_written_order(written: list[_Key], wanted: list[_Key], copies: set[_Key]) -> list[_Key]:
    """Returns the order in which to write a list's items: the file's own order, with the new items fitted in."""
    order = list(written)
    for index, key in enumerate(wanted[1:], 1):
        if wanted[index - 1] in copies and key not in copies and key not in written:
            # A generated copy is not in the file, so go before the next item that is.
            successors = (order.index(later) for later in wanted[index:] if later in written)
            order.insert(next(successors, len(order)), key)
    return interleaved(order, [key for key in wanted if key not in copies])


def _limit_to(environment: str, item: JsonObject) -> JsonObject:
    if not environment:
        return item
    first = next(iter(item))
    return {first: item[first], "environments": [environment], **item}


def _without(value: Json, name: str) -> Json:
    return {key: item for key, item in value.items() if key != name} if isinstance(value, dict) else value


def _is_same(first: Json, second: Json) -> bool:
    return first is second if first is _ABSENT or second is _ABSENT else identical(first, second)
