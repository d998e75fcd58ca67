"""Turns the decision about a new flow, or about Keboola's copy of a schedule, into one `migrate` from the old one."""

from dataclasses import replace
from functools import partial

from kbc_iac.compare.equality import same
from kbc_iac.compare.ignored_paths import keeping_ignored
from kbc_iac.compare.three_way_merge import includes_changes
from kbc_iac.engine.plan.decide import CONFLICT, FILES_WIN
from kbc_iac.engine.plan.decision import OutsideChange
from kbc_iac.engine.plan.kind_rules import Rules
from kbc_iac.flows.migration.same_terms import with_transition_ids_of
from kbc_iac.kinds.configuration.live import ConfigDecision, ConfigIntent, Items, LiveConfig, LiveConfigs
from kbc_iac.kinds.configuration.normal_form import in_same_terms
from kbc_iac.model.component_ids import FLOW, LEGACY_FLOW, SCHEDULER
from kbc_iac.model.configuration import Config
from kbc_iac.model.journal import RUN_ROW, Run, standing_applies
from kbc_iac.model.plan import Difference
from kbc_iac.model.refusal import Refusal
from kbc_iac.model.triggers_and_notifications import WARNING_EVENTS, sorted_by_id


class Migration:
    def __init__(
        self, decision: ConfigDecision, old: LiveConfig, rules: Rules[Config], live: LiveConfigs
    ) -> None:
        self._decision = decision
        self._rules = rules
        self._live = live
        self._key = decision.key
        self._resource = rules.desired.resources[decision.key]
        self._old = old
        self._new = live.resources.get(decision.key)  # set if Keboola or an earlier run has made it
        # A pulled file was written from Keboola's new flow, so it has all that the old one had.
        self._is_pulled = decision.key in rules.desired.pulled

    def decision(self) -> ConfigDecision:
        decision = self._decision
        old_key = self._old.content.key
        is_schedule = old_key.component == SCHEDULER
        intent = replace(
            decision.intent,
            wanted=self._wanted(),
            leaves_drift=False,
            replaces=self._old,
            arrives_by=decision.action if decision.action in ("create", "restore") else "update",
            is_replaced_registered=is_schedule and old_key.id in (self._live.registrations or {}),
            own_subscriptions=self._own_subscriptions(),
        )
        if is_schedule:
            move = Difference("changed", ("id",), old_key.id, self._key.id)
        else:
            move = Difference("changed", ("component",), old_key.component, self._key.component)
        decision = replace(decision, action="migrate", intent=intent, extra_diff=(move, *decision.extra_diff))
        if self._key.component == LEGACY_FLOW and self._resource.file:
            return replace(decision, refusal=self._needs_rollback(), drift=None)
        drift = self._drift_of_old_flow()
        refusal = None if self._rules.overwrites_drift(self._key) else self._refusal(drift)
        return replace(decision, refusal=refusal, drift=decision.drift or drift)

    def _wanted(self) -> Config:
        intent, new = self._decision.intent, self._new
        in_file = self._rules.to_apply(self._resource)
        wanted = intent.wanted or in_file
        if self._key.component != FLOW or self._is_pulled or (new and new.baseline):
            return wanted
        if new is None:
            return keeping_ignored(in_file, in_same_terms(self._old.content), intent.ignore)
        # Keboola has copied the ciphers, which may be bound to the old component.
        return wanted.with_secrets({use.path: in_file.secrets[use.path] for use in intent.secrets})

    def _own_subscriptions(self) -> Items:
        """Returns people's subscriptions to the old flow, for apply to copy. Keboola's own migration has done that."""
        old, new = self._old.content, self._new
        is_keboolas = self._key.component == FLOW and new is not None and new.baseline is None
        if old.key.component == SCHEDULER or is_keboolas:
            return ()
        listed = self._live.services.notifications or {}
        covered = (*old.notifications, *self._resource.content.notifications, *listed.get(self._key, ()))
        own = (item for item in listed.get(old.key, ()) if item not in covered)
        return tuple(item for item in own if item["event"] not in WARNING_EVENTS)

    def _drift_of_old_flow(self) -> OutsideChange | None:
        """Finds a change to the old flow that was made outside, and that the new one would lack."""
        old = self._old
        if self._key.component == SCHEDULER or self._is_pulled or not (old.baseline or old.pulled):
            return None
        ignore = self._rules.ignored_paths(old.content.key)
        now = old.overwritten or old.content
        if old.base is None:
            return OutsideChange(now, now, old.outside_versions)
        if self._key.component == FLOW and self._new:
            # Any migration disables it, and one that was begun or taken back has removed its triggers.
            triggers = {trigger["id"]: trigger for trigger in (*old.base.triggers, *now.triggers)}
            now = replace(now, disabled=old.base.disabled, triggers=sorted_by_id(triggers.values()))
        sides = (old.base, self._rules.to_apply(self._resource), now)
        base, files, edited = (self._rules.comparable(in_same_terms(side), ignore) for side in sides)
        is_kept = same(base, edited) or includes_changes(base, files, edited)
        return None if is_kept else OutsideChange(old.base, now, old.outside_versions)

    def _refusal(self, drift_of_old: OutsideChange | None) -> Refusal | None:
        decision, new = self._decision, self._new
        pull = self._rules.command("pull")
        is_edited = new is not None and (decision.refusal or (decision.drift and decision.action != "update"))
        if new and is_edited and (new.baseline or new.pulled) and self._key.component != LEGACY_FLOW:
            reason = f"{self._key} has a change that was made outside, and that the file lacks."
            return Refusal(CONFLICT, reason, (f"run {pull} to keep it", FILES_WIN))
        if drift_of_old and self._key.component == FLOW:
            reason = "The legacy flow was changed outside, and the new flow would lack that change."
            again = f"put the legacy file back, run {pull} and then `kbc-iac migrate` again"
            return Refusal("migrates-drift", reason, (again, FILES_WIN))
        if drift_of_old:
            reason = "The conditional flow was changed outside, and going back would lose that."
            return Refusal("deletes-drift", reason, ("pass --overwrite-drift to go back anyway",))
        if new is None and decision.action is None:
            reason = "The legacy flow was deleted outside."
            return Refusal("missing-target", reason, ("pass --overwrite-drift to bring that back",))
        if is_edited and self._key.component == LEGACY_FLOW:
            reason = "The legacy flow was changed outside since the migration."
            return Refusal(CONFLICT, reason, ("pass --overwrite-drift to lose that change",))
        if is_edited:
            reason = f"{self._key} exists already, is not managed, and differs from the file."
            return Refusal("id-taken", reason, ("delete that flow in Keboola", FILES_WIN))
        return None

    def _needs_rollback(self) -> Refusal:
        reason = "Its file is a legacy flow again, but the flow has been migrated here."
        forward = "run `kbc-iac migrate` to keep the conditional flow"
        if not (run := self._run_to_undo()):
            return Refusal("needs-rollback", f"{reason} `rollback` cannot undo that migration.", (forward,))
        journal = self._live.journal
        rollback = partial(self._rules.command, "rollback")
        if run is standing_applies(journal)[-1]:
            back = f"run {rollback()} to go back"
        elif earlier := journal[: journal.index(run)]:
            command = rollback("--to", f"{RUN_ROW}{earlier[-1].number}")
            back = f"run {command} to undo that and every later apply"
        else:
            back = f"run {rollback()} until that apply is undone"
        return Refusal("needs-rollback", reason, (back, forward))

    def _run_to_undo(self) -> Run | None:
        """Returns the apply that made the conditional flow, if the journal has it and the legacy flow exists."""
        if self._new is None:
            return None
        conditional = self._old.content.key
        for run in standing_applies(self._live.journal):
            if any(entry.key == conditional and entry.migration and entry.adds for entry in run.entries):
                return run
        return None


def sides_of_migration(intent: ConfigIntent, old: Config) -> tuple[Config, Config]:
    """Returns what to compare for the reader, without the differences that every migration has."""
    assert intent.wanted is not None
    wanted, new = intent.wanted, intent.before
    if wanted.key.component == LEGACY_FLOW or intent.arrives_by != "update" or new is None:
        return in_same_terms(old), in_same_terms(wanted)
    body = with_transition_ids_of(wanted.configuration, new.configuration)
    moving = () if new.triggers else old.triggers
    return replace(new, configuration=body, triggers=(*new.triggers, *moving)), wanted
