"""Compares only what a file declares. Jobs add columns, metadata and tables of their own, and that is not drift."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from kbc_iac.engine.plan.decide import CONFLICT
from kbc_iac.engine.plan.decision import Decision
from kbc_iac.engine.plan.kind_rules import Rules, record_fields
from kbc_iac.kinds.storage.content import AnyStorage, Path, Settings, changed_settings, in_order_of, is_same
from kbc_iac.kinds.storage.records import StorageEntry
from kbc_iac.model.check_findings import Finding, Findings, to_diagnostics, warning_at
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic, note
from kbc_iac.model.json_values import Json, JsonObject, Pointer, digest
from kbc_iac.model.last_applied_record import Record
from kbc_iac.model.live import Baseline, LiveResource
from kbc_iac.model.plan import DataLoss, PlanOptions
from kbc_iac.model.refusal import Refusal
from kbc_iac.syntax.printable_text import short_list

if TYPE_CHECKING:  # that module talks to Keboola, and the planner does not
    from kbc_iac.kinds.storage.live import LiveObject, LiveStorage

NEEDS_NEW_TABLE = "needs-new-table"
HOW_TO_DROP_UNMANAGED = "to drop it, first apply it without `drop`, so that it is managed"


class StorageRules(Rules[AnyStorage], ABC):
    live: LiveStorage[AnyStorage]
    noun: str

    def __init__(
        self, desired: Desired[Resource[AnyStorage]], live: LiveStorage[AnyStorage], options: PlanOptions
    ) -> None:
        super().__init__(desired, live, options)
        self._wanted = {key: self.normalized(content) for key, content in desired.contents().items()}
        resources = {key: self._narrowed(existing) for key, existing in live.resources.items()}
        self.live = replace(live, resources=resources)
        self._leaving = {live.address_of(key): key for key in live.managed() if key not in desired.resources}

    # What differs between buckets and tables

    def normalized(self, content: AnyStorage) -> AnyStorage:
        """Returns a file's content as Keboola would show it."""
        return content

    @abstractmethod
    def also_compared(self, wanted: AnyStorage, applied: Settings, actual: AnyStorage) -> Iterable[Path]:
        """Yields the settings that apply would clear, since the file lacks them, such as a removed description."""

    @abstractmethod
    def is_addition(self, path: Path, actual: AnyStorage) -> bool:
        """Whether declaring this setting on an unmanaged bucket or table contradicts nothing that it has."""

    def is_halfway(self, path: Path, value: Json, wanted: Json) -> bool:
        """Whether a setting has this value between two of the steps that give it the wanted one."""
        return False

    @abstractmethod
    def why_impossible(self, decision: Decision[Any]) -> Refusal | None:
        """Returns the reason why Keboola cannot make an update in place, if there is one."""

    @abstractmethod
    def data_loss(self, decision: Decision[Any]) -> DataLoss | None: ...

    def findings(self, decision: Decision[Any]) -> Findings:
        """Yields the warnings and notes about a resource that has a file."""
        if self.desired.resources[decision.key].drop and decision.intent.existing and not decision.action:
            message = f"`drop` is ignored: {decision.key.id} is not managed, so a job may have made it"
            yield warning_at("drop-ignored", message, f"remove the file; {HOW_TO_DROP_UNMANAGED}", ("drop",))

    # Comparing

    def _narrowed(self, existing: LiveObject[AnyStorage]) -> LiveObject[AnyStorage]:
        """Limits a live resource, and what was last applied to it, to the settings that a plan compares."""
        actual, applied = existing.actual, self.applied(existing)
        if not (wanted := self._wanted.get(actual.key) or applied):
            return replace(existing, content=actual)
        recorded = applied.settings if applied else {}
        paths = [*wanted.settings, *self.also_compared(wanted, recorded, actual)]
        now = {path: in_order_of(wanted.settings.get(path), actual.settings.get(path)) for path in paths}
        content = actual.with_settings(now)
        if not applied:
            return replace(existing, content=content)
        # A newly declared setting starts from its live value, and so does one that an unfinished apply has changed.
        begun = self.live.unrecorded(actual.key, existing.record)
        settled = (path for path in now if path in recorded and not self._was_set(path, now[path], begun))
        then = {path: in_order_of(wanted.settings.get(path), recorded[path]) for path in settled}
        if actual.key in self._wanted:
            then = {path: value for path, value in then.items() if not self.is_dropped(actual.key, path)}
        return replace(existing, content=content, baseline=Baseline(actual.with_settings(now | then)))

    def applied(self, existing: LiveObject[AnyStorage]) -> AnyStorage | None:
        """Returns everything that the file declared at the last apply, if this directory manages the resource."""
        document = getattr(existing.record, "applied", None) if existing.baseline else None
        return None if document is None else existing.actual.from_document(existing.actual.key, document)

    def is_dropped(self, key: ResourceKey, path: Path) -> bool:
        return False

    def _was_set(self, path: Path, value: Json, entries: Iterable[StorageEntry]) -> bool:
        """Whether one of these updates, which stopped halfway, explains a setting's live value."""
        steps = (self._steps_of(entry) for entry in entries)
        return any(
            path in step and (is_same(step[path], value) or self.is_halfway(path, value, step[path]))
            for step in steps
        )

    def _steps_of(self, entry: StorageEntry) -> Settings:
        if entry.before is None or entry.wanted is None:
            return {}
        parse = self.live.resources[entry.key].actual.from_document
        return changed_settings(
            parse(entry.key, entry.before).settings, parse(entry.key, entry.wanted).settings
        )

    def to_apply(self, resource: Resource[AnyStorage]) -> AnyStorage:
        return self._wanted[resource.content.key]

    def comparable(self, content: AnyStorage, ignore: Sequence[Pointer] = ()) -> JsonObject:
        return self.normalized(content).without_ignored(ignore).document()

    def last_applied(self, existing: LiveResource[AnyStorage]) -> AnyStorage | None:
        """For an unmanaged resource, returns the live one if the file only adds to it. The plan then updates it."""
        key, live = existing.content.key, existing.content
        if existing.baseline or key not in self._wanted:
            return existing.base
        ignore, actual = self.ignored_paths(key), self.live.resources[key].actual
        wanted = self._wanted[key].without_ignored(ignore).settings
        begun = self.live.unrecorded(key, existing.record)

        def finishes_our_work(path: Path) -> bool:
            is_new = any(entry.adds for entry in begun) and path == ("share",) and path not in live.settings
            return is_new or any(path in self._steps_of(entry) for entry in begun)

        changed = changed_settings(live.without_ignored(ignore).settings, wanted)
        return (
            live
            if all(self.is_addition(path, actual) or finishes_our_work(path) for path in changed)
            else None
        )

    def fingerprint(self, content: AnyStorage) -> str:
        return digest(self.comparable(content, self.ignored_paths(content.key)))

    def is_record_current(self, record: Record, decision: Decision[Any]) -> bool:
        wanted, listed = self._wanted[decision.key], self.live.inventory.get(decision.key.id)
        fields = record_fields(decision.address, decision.intent, wanted, self.live.target.branch_id)
        is_listed = listed is not None and record.has(listed.model_dump())
        return is_listed and record.has(fields) and record.fingerprint == self.fingerprint(wanted)

    def deleted_outside(self, key: ResourceKey) -> LiveResource[AnyStorage] | None:
        gone, wanted = self.live.gone.get(key), self._wanted.get(key)
        if gone is None or gone.record is None or wanted is None:
            return None
        # If an apply has begun to replace or drop it, the deletion was ours.
        records = (entry.record for entry in self.live.unfinished(key) if self.may_delete(entry))
        if any(record and record.fingerprint == gone.record.fingerprint for record in records):
            return None
        return replace(gone, content=wanted) if gone.record.fingerprint == self.fingerprint(wanted) else gone

    def may_delete(self, entry: StorageEntry) -> bool:
        before = entry.before or {}
        return entry.action == "delete" or bool(before.get("link") or before.get("alias"))

    def holds_data(self, content: AnyStorage) -> bool:
        return content.holds_data

    # Deciding

    def adjust(self, decision: Decision[Any]) -> Decision[Any]:
        refusal = decision.refusal
        if decision.action == "create":
            refusal = self._new_id(decision)
        elif decision.action == "update" and (refusal is None or refusal.code != CONFLICT):
            refusal = self.why_impossible(decision) or refusal
        loss = self.data_loss(decision) if decision.action in ("update", "delete") else None
        return replace(decision, refusal=refusal, data_loss=loss)

    def _new_id(self, decision: Decision[Any]) -> Refusal | None:
        """Refuses to leave the data behind under an old id, since whoever changed the id expects it to move."""
        old = self.live.resources.get(self._leaving.get(decision.address, decision.key))
        if old is None or not old.actual.holds_data:
            return None
        reason = (
            f"Its id would change from {old.actual.key.id}, and Keboola cannot rename or move a {self.noun}."
        )
        start_anew = (
            f"run `kbc-iac forget {decision.address}` to get a new, empty {self.noun} beside the old one, "
            "and copy the data with a transformation"
        )
        return Refusal(NEEDS_NEW_TABLE, reason, ("put the old id back", start_anew))

    def digest(self, decision: Decision[Any]) -> str:
        """A drop is reviewed for one table, and not for another that a job has since created under its id."""
        usual = super().digest(decision)
        return digest([usual, self.live.resources[decision.key].created]) if decision.data_loss else usual

    def warnings(self, decisions: Sequence[Decision[Any]]) -> Iterator[Diagnostic]:
        for decision in decisions:
            if (resource := self.desired.resources.get(decision.key)) and resource.file:
                yield from to_diagnostics((resource, finding) for finding in self.findings(decision))
            elif decision.action == "release" and decision.key in self.live.resources:
                message = (
                    f"{decision.address} will no longer be managed; {decision.key.id} stays, with its data"
                )
                hint = "only a file with `drop: true` destroys data; to rename a file, use `kbc-iac mv`"
                yield note("data-stays", message, hint)

    def can_be_managed(self, key: ResourceKey) -> bool:
        return False  # jobs make most buckets and tables, and those need no file


def note_at(code: str, message: str, hint: str, path: Path) -> Finding:
    return Finding("note", code, message, hint, path)


def still_linked(what: str, projects: Sequence[int]) -> Refusal:
    reason = f"{what} is still linked by project {short_list(list(map(str, projects)))}."
    return Refusal("still-linked", reason, ("remove the link there first", "undo this change"))
