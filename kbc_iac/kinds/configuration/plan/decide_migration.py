"""Turns the decision about a new flow, or about Keboola's copy of a schedule, into one `migrate` from the old one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kbc_iac.compare.equality import same
from kbc_iac.compare.ignored_paths import keeping_ignored
from kbc_iac.compare.three_way_merge import includes_changes
from kbc_iac.engine.plan.decision import OutsideChange
from kbc_iac.engine.plan.kind_rules import Refusals, Rules
from kbc_iac.flows.migration.same_terms import in_conditional_terms, with_transition_ids_of
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.live import ConfigDecision, ConfigIntent, Items, LiveConfig, LiveConfigs
from kbc_iac.model.component_ids import FLOW, LEGACY_FLOW, SCHEDULER
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.json_values import dig
from kbc_iac.model.plan import Difference
from kbc_iac.model.refusal import Refusal
from kbc_iac.model.triggers_and_notifications import WARNING_EVENTS
from kbc_iac.syntax.printable_text import short_list

_FILES_WIN = "pass --overwrite-drift to make the files win"


class Migration:
    def __init__(
        self, decision: ConfigDecision, old: LiveConfig, rules: Rules[Config], live: LiveConfigs
    ) -> None:
        self._decision, self._old, self._rules, self._live = decision, old, rules, live
        self._key, self._resource = decision.key, rules.desired.resources[decision.key]
        # Such a file was written from Keboola's new flow, so it has all that the old one had.
        self._is_pulled = decision.key in rules.desired.pulled

    def decision(self) -> ConfigDecision:
        decision, old_key = self._decision, self._old.content.key
        intent = replace(
            decision.intent,
            wanted=self._wanted(),
            leaves_drift=False,
            replaces=self._old,
            arrives_by=decision.action if decision.action in ("create", "restore") else "update",
            is_replaced_registered=old_key.component == SCHEDULER
            and old_key.id in (self._live.registrations or {}),
            own_subscriptions=self._own_subscriptions(),
        )
        field, index = ("id", 1) if old_key.component == SCHEDULER else ("component", 0)
        moves = Difference("changed", (field,), old_key[index], self._key[index])
        decision = replace(
            decision, action="migrate", intent=intent, extra_diff=(moves, *decision.extra_diff)
        )
        if self._key.component == LEGACY_FLOW and self._resource.file:
            return replace(decision, refusal=self._needs_rollback(), drift=None)
        drift = self._drift_of_old_flow()
        refusal = None if self._rules.overwrites_drift(self._key) else self._refusal(drift)
        return replace(decision, refusal=refusal, drift=decision.drift or drift)

    def _wanted(self) -> Config:
        intent, in_file = self._decision.intent, self._rules.to_apply(self._resource)
        new, wanted = self._live.resources.get(self._key), intent.wanted or in_file
        if self._key.component != FLOW or self._is_pulled or (new and new.baseline):
            return wanted
        if new is None:
            return keeping_ignored(in_file, in_same_terms(self._old.content), intent.ignore)
        # Keboola has copied the ciphers, which may be bound to the old component.
        return wanted.with_secrets({use.path: in_file.secrets[use.path] for use in intent.secrets})

    def _own_subscriptions(self) -> Items:
        """People's subscriptions would fall silent with the old flow. If Keboola has converted it, it copied them."""
        old = self._old.content
        if old.key.component != LEGACY_FLOW or old.disabled:
            return ()
        listed = (self._live.services.notifications or {}).get(old.key, ())
        declared = (*old.notifications, *self._resource.content.notifications)
        return tuple(item for item in listed if item not in declared and item["event"] not in WARNING_EVENTS)

    def _drift_of_old_flow(self) -> OutsideChange | None:
        """Finds a change to the old flow that was made outside, and that the new one would lack."""
        old = self._old
        if self._key.component == SCHEDULER or self._is_pulled:
            return None
        ignore = self._rules.ignored_paths(old.content.key)
        now = old.overwritten or old.content
        if old.base is None:
            return OutsideChange(now, now, old.outside_versions)
        if self._key.component == FLOW and self._key in self._live.resources:
            now = replace(now, disabled=old.base.disabled)  # as every migration does
        sides = (old.base, self._rules.to_apply(self._resource), now)
        base, files, edited = (self._rules.comparable(in_same_terms(side), ignore) for side in sides)
        is_kept = same(base, edited) or includes_changes(base, files, edited)
        return None if is_kept else OutsideChange(old.base, now, old.outside_versions)

    def _refusal(self, drift_of_old: OutsideChange | None) -> Refusal | None:
        decision, new = self._decision, self._live.resources.get(self._key)
        if drift_of_old and self._key.component == FLOW:
            reason = "The legacy flow was changed outside, and the new flow would lack that change."
            again = f"put the legacy file back, run {self._command('pull')} and then `kbc-iac migrate` again"
            return Refusal("migrates-drift", reason, (again, _FILES_WIN))
        if drift_of_old:
            reason = "The conditional flow was changed outside, and going back would lose that."
            return Refusal("deletes-drift", reason, ("pass --overwrite-drift to go back anyway",))
        if new is None and decision.action is None:
            reason = "The legacy flow was deleted outside."
            return Refusal("missing-target", reason, ("pass --overwrite-drift to bring that back",))
        if not (decision.refusal or (decision.drift and decision.action != "update")) or new is None:
            return None
        if new.baseline or new.pulled:
            reason = f"{self._key} was changed outside since it was made, and the file lacks that change."
            return Refusal("conflict", reason, (f"run {self._command('pull')} to keep it", _FILES_WIN))
        reason = f"{self._key} exists already, is not managed, and differs from the file."
        return Refusal("id-taken", reason, ("delete that flow in Keboola", _FILES_WIN))

    def _needs_rollback(self) -> Refusal:
        reason = "Its file is a legacy flow again, but the flow has been migrated here."
        forward = "run `kbc-iac migrate` to keep the conditional flow"
        return Refusal("needs-rollback", reason, (f"run {self._command('rollback')} to go back", forward))

    def _command(self, name: str) -> str:
        return hinted_command(self._rules.desired.environment, self._live.target, name)


