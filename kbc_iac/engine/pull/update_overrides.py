"""Decides which parts of a change go into a file's shared fields, and which into one environment's override."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from kbc_iac.compare.three_way_merge import interleaved, merge
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.model.address import Address
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error, has_errors
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in, serialized, with_value
from kbc_iac.syntax.read.document import Document
from kbc_iac.syntax.write.pair_list_items import pair_list_items
from kbc_iac.templates.expand import Copy, ExpandedFile, expand_file
from kbc_iac.templates.for_each import with_key
from kbc_iac.templates.override_markers import FieldPath
from kbc_iac.templates.overrides import OverrideMerger
from kbc_iac.templates.source_paths import TrackedValue

_Key: TypeAlias = str | int

_ABSENT = object()


class FileInEnvironment:
    """A resource file as one environment sees it, with that environment's overrides merged in."""

    def __init__(self, directory: Directory, address: Address, *, as_override: bool) -> None:
        self.document = directory.documents[address]
        self._directory, self._address, self._as_override = directory, address, as_override
        self._environment = directory.environment_name
        self._layout = directory.sources.kinds[address.kind].layout
        self._merger = OverrideMerger(self._layout)
        # The lists of parts that a file can be without, such as `schedules`.
        self._optional_lists = set(self._layout.part_lists.get("", ())) & set(self._layout.keyed_lists)
        select = directory.settings.environment_filter.select
        patterns = self.document.data.get("overrides", ())
        self._patterns = [pattern for pattern in patterns if self._environment in select([pattern])]
        self._copy = self._expand(self.document.data) if as_override or self._patterns else None
        overrides = (self.document.data["overrides"][pattern] for pattern in self._patterns)
        lists = {entry for override in overrides for entry in self._merger.lists_in(override)}
        self._replaced_lists = {path for path, merges in lists if not merges}
        self.seen: JsonObject = self._copy.data if self._copy else self.document.data

    def place(self, path: JsonPath) -> Place:
        return self.document.place(self._copy.source_map.source(path) if self._copy else path)

    def data_that_gives(self, wanted: JsonObject) -> JsonObject:
        """Works out what the file must say, overrides included, for this environment to see the wanted data."""
        if not self._copy:
            return wanted
        written, only_for = self.document.data, self._environment if self._as_override else ""
        own = dig(written, "overrides", self._environment) or {}
        shared: JsonObject = self._change(written, self.seen, wanted, (), only_for)
        base = self._without_own_override(shared)
        # A list that the override replaces stays whole: it may be meant to ignore what the others get.
        whole = {path for path, merges in self._merger.lists_in(own) if not merges}
        between = partial(self._merger.between, whole=whole, hidden=list(self._absent_items(shared)))
        old, new = between(self._without_own_override(written), self.seen), between(base, wanted)
        if not only_for and self._is_left_over(base, old, wanted):
            raise KbcIacError(self._decided_elsewhere())
        # An override that a person wrote may say more than it has to, and that stays.
        kept = merge(old, own, new)
        data = with_override(shared, self._environment, kept.value)
        if kept.conflicts or has_errors(self._expanded(data).diagnostics):
            return with_override(shared, self._environment, new)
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
        for field, child in value.items() if isinstance(value, dict) else ():
            yield from self._absent_items(child) if field not in self._layout.third_party else ()
        for _, item in objects_in(value):
            patterns = item.get("environments")
            with suppress(KbcIacError):  # the field may be one of Keboola's own
                if isinstance(patterns, list) and self._environment not in select(list(map(str, patterns))):
                    yield item
            yield from self._absent_items(item)

    def _without_own_override(self, data: JsonObject) -> JsonObject:
        return self._expand(with_override(data, self._environment, {})).data

    def _expand(self, data: JsonObject) -> Copy:
        """Fills in `${each.key}` in the copies that have no key, as input tables. Only that tells them apart."""
        copy = self._expanded(data).copies[0]
        for path, each in copy.source_map.items.items():
            if path and "key" not in (item := dig(copy.data, *path)):
                copy = copy._replace(data=with_value(copy.data, path, with_key(item, each.key)))
        return copy

    def _expanded(self, data: JsonObject) -> ExpandedFile:
        directory, document = self._directory, Document(self.document.file, serialized(data), data)
        scope = directory.scope
        environments = directory.settings.environment_filter
        return expand_file(self._address, document, self._layout, scope, environments)

    def _decided_elsewhere(self) -> Diagnostic:
        others = [pattern for pattern in self._patterns if pattern != self._environment]
        sources = [f"`overrides.{pattern}`" for pattern in others] or ["`for_each` or `environments`"]
        message = f"what changed is decided by {' or '.join(sources)}, which other environments may share"
        hint = (
            f"change it there for all of them, or pull again with --as-override for {self._environment} alone"
        )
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
        for key in fields.keys() & self._layout.part_lists.get(name, ()) if only_for else list(fields):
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


def with_override(data: JsonObject, environment: str, override: JsonObject) -> JsonObject:
    """Sets an environment's override, or removes it if `override` is empty."""
    overrides = {**data.get("overrides", {}), environment: override}
    overrides = overrides if override else _without(overrides, environment)
    return {**data, "overrides": overrides} if overrides else dict(_without(data, "overrides"))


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
    return first is second if _ABSENT in (first, second) else serialized(first) == serialized(second)
