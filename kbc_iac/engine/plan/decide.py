"""What to do about one configuration, given its file, its live state and what we last applied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kbc_iac.compare.ignored_paths import OAUTH_POINTERS, ignored_in, keeping_ignored
from kbc_iac.compare.three_way_merge import includes_changes
from kbc_iac.engine.plan.keep_or_rotate_secrets import Bound, bind, secret_uses
from kbc_iac.kinds.configuration.normal_form import comparable, fingerprint, same
from kbc_iac.kinds.configuration.plan.triggers_and_notifications import as_recorded
from kbc_iac.kinds.configuration.record import is_up_to_date
from kbc_iac.kinds.configuration.schedule_activation import registration_for
from kbc_iac.model.component_ids import SCHEDULER
from kbc_iac.model.configuration import ATTACHMENTS, Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.json_values import Pointer
from kbc_iac.model.live import Live, LiveConfig, Target
from kbc_iac.model.plan import Intent, PlanOptions
from kbc_iac.model.records import Action

TWO_WAYS_OUT = "Run `kbc-iac pull` to keep the live side, or pass --overwrite-drift to make the files win."


@dataclass(frozen=True)
class Decision:
    key: ResourceKey
    address: str
    intent: Intent
    action: Action | None = None
    blocked: str | None = None
    changed_outside_from: Config | None = None
    deleted_outside: bool = False
    lost_registration: bool = False


class _Sides:
    """Compares the files with the live configuration, and with the one that their edits started from."""

    def __init__(self, applied: Config | None, found: LiveConfig, ignore: Sequence[Pointer]) -> None:
        self._ignore = ignore
        self._applied = comparable(applied, ignore) if applied else None
        self._live = comparable(found.content, ignore)
        self._outside = comparable(found.overwritten, ignore) if found.overwritten else self._live

    def is_live(self, files: Config) -> bool:
        return same(comparable(files, self._ignore), self._live)

    def is_applied(self, files: Config) -> bool:
        return same(comparable(files, self._ignore), self._applied)

    def loses_nothing(self, files: Config) -> bool:
        """Whether the files hold every change that was made outside."""
        return self._applied is not None and includes_changes(
            self._applied, comparable(files, self._ignore), self._outside
        )


class Decider:
    def __init__(self, desired: Desired, live: Live, options: PlanOptions) -> None:
        self._desired = desired
        self._live = live
        self._options = options
        self._overwrite = options.overwrite_drift or desired.overwrite_drift

    def for_file(self, resource: Resource) -> Decision:
        config = resource.content
        found = self._live.configs.get(config.key)
        intent = Intent(
            found, config, resource.protect, ignored_in(resource), secret_uses(config, self._desired)
        )
        decision = Decision(config.key, resource.address, intent)
        if found is not None:
            return self._for_existing(decision, config, found)
        if config.key in self._live.trash:
            return self._for_trashed(decision, config, self._live.trash[config.key])
        return self._writing(decision, "create", config)

    def for_orphan(self, found: LiveConfig) -> Decision:
        """Ours, but no longer in the files."""
        record, key = found.record, found.content.key
        ignore = record.ignore if record else OAUTH_POINTERS
        intent = Intent(found, None, bool(record and record.protect), ignore)
        if key.component == SCHEDULER and key.id in (self._live.registrations or {}):
            intent = replace(intent, registration="required")
        decision = Decision(key, self._live.address_of(key), intent, "delete")
        baseline = found.baseline and found.baseline.content
        if baseline and same(comparable(baseline, ignore), comparable(found.content, ignore)):
            return decision
        blocked = (
            "It was changed outside since the last apply, and deleting it would lose that. "
            "Pass --overwrite-drift to delete it anyway, or run `kbc-iac forget` to leave it in Keboola."
        )
        return replace(
            decision,
            blocked=None if self._overwrite else blocked,
            changed_outside_from=baseline or found.content,
        )

    def _for_trashed(self, decision: Decision, config: Config, trashed: LiveConfig) -> Decision:
        deletions = [entry for entry in self._live.entries_for(config.key) if entry.action == "delete"]
        # A delete adds one version. More than that means that it came back, and someone else removed it.
        ours = (
            deletions[-1]
            if deletions and trashed.version.number - (deletions[-1].version or 0) in (0, 1)
            else None
        )
        if ours:
            trashed = replace(
                trashed, content=replace(trashed.content, folder=ours.folder), record=ours.record
            )
        decision = replace(decision, intent=replace(decision.intent, found=trashed), deleted_outside=not ours)
        if not ours and not self._overwrite:
            return decision
        bound = self._bind(decision, config, trashed, trashed.content)
        return self._writing(decision, "restore", bound.as_live)

    def _for_existing(self, decision: Decision, config: Config, found: LiveConfig) -> Decision:
        baseline = _last_applied(found)
        bound = self._bind(decision, config, found, baseline)
        if bound.as_applied.text == found.content.text and not found.overwritten:  # as most are
            return self._for_equal(decision, found)
        sides = _Sides(baseline, found, decision.intent.ignore)
        is_live = sides.is_live(bound.as_applied)
        if is_live and not found.overwritten:
            return self._for_equal(decision, found)
        if sides.loses_nothing(bound.as_applied):
            return self._writing(decision, "update", bound.as_applied)
        if found.baseline or baseline:
            decision = replace(decision, changed_outside_from=baseline or bound.as_applied)
        if self._overwrite:
            return (
                self._for_equal(decision, found)
                if is_live
                else self._writing(decision, "update", bound.as_applied)
            )
        return self._keeping_outside_changes(decision, found, bound, sides)

    def _keeping_outside_changes(
        self, decision: Decision, found: LiveConfig, bound: Bound, sides: _Sides
    ) -> Decision:
        """A cipher that someone replaced is kept, so it stands in the way of nothing."""
        if found.baseline and (sides.is_live(bound.as_live) or _is_unchanged(bound.as_applied, found, sides)):
            return self._for_drifted(decision, found)
        decision = self._writing(decision, "update", bound.as_live)
        if sides.loses_nothing(bound.as_live):
            return decision
        return replace(decision, blocked=_conflict(found, self._live.target))

    def _for_equal(self, decision: Decision, found: LiveConfig) -> Decision:
        intent = replace(decision.intent, wanted=found.content)
        decision = replace(decision, intent=intent)
        record = found.record if found.owner == self._desired.owner else None
        is_recorded = record is not None and is_up_to_date(
            record, decision.address, intent, self._live.target
        )
        if registration_for(found.content, self._live) == "required":
            is_lost = is_recorded and not self._live.unfinished(decision.key)
            return replace(self._writing(decision, "update", found.content), lost_registration=is_lost)
        if intent.lifts_protect:
            return replace(decision, action="update")
        return decision if is_recorded else replace(decision, action="record" if record else "adopt")

    def _for_drifted(self, decision: Decision, found: LiveConfig) -> Decision:
        """The drift is left alone, but a new address or `protect` must still reach the record."""
        record = found.record
        if record is None or (record.address, record.protect) == (decision.address, decision.intent.protect):
            return decision
        intent = replace(decision.intent, wanted=found.content, leaves_drift=True)
        return replace(decision, action="update" if intent.lifts_protect else "record", intent=intent)

    def _writing(self, decision: Decision, action: Action, wanted: Config) -> Decision:
        intent = replace(decision.intent, wanted=wanted, registration=registration_for(wanted, self._live))
        return replace(decision, action=action, intent=intent)

    def _bind(self, decision: Decision, config: Config, found: LiveConfig, baseline: Config | None) -> Bound:
        wanted = keeping_ignored(config, found.content, decision.intent.ignore)
        return bind(wanted, found, baseline, self._desired, self._options.rotate_secrets)


def _conflict(found: LiveConfig, target: Target) -> str:
    is_copy = not target.is_production and found.record and found.record.branch != target.branch_id
    if is_copy and found.baseline and not found.base:  # `pull` would undo the files' own edits
        return (
            "It differs from what production last applied, and a branch has no history to show who changed what. "
            "Pass --overwrite-drift to make the files win in this branch."
        )
    if found.pulled:
        return f"It was changed in Keboola after it was pulled. {TWO_WAYS_OUT}"
    if found.baseline:
        return f"It was changed both in the files and outside. {TWO_WAYS_OUT}"
    if found.owner:  # `pull` leaves alone what another directory manages
        return (
            f'It differs from its file, and from what "{found.owner}" last applied. '
            "Make the file say what is live, or pass --overwrite-drift to make the files win."
        )
    return (
        "It exists in Keboola, is not managed yet, and differs from its file. Run `kbc-iac pull` to replace "
        "the file's values with Keboola's, or pass --overwrite-drift to make the files win."
    )


def _last_applied(found: LiveConfig) -> Config | None:
    if found.baseline or found.pulled:
        return found.base
    record = found.record  # if any, that of the owner from whom it is being taken over
    if record and fingerprint(found.content, record.ignore) == record.fingerprint:
        return as_recorded(found.content, record)
    return None


def _is_unchanged(files: Config, found: LiveConfig, sides: _Sides) -> bool:
    """Whether the files still say what we last applied. Where the history is gone, the record can tell."""
    record = found.record
    if record is None or _last_applied(found):
        return sides.is_applied(files)
    return fingerprint(files, record.ignore) == record.fingerprint and all(
        getattr(files, name) == getattr(record, name) for name in ("folder", *ATTACHMENTS)
    )