def sides_of_migration(intent: ConfigIntent, old: Config) -> tuple[Config, Config]:
    """Returns what to compare for the reader, without the differences that every migration has."""
    assert intent.wanted is not None
    wanted, new = intent.wanted, intent.before
    if wanted.key.component == LEGACY_FLOW or intent.arrives_by != "update" or new is None:
        return in_same_terms(old), in_same_terms(wanted)
    body = with_transition_ids_of(wanted.configuration, new.configuration)
    moving = () if new.triggers else old.triggers
    return replace(new, configuration=body, triggers=(*new.triggers, *moving)), wanted


def still_started(changes: Sequence[ConfigDecision], rules: Rules[Config], live: LiveConfigs) -> Refusals:
    """Blocks a migration if a schedule or a flow would still start the old flow once it is gone."""
    migrations = [change for change in changes if change.intent.replaces]
    if not migrations:
        return
    after = {**live.contents(), **{change.key: change.intent.wanted for change in changes}}
    leaving = {change.key: after.pop(rules.replaces[change.key]) for change in migrations}
    users: dict[ResourceKey, set[str]] = {}
    for config in filter(None, after.values()):
        resource = rules.desired.resources.get(config.key)
        name = resource.address if resource else f'{config.key} ("{config.name}", not managed here)'
        for target in _started_by(config):
            users.setdefault(target, set()).add(name)
    pull = hinted_command(rules.desired.environment, live.target, "pull", "--new")
    ways_out = (
        f"bring each into the files with {pull}, run `kbc-iac migrate` and apply them together",
        "disable each in Keboola until it can be pointed at the new flow",
    )
    for key, old in leaving.items():
        if old and not old.disabled and old.key in users:
            reason = f"{old.key} is still started by {short_list(sorted(users[old.key]))}."
            yield key, Refusal("still-used", reason, ways_out)


def _started_by(config: Config) -> Iterator[ResourceKey]:
    body = config.configuration
    is_off = (
        dig(body, "schedule", "state") == "disabled" if config.key.component == SCHEDULER else config.disabled
    )
    for link in () if is_off else links(config, {}):
        if link.purpose != "task" or dig(body, *link.path[1:3], "enabled") is not False:
            yield link.target


def in_same_terms(flow: Config) -> Config:
    is_legacy = flow.key.component == LEGACY_FLOW
    return replace(flow, configuration=in_conditional_terms(flow.configuration)) if is_legacy else flow
