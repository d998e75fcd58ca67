"""Decides what to do about one resource by comparing three things: its file, live, and what was last applied."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from kbc_iac.compare.equality import same
from kbc_iac.compare.three_way_merge import includes_changes
from kbc_iac.engine.plan.decision import Decision, OutsideChange
from kbc_iac.engine.plan.keep_or_rotate_secrets import WithCiphers, secret_uses, with_ciphers
from kbc_iac.engine.plan.rules import Rules
from kbc_iac.model.content import Content, ResourceKey, SameContent
from kbc_iac.model.json_values import Pointer
from kbc_iac.model.live import LiveResource, Target
from kbc_iac.model.plan import Intent
from kbc_iac.model.refusal import Refusal

CONFLICT = "conflict"

_FILES_WIN = "pass --overwrite-drift to make the files win"
_PULL_OR_OVERWRITE = ("run `kbc-iac pull` to keep the live side", _FILES_WIN)
_DELETES_DRIFT = Refusal(
    "deletes-drift",
    "It was changed outside since the last apply, and deleting it would lose that.",
    ("pass --overwrite-drift to delete it anyway", "run `kbc-iac forget` to leave it in Keboola"),
)


def decide(rules: Rules[Any], key: ResourceKey) -> Decision:
    """The resource must be in the files, or be managed."""
    resource, existing = rules.desired.resources.get(key), rules.live.resources.get(key)
    if resource is None:
        return rules.adjust(_for_removed_file(rules, rules.live.resources[key]))
    wanted = rules.to_apply(resource)
    intent = Intent(
        existing, wanted, resource.protect, rules.ignored_paths(key), secret_uses(wanted, rules.desired)
    )
    decision = Decision(key, resource.address, intent)
    if existing is None:
        return rules.adjust(replace(decision, action="create"))
    return rules.adjust(_for_existing(rules, decision, wanted, existing))


def overwrites_drift(rules: Rules[Any]) -> bool:
    return rules.options.overwrite_drift or rules.desired.overwrite_drift


def files_with_live_values(
    rules: Rules[Any],
    wanted: SameContent,
    existing: LiveResource,
    last_applied: Content | None,
    ignore: Sequence[Pointer],
) -> WithCiphers[SameContent]:
    """Fills in what only Keboola knows: ignored values, and the ciphers of secrets that need no rewriting."""
    wanted = rules.with_live_values(wanted, existing.content, ignore)
    return with_ciphers(wanted, existing, last_applied, rules.desired, rules.options.rotate_secrets)


class _Sides:
    """Compares the files with the live and the last-applied resource."""

    def __init__(
        self, rules: Rules[Any], existing: LiveResource, applied: Content | None, ignore: Sequence[Pointer]
    ) -> None:
        self._comparable = partial(rules.comparable, ignore=ignore)
        self._applied = self._comparable(applied) if applied else None
        self._live = self._comparable(existing.content)
        self._outside = self._comparable(existing.overwritten) if existing.overwritten else self._live

    def is_live(self, files: Content) -> bool:
        return same(self._comparable(files), self._live)

    def is_applied(self, files: Content) -> bool:
        return same(self._comparable(files), self._applied)

    def loses_nothing(self, files: Content) -> bool:
        """Whether the files include every change that was made outside."""
        return self._applied is not None and includes_changes(
            self._applied, self._comparable(files), self._outside
        )


def _for_removed_file(rules: Rules[Any], existing: LiveResource) -> Decision:
    key = existing.content.key
    intent = Intent(
        existing, None, bool(existing.record and existing.record.protect), rules.ignored_paths(key)
    )
    decision = Decision(key, rules.live.address_of(key), intent, "delete")
    applied = existing.baseline and existing.baseline.content
    if applied and _Sides(rules, existing, None, intent.ignore).is_live(applied):
        return decision
    refusal = None if overwrites_drift(rules) else _DELETES_DRIFT
    return replace(decision, refusal=refusal, drift=_drift(applied or existing.content, existing))


def _for_existing(rules: Rules[Any], decision: Decision, wanted: Content, existing: LiveResource) -> Decision:
    applied, ignore = rules.last_applied(existing), decision.intent.ignore
    # The two differ only if someone has replaced a cipher in Keboola: the second keeps the replacement.
    files, files_with_live_ciphers = files_with_live_values(rules, wanted, existing, applied, ignore)
    if files.text == existing.content.text and not existing.overwritten:  # the usual case, and quick to tell
        return _for_equal(rules, decision, existing)
    sides = _Sides(rules, existing, applied, ignore)
    is_live = sides.is_live(files)
    if is_live and not existing.overwritten:
        return _for_equal(rules, decision, existing)
    if sides.loses_nothing(files):
        return _update(decision, files)

    if existing.baseline or applied:
        decision = replace(decision, drift=_drift(applied or files, existing))
    if overwrites_drift(rules):
        return _for_equal(rules, decision, existing) if is_live else _update(decision, files)
    is_file_unchanged = (
        rules.matches_record(files, existing.record)
        if existing.record and not applied
        else sides.is_applied(files)
    )
    if existing.baseline and (is_file_unchanged or sides.is_live(files_with_live_ciphers)):
        return _leave_drift(decision, existing)
    refusal = None if sides.loses_nothing(files_with_live_ciphers) else _conflict(existing, rules.live.target)
    return replace(_update(decision, files_with_live_ciphers), refusal=refusal)


def _for_equal(rules: Rules[Any], decision: Decision, existing: LiveResource) -> Decision:
    """The resource equals its file, so at most its record has to be written."""
    decision = replace(decision, intent=replace(decision.intent, wanted=existing.content))
    if decision.intent.lifts_protect:
        return replace(decision, action="update")
    if existing.record is None or existing.owner != rules.desired.owner:
        return replace(decision, action="adopt")
    return (
        decision if rules.is_record_current(existing.record, decision) else replace(decision, action="record")
    )


def _leave_drift(decision: Decision, existing: LiveResource) -> Decision:
    """The drift stays, but a new address or `protect` must still reach the record."""
    record = existing.record
    if record is None or (record.address, record.protect) == (decision.address, decision.intent.protect):
        return decision
    intent = replace(decision.intent, wanted=existing.content, leaves_drift=True)
    return replace(decision, action="update" if intent.lifts_protect else "record", intent=intent)


def _update(decision: Decision, wanted: Content) -> Decision:
    return replace(decision, action="update", intent=replace(decision.intent, wanted=wanted))


def _drift(before: Content, existing: LiveResource) -> OutsideChange:
    return OutsideChange(before, existing.overwritten or existing.content, existing.outside_versions)


def _conflict(existing: LiveResource, target: Target) -> Refusal:
    is_copy = not target.is_production and existing.record and existing.record.branch != target.branch_id
    if is_copy and existing.baseline and not existing.base:  # `pull` would undo the edits in the files
        reason = "It differs from what production last applied, and a branch has no history to show who changed what."
        return Refusal("conflict-in-branch", reason, (f"{_FILES_WIN} in this branch",))
    if existing.pulled:
        return Refusal(
            "changed-after-pull", "It was changed in Keboola after it was pulled.", _PULL_OR_OVERWRITE
        )
    if existing.baseline:
        return Refusal(CONFLICT, "It was changed both in the files and outside.", _PULL_OR_OVERWRITE)
    if existing.owner:  # `pull` leaves alone what another directory manages
        reason = f'It differs from its file, and from what "{existing.owner}" last applied.'
        return Refusal("differs-from-other-owner", reason, ("make the file say what is live", _FILES_WIN))
    reason = "It exists in Keboola, is not managed yet, and differs from its file."
    return Refusal(
        "not-managed-yet",
        reason,
        ("run `kbc-iac pull` to replace the file's values with Keboola's", _FILES_WIN),
    )
