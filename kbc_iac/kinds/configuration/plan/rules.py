"""Plugs configurations into the planner: how to compare and order them, and what to refuse or warn about."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

from kbc_iac.compare.equality import same
from kbc_iac.engine.plan.decision import Decision
from kbc_iac.engine.plan.keep_or_rotate_secrets import WithCiphers
from kbc_iac.engine.plan.kind_rules import Refusals, Rules
from kbc_iac.kinds.configuration import normal_form
from kbc_iac.kinds.configuration.links import Producers, links
from kbc_iac.kinds.configuration.live import ConfigDecision, ConfigIntent, LiveConfig, LiveConfigs
from kbc_iac.kinds.configuration.plan.change_digest import change_digest
from kbc_iac.kinds.configuration.plan.decide_migration import Migration, sides_of_migration
from kbc_iac.kinds.configuration.plan.detect_renames import rename_refusals
from kbc_iac.kinds.configuration.plan.find_migrations import flows_to_migrate, is_left_behind
from kbc_iac.kinds.configuration.plan.left_running import copies_left_running, still_started
from kbc_iac.kinds.configuration.plan.migrated_outside import MigratedOutside
from kbc_iac.kinds.configuration.plan.schedule_copies import originals_to_remove, with_copies_noted
from kbc_iac.kinds.configuration.plan.schedule_registration import with_registration
from kbc_iac.kinds.configuration.plan.trash import our_deletion, restore_from_trash
from kbc_iac.kinds.configuration.plan.triggers_and_notifications import (
    as_recorded,
    not_checked_warnings,
    postponed_changes,
    with_triggers_and_notifications,
)
from kbc_iac.kinds.configuration.record_fields import unversioned_fields
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import FLOW, LEGACY_FLOW, PERSONAL, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS, Config
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import Diagnostic, warning
from kbc_iac.model.json_values import JsonObject, Pointer
from kbc_iac.model.last_applied_record import Record
from kbc_iac.model.links import Link
from kbc_iac.model.live import Baseline, LiveResource
from kbc_iac.model.plan import PlanOptions

# The order of a plan: what is linked to comes before what links to it.
_RANKS = {VARIABLES: 0, SHARED_CODE: 1, FLOW: 3, LEGACY_FLOW: 3, SCHEDULER: 4}
_ORDINARY_RANK = 2


class ConfigRules(Rules[Config]):
    desired: DesiredConfigs
    live: LiveConfigs
    part_name = "row"
    _links_after: list[tuple[ResourceKey, Link]] | None = None

    def __init__(self, desired: DesiredConfigs, live: LiveConfigs, options: PlanOptions) -> None:
        originals = originals_to_remove(desired, live)
        complete = with_triggers_and_notifications(desired, with_copies_noted(live, originals))
        self._unread = list(not_checked_warnings(desired, complete))
        self._postponed = postponed_changes(desired, complete)
        if not live.target.is_production:  # a delete in a branch leaves the triggers and notifications alone
            removed = {key: live.resources[key] for key in live.resources.keys() - desired.resources.keys()}
            complete = replace(complete, resources={**complete.resources, **removed})
        super().__init__(desired, complete, options)
        self.replaces = flows_to_migrate(desired, live) | originals
        self._migrated_outside = MigratedOutside(desired, complete)
        self.has_unread_parts = any(diagnostic.severity == "warning" for diagnostic in self._unread)
        if live.target.is_production:
            self.waiting = [reason for _, reason in self._postponed.values()]

    def to_apply(self, resource: Resource[Config]) -> Config:
        key = resource.content.key
        return self._postponed[key][0] if key in self._postponed else resource.content

    def ignored_paths(self, key: ResourceKey) -> tuple[Pointer, ...]:
        if resource := self.desired.resources.get(key):
            return normal_form.ignored_in(resource)
        return super().ignored_paths(key) if self.live.resources[key].record else normal_form.OAUTH_POINTERS

    def with_live_values(
        self, wanted: Config, existing: LiveResource, applied: Content | None, ignore: Sequence[Pointer]
    ) -> WithCiphers[Config]:
        if '"oauth_api"' not in wanted.text and '"oauth_api"' not in existing.content.text:  # the usual case
            ignore = [pointer for pointer in ignore if pointer not in normal_form.OAUTH_POINTERS]
        return super().with_live_values(wanted, existing, applied, ignore)

    def comparable(self, content: Config, ignore: Sequence[Pointer] = ()) -> JsonObject:
        return normal_form.comparable(content, ignore)

    def overwrites_drift(self, key: ResourceKey) -> bool:
        return super().overwrites_drift(key) and key not in self._migrated_outside.held

    def last_applied(self, existing: LiveResource[Config]) -> Config | None:
        if existing.baseline or existing.pulled:
            return existing.base
        record = self.live.resources[existing.content.key].record  # with --take-over, this is another owner's
        if record and normal_form.fingerprint(existing.content, record.ignore) == record.fingerprint:
            return as_recorded(existing.content, record)
        return None

    def matches_record(self, content: Config, record: Record) -> bool:
        unversioned = ("folder", *TRIGGERS_AND_NOTIFICATIONS)
        is_same = normal_form.fingerprint(content, record.ignore) == record.fingerprint
        return is_same and all(getattr(content, name) == getattr(record, name) for name in unversioned)

    def is_record_current(self, record: Record, decision: Decision) -> bool:
        unversioned = unversioned_fields(self.live.resources[decision.key].content)
        return super().is_record_current(record, decision) and record.has(unversioned)

    def deleted_outside(self, key: ResourceKey) -> LiveConfig | None:
        if key in self.replaces and key.component == FLOW:  # an earlier try at migrating, by anyone
            return None
        if (trashed := self.live.trash.get(key)) and not our_deletion(key, self.live):
            return replace(trashed, baseline=Baseline(None, (trashed.version,)))
        return None

    def adjust(self, decision: Decision) -> ConfigDecision:
        resource = self.desired.resources.get(decision.key)
        intent = ConfigIntent(
            **vars(decision.intent),
            unread=frozenset(self.live.services.unread),
            in_place_of=resource.in_place_of if resource else "",
        )
        adjusted = cast(ConfigDecision, replace(decision, intent=intent))
        if intent.existing is None and decision.key in self.live.trash:
            adjusted = restore_from_trash(adjusted, self, self.live)
        if decision.key in self._migrated_outside.held:
            return self._migrated_outside.hold(adjusted)
        if decision.key.component == SCHEDULER:
            adjusted = with_registration(adjusted, self.live)
        if old := self.replaces.get(decision.key):
            return Migration(adjusted, self.live.resources[old], self, self.live).decision()
        return adjusted

    def producers(self, content: Content) -> Iterable[ResourceKey]:
        return self._producers.read_by(content) if isinstance(content, Config) else ()

    def is_retired(self, key: ResourceKey) -> bool:
        return is_left_behind(key, self.live) and key not in self.desired.resources

    def rank(self, key: ResourceKey) -> int:
        return _RANKS.get(key.component, _ORDINARY_RANK)

    def refusals(
        self, changes: Sequence[ConfigDecision], unselected: Sequence[ConfigDecision], deletions: int
    ) -> Refusals:
        is_allowed = self.options.allow_deletes is not None
        yield from rename_refusals(changes, unselected, self.desired, None if is_allowed else deletions)
        yield from still_started(changes, unselected, self.desired, self.live)
        yield from copies_left_running(changes, self.desired, self.live)

    def digest(self, decision: ConfigDecision) -> str:
        return change_digest(decision, self.desired.resources.get(decision.key))

    def sides_to_show(self, decision: ConfigDecision) -> tuple[Config | None, Config | None]:
        old = decision.intent.replaces
        return sides_of_migration(decision.intent, old.content) if old else super().sides_to_show(decision)

    def affected(
        self, decision: ConfigDecision, after: Mapping[ResourceKey, Content]
    ) -> Iterable[ResourceKey]:
        """Returns the configurations that use the shared code or variables that a change updates."""
        before, wanted = decision.intent.before, decision.intent.wanted
        is_shared = decision.key.component in (SHARED_CODE, VARIABLES)
        if not (is_shared and before and wanted and decision.action == "update"):
            return ()
        old, new = (_bodies_by_row(self.comparable(config)) for config in (before, wanted))
        changed = {row_id for row_id, body in new.items() if not same(body, old.get(row_id))}
        if self._links_after is None:
            configs = {key: content for key, content in after.items() if isinstance(content, Config)}
            self._links_after = [(key, link) for key in configs for link in links(configs[key], configs)]
        users = ((key, link) for key, link in self._links_after if link.target == decision.key)
        return (key for key, link in users if link.part in changed)

    def warnings(self, decisions: Sequence[ConfigDecision]) -> Iterator[Diagnostic]:
        yield from self._unread
        yield from (reason for _, reason in self._postponed.values())
        yield from _overwritten_edits(decisions, self.command("pull"))
        yield from _left_unmanaged(self.desired, self.live, self.replaces.values())
        yield from self._migrated_outside.warnings()

    def can_be_managed(self, key: ResourceKey) -> bool:
        return key.component not in PERSONAL and not self.is_retired(key)

    @cached_property
    def _producers(self) -> Producers:
        return Producers([*self.live.resources, *self.desired.resources])


def _bodies_by_row(document: JsonObject) -> dict[str | None, JsonObject]:
    """Maps each row's id to its `configuration` JSON, and None to the JSON of the configuration itself."""
    return {None: document["configuration"], **{row["id"]: row["configuration"] for row in document["rows"]}}


