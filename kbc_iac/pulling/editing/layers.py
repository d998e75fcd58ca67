"""Divides a change to a file, as one environment sees it, between its shared fields and that one's override."""

from typing import TypeAlias

from kbc_iac.compare.three_way_merge import interleaved, merge
from kbc_iac.kinds.configuration.load.file_kinds import LAYOUT
from kbc_iac.model.address import Address
from kbc_iac.model.diagnostics import KbcIacError, Place, error
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, serialized
from kbc_iac.pulling.directory import Directory
from kbc_iac.syntax.read.document import Document
from kbc_iac.templates.expand import Copy, expand_file
from kbc_iac.templates.fill_placeholders import Scope
from kbc_iac.templates.overrides import OverrideMerger
from kbc_iac.templates.source_paths import TrackedValue

_Key: TypeAlias = str | int

_OVERRIDES = OverrideMerger(LAYOUT)
_ABSENT = object()
_PARTS = ("rows", "schedules", "phases", "tasks", "blocks", "codes")  # lists whose items take `environments`
_OPTIONAL = ("rows", "schedules")  # an empty one means the same as none


class Layers:
    def __init__(self, directory: Directory, address: str, *, as_override: bool) -> None:
        self._directory = directory
        self._address = address
        self._document = directory.sources.resources[address]
        self._environment = directory.environment_name
        self._as_override = as_override
        self._applying = [
            pattern
            for pattern in self._document.data.get("overrides", ())
            if self._environment in directory.settings.environment_filter.select([pattern])
        ]
        is_layered = as_override or self._applying
        self._copy = self._tailored(self._document.data) if is_layered else None
        self.seen: JsonObject = self._copy.data if self._copy else self._document.data

    def place(self, path: JsonPath) -> Place:
        return self._document.place(self._copy.source_map.source(path) if self._copy else path)

    def giving(self, wanted: JsonObject) -> JsonObject:
        """The file's data, such that this environment sees `wanted` in place of `seen`."""
        if not self._copy:
            return wanted
        written = self._document.data
        only_for = self._environment if self._as_override else None
        shared: JsonObject = _carried(written, self.seen, wanted, "", only_for)
        old, below = _OVERRIDES.between(self._below(written), self.seen), self._below(shared)
        if not self._as_override and not _alike(_carried(below, _OVERRIDES.apply(below, old), wanted), below):
            raise self._not_ours()
        new = _OVERRIDES.between(below, wanted)
        # What a person wrote there may say more than it has to, and stays.
        kept = merge(old, dig(written, "overrides", self._environment) or {}, new)
        return with_override(shared, self._environment, new if kept.conflicts else kept.value)

    def _below(self, data: JsonObject) -> JsonObject:
        return self._tailored(with_override(data, self._environment, {})).data

    def _tailored(self, data: JsonObject) -> Copy:
        directory = self._directory
        scope = Scope(self._environment, directory.variables, directory.sources.files)
        return expand_file(
            Address(self._address),
            Document(self._document.file, serialized(data), data),
            LAYOUT,
            scope,
            directory.settings.environment_filter,
        ).copies[0]

    def _not_ours(self) -> KbcIacError:
        others = [pattern for pattern in self._applying if pattern != self._environment]
        sources = [f"`overrides.{pattern}`" for pattern in others] or ["`for_each` or `environments`"]
        message = f"what changed is decided by {' or '.join(sources)}, which other environments may share"
        hint = f"change it there for all of them, or run `kbc-iac pull --as-override` for {self._environment} alone"
        return KbcIacError(
            error("cannot-edit", message, hint, self._document.place(("overrides", *others[-1:])))
        )


def with_override(data: JsonObject, environment: str, override: JsonObject) -> JsonObject:
    """An empty one is left out."""
    overrides = {**data.get("overrides", {}), environment: override}
    if not override:
        del overrides[environment]
    return (
        {**data, "overrides": overrides} if overrides else {k: v for k, v in data.items() if k != "overrides"}
    )


def _carried(lower: Json, before: Json, after: Json, name: str = "", only_for: str | None = None) -> Json:
    """`lower`, with each change from `before` to `after` at a place where no layer in between has a say.

    With `only_for`, just the changes that no other environment can see: new parts, which get its name in their
    `environments`, and those to parts that have no other name there.
    """
    if _alike(before, after):
        return lower
    if isinstance(lower, dict) and lower.get("environments") == [only_for]:
        only_for = None
    if only_for is None and (_alike(lower, before) or (after is _ABSENT and _is_limited(lower, before))):
        return after
    if only_for and lower is before is _ABSENT and name in _OPTIONAL:
        return _carried([], [], after, name, only_for)
    if all(isinstance(side, dict) for side in (lower, before, after)) and not (
        only_for and name == "configuration"
    ):
        fields = {
            key: _carried(
                lower.get(key, _ABSENT), before.get(key, _ABSENT), after.get(key, _ABSENT), key, only_for
            )
            for key in interleaved(list(lower), list(after))
        }
        return {key: value for key, value in fields.items() if value is not _ABSENT}
    if all(isinstance(side, list) for side in (lower, before, after)) and (not only_for or name in _PARTS):
        return _carried_items(lower, before, after, name, only_for)
    return lower


def _carried_items(
    lower: list[Json], before: list[Json], after: list[Json], name: str, only_for: str | None
) -> list[Json]:
    written, old, new = (_by_key(side, name) for side in (lower, before, after))
    if not all(isinstance(key, str) for key in (*old, *new)):
        return lower
    items = {}
    for key in _in_written_order(list(written), list(new), copies=old.keys() - written.keys()):
        if key in old:
            items[key] = _carried(written[key], old[key], new.get(key, _ABSENT), "", only_for)
        else:
            items[key] = written[key] if key in written else _limited(new[key], only_for)
    return [item for item in items.values() if item is not _ABSENT]


def _in_written_order(written: list[_Key], wanted: list[_Key], copies: set[_Key]) -> list[_Key]:
    """With the new keys of `wanted`. `copies` are not written out, so one that follows them goes by its successor."""
    order = list(written)
    for index, key in enumerate(wanted[1:], 1):
        if wanted[index - 1] in copies and key not in copies and key not in written:
            successors = (order.index(later) for later in wanted[index:] if later in written)
            order.insert(next(successors, len(order)), key)
    return interleaved(order, [key for key in wanted if key not in copies])


def _by_key(items: list[Json], name: str) -> dict[_Key, Json]:
    """An item with no key of its own goes by its position."""
    found: dict[_Key, Json] = {}
    for index, item in enumerate(items):
        key = _OVERRIDES.key_of(TrackedValue(item), name)
        found[index if key is None or key in found else key] = item
    return found


def _limited(item: JsonObject, environment: str | None) -> JsonObject:
    first = next(iter(item))
    return {first: item[first], "environments": [environment], **item} if environment else item


def _is_limited(lower: Json, seen: Json) -> bool:
    """Whether the two differ only in the `environments` that let it be seen."""
    return isinstance(lower, dict) and _alike({k: v for k, v in lower.items() if k != "environments"}, seen)


def _alike(one: Json, other: Json) -> bool:
    return one is other if one is _ABSENT or other is _ABSENT else serialized(one) == serialized(other)
