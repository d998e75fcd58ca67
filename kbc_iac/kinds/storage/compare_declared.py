"""Compares only what a file declares. Jobs add columns, metadata and tables of their own, and that is not drift."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from kbc_iac.engine.plan.decision import Decision
from kbc_iac.engine.plan.kind_rules import Rules, record_fields
from kbc_iac.kinds.storage.content import (
    COLUMNS,
    AnyStorage,
    SettingPath,
    Settings,
    StorageContent,
    changed_settings,
    in_order_of,
    is_same,
)
from kbc_iac.kinds.storage.records import StorageEntry
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.json_values import Json, JsonObject, Pointer, digest
from kbc_iac.model.last_applied_record import Record
from kbc_iac.model.live import Baseline, LiveResource
from kbc_iac.model.plan import PlanOptions

if TYPE_CHECKING:  # that module talks to Keboola, and the planner does not
    from kbc_iac.kinds.storage.live import LiveObject, LiveStorage


class DeclaredOnlyRules(Rules[AnyStorage], ABC):
    """Narrows each live resource to the settings of its file, so that the planner can compare the two as usual.

    Say that the last apply declared the columns `id` and `note`, and a description. A job has since added `extra`,
    and the file now has only `id`. Then `id` is compared. So is the description, which apply will clear. But `note`
    and `extra` are left out on every side, so they show no difference, and nothing touches them.
    """

    live: LiveStorage[AnyStorage]
    # Besides additions: what an apply that stopped right after a create may have left undone.
    set_after_create: Collection[SettingPath] = ()

    def __init__(
        self, desired: Desired[Resource[AnyStorage]], live: LiveStorage[AnyStorage], options: PlanOptions
    ) -> None:
        super().__init__(desired, live, options)
        self._wanted = {key: self.normalized(content) for key, content in desired.contents().items()}
        resources = {key: self._narrowed(existing) for key, existing in live.resources.items()}
        self.live = replace(live, resources=resources)

    # What differs between buckets and tables

    def normalized(self, content: AnyStorage) -> AnyStorage:
        """Returns a file's content as Keboola would show it."""
        return content

    @abstractmethod
    def also_compared(
        self, wanted: AnyStorage, applied: Settings, actual: AnyStorage
    ) -> Iterable[SettingPath]:
        """Yields the settings whose absence from the file counts, such as a description that has been removed."""

    @abstractmethod
    def is_addition(self, path: SettingPath, actual: AnyStorage) -> bool:
        """Whether declaring this setting on an unmanaged bucket or table contradicts nothing that it has."""

    def is_halfway(self, key: ResourceKey, path: SettingPath, value: Json, wanted: Json) -> bool:
        """Whether the steps toward the wanted value can leave this one, such as the default of a cleared setting."""
        return False

    def is_dropped(self, key: ResourceKey, path: SettingPath) -> bool:
        """Whether the setting belongs to a part that has `drop: true`."""
        return False

    # The planner's questions

    def to_apply(self, resource: Resource[AnyStorage]) -> AnyStorage:
        return self._wanted[resource.content.key]

    def comparable(self, content: AnyStorage, ignore: Sequence[Pointer] = ()) -> JsonObject:
        return self.normalized(content).without_ignored(ignore).document()

    def last_applied(self, existing: LiveResource[AnyStorage]) -> AnyStorage | None:
        """For an unmanaged resource, returns the live one if the file only adds to it. The plan then updates it."""
        key, live = existing.content.key, existing.content
        if existing.baseline or existing.pulled or key not in self._wanted:
            return existing.base
        actual = self.live.resources[key].actual
        # An apply changes a link or an alias by deleting it, record and all, and creating it again.
        is_replaced = not (actual.holds_data or existing.record)
        begun = self.live.unfinished(key) if is_replaced else self.live.unrecorded(key, existing.record)
        ours = {path for entry in begun for path in _changes_in(entry, actual)}
        if any(entry.adds for entry in begun):
            ours.update(path for path in self.set_after_create if path not in actual.settings)
        ignore = self.ignored_paths(key)
        now, wanted = live.without_ignored(ignore), self._wanted[key].without_ignored(ignore)
        changed = changed_settings(now.settings, wanted.settings)
        return live if all(path in ours or self.is_addition(path, actual) for path in changed) else None

    def is_record_current(self, record: Record, decision: Decision[Any]) -> bool:
        wanted = self._wanted[decision.key]
        listed = self.live.inventory.get(decision.key.id)
        fields = record_fields(decision.address, decision.intent, wanted, self.live.target.branch_id)
        is_listed = listed is not None and record.has(listed.model_dump())
        return is_listed and record.has(fields) and record.fingerprint == self._fingerprint(wanted)

    def deleted_outside(self, key: ResourceKey) -> LiveResource[AnyStorage] | None:
        gone, wanted = self.live.gone.get(key), self._wanted.get(key)
        if gone is None or wanted is None:
            return None
        fingerprint = self.live.inventory[key.id].fingerprint
        for entry in self.live.unfinished(key):
            is_replaced = not wanted.from_document(key, entry.before or {}).holds_data
            may_delete = entry.action == "delete" or is_replaced
            if may_delete and entry.record and entry.record.fingerprint == fingerprint:
                return None  # an apply has begun to drop it, or to replace this link or alias
        return replace(gone, content=wanted) if fingerprint == self._fingerprint(wanted) else gone

    def _fingerprint(self, content: AnyStorage) -> str:
        return digest(self.comparable(content, self.ignored_paths(content.key)))

    # Narrowing

    def _narrowed(self, existing: LiveObject[AnyStorage]) -> LiveObject[AnyStorage]:
        """Limits a live resource, and what was last applied to it, to the settings that a plan compares."""
        actual, applied = existing.actual, existing.applied
        if not (wanted := self._wanted.get(actual.key) or applied):
            return replace(existing, content=actual)
        recorded = applied.settings if applied else {}
        begun = [_changes_in(entry, actual) for entry in self.live.unrecorded(actual.key, existing.record)]
        ours = {**_already_set(begun, wanted, actual), **recorded}
        paths = [*wanted.settings, *self.also_compared(wanted, ours, actual)]
        now = {path: in_order_of(wanted.settings.get(path), actual.settings.get(path)) for path in paths}
        # Any other setting starts from its live value, so it shows no drift. A newly declared one is among them.
        then = {
            path: in_order_of(wanted.settings.get(path), recorded[path])
            for path, value in now.items()
            if path in recorded
            and not self.is_dropped(actual.key, path)
            and not self._is_ours(actual.key, path, value, begun)
        }
        content = actual.with_settings(now)
        baseline = Baseline(actual.with_settings(now | then)) if applied else None
        pulled = existing.pulled and replace(existing.pulled, baseline=Baseline(content))
        return replace(existing, content=content, baseline=baseline, pulled=pulled)

    def _is_ours(self, key: ResourceKey, path: SettingPath, value: Json, begun: Iterable[Settings]) -> bool:
        """Whether one of the updates that stopped halfway explains a setting's live value."""
        wanted_values = (changes[path] for changes in begun if path in changes)
        return any(
            is_same(wanted, value) or self.is_halfway(key, path, value, wanted) for wanted in wanted_values
        )


def _changes_in(entry: StorageEntry, like: StorageContent) -> Settings:
    """Returns the settings that an update in the journal set out to change."""
    if entry.before is None or entry.wanted is None:
        return {}
    before, wanted = like.from_document(like.key, entry.before), like.from_document(like.key, entry.wanted)
    return changed_settings(before.settings, wanted.settings)


def _already_set(begun: Iterable[Settings], wanted: StorageContent, actual: StorageContent) -> Settings:
    """Returns what the updates that stopped halfway have set, so that it can be cleared. An added column stays."""
    return {
        path: value
        for changes in begun
        for path, value in changes.items()
        if value is not None
        and is_same(value, actual.settings.get(path))
        and (path[0] != COLUMNS or path[:2] in wanted.settings)
    }