def _overwritten_edits(decisions: Iterable[ConfigDecision], pull: str) -> Iterator[Diagnostic]:
    """Warns about each edit made in Keboola that a delayed write from an apply has replaced."""
    for decision in decisions:
        existing = decision.intent.existing
        if existing and existing.baseline and existing.overwritten and decision.drift:
            yield warning(
                "edit-overwritten",
                f"an edit of {decision.address} is only in version {existing.baseline.overwritten_version}: "
                "a write from an apply landed after it",
                f"to get the edit back, run {pull} and apply; to drop it, apply with --overwrite-drift",
            )


def _left_unmanaged(
    desired: DesiredConfigs, live: LiveConfigs, replaced: Iterable[ResourceKey]
) -> Iterator[Diagnostic]:
    """Warns that a configuration stays in Keboola when its file was pulled and then removed before any apply."""
    is_first_apply = not any(existing.baseline for existing in live.resources.values())
    for key in sorted(desired.pulled.keys() - desired.resources.keys() - set(replaced)):
        existing = live.resources.get(key)
        if existing and existing.pulled and not existing.baseline:
            starts = {link.target for link in links(existing.content, {}) if link.purpose == "schedule"}
            if is_first_apply or not starts.isdisjoint(desired.resources):
                cause = f'{key} ("{existing.content.name}") was taken out of the files before its first apply'
                message = f"{cause}, so it stays in Keboola{' and keeps starting jobs' if starts else ''}"
                hint = "if it should go, delete it in Keboola; or put it back, apply, and then take it out"
                yield warning("left-unmanaged", message, hint)
