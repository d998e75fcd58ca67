"""Decides what to do about one resource by comparing its file, its state in Keboola, and what was last applied."""

from dataclasses import replace
from functools import partial
from typing import Any

from kbc_iac.compare.equality import same
from kbc_iac.compare.three_way_merge import includes_changes, merge
from kbc_iac.engine.plan.decision import Decision, OutsideChange
from kbc_iac.engine.plan.keep_or_rotate_secrets import secret_uses
from kbc_iac.engine.plan.kind_rules import Rules
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.desired import Resource
from kbc_iac.model.json_values import Pointer
from kbc_iac.model.live import LiveResource
from kbc_iac.model.plan import Intent
from kbc_iac.model.refusal import Refusal

CONFLICT = "conflict"

FILES_WIN = "pass --overwrite-drift to make the files win"


def decide(rules: Rules[Any], key: ResourceKey) -> Decision:
    """Decides whether apply should create, update or delete one resource, or leave it alone."""
    resource = rules.desired.resources.get(key)
    existing = rules.live.resources.get(key)
    ignore = rules.ignored_paths(key)
    if resource is None:
        return rules.adjust(_for_removed_file(rules, existing or rules.live.gone[key], ignore))
    if resource.drop:
        return rules.adjust(_for_drop(rules, resource, existing))
    wanted = rules.to_apply(resource)
    intent = Intent(existing, wanted, resource.protect, ignore, secret_uses(wanted, rules.desired))
    decision = Decision(key, resource.address, intent)
    if existing is not None:
        return rules.adjust(_for_existing(rules, decision, wanted, existing))
    if deleted := rules.deleted_outside(key):
        decision = replace(decision, drift=OutsideChange(deleted.content, None, deleted.outside_versions))
    stays_deleted = deleted and not rules.overwrites_drift(key)
    return rules.adjust(replace(decision, action=None if stays_deleted else "create"))


def _for_drop(rules: Rules[Any], resource: Resource, existing: LiveResource | None) -> Decision:
    """Decides about a file with `drop: true`. It acts only on what we have a record of, and adopts nothing."""
    key = resource.content.key
    if existing is None and key in rules.live.gone:
        return Decision(key, resource.address, Intent(rules.live.gone[key], None), "release")
    is_ours = existing is not None and existing.baseline is not None
    return Decision(key, resource.address, Intent(existing, None), "delete" if is_ours else None)


def _for_removed_file(rules: Rules[Any], existing: LiveResource, ignore: tuple[Pointer, ...]) -> Decision:
    key, record = existing.content.key, existing.record
    intent = Intent(existing, None, bool(record and record.protect), ignore)
    decision = Decision(key, rules.live.address_of(key), intent, "delete")
    if key in rules.live.gone or rules.holds_data(existing.content):
        return replace(decision, action="release")
    applied = existing.baseline and existing.baseline.content
    if applied and same(rules.comparable(applied, ignore), rules.comparable(existing.content, ignore)):
        return decision
    refusal = None if rules.overwrites_drift(key) else _deletes_drift(rules, decision.address)
    return replace(decision, refusal=refusal, drift=_drift(applied or existing.content, existing))


def _for_existing(rules: Rules[Any], decision: Decision, wanted: Content, existing: LiveResource) -> Decision:
    applied = rules.last_applied(existing)
    ignore = decision.intent.ignore
    # The two differ only if someone has replaced a cipher in Keboola: the second keeps the replacement.
    files, files_with_live_ciphers = rules.with_live_values(wanted, existing, applied, ignore)
    if files.text == existing.content.text and not existing.overwritten:  # the usual case, and quick to tell
        return _for_equal(rules, decision, existing)
    comparable = partial(rules.comparable, ignore=ignore)
    base = comparable(applied) if applied else None
    live = comparable(existing.content)
    ours = comparable(files)
    theirs = comparable(existing.overwritten) if existing.overwritten else live
    equals_live = same(ours, live)
    if equals_live and not existing.overwritten:
        return _for_equal(rules, decision, existing)
    if base is not None and includes_changes(base, ours, theirs):
        return _update(decision, files)

    # From here on, Keboola has a change that the files lack.
    if existing.baseline or applied:
        decision = replace(decision, drift=_drift(applied or files, existing))
    if rules.overwrites_drift(decision.key):
        return _for_equal(rules, decision, existing) if equals_live else _update(decision, files)
    record = existing.record
    is_unedited = rules.matches_record(files, record) if record and not applied else same(ours, base)
    if existing.baseline and is_unedited:
        return _leave_drift(decision, existing)

    with_live_ciphers = comparable(files_with_live_ciphers)
    if existing.baseline and same(with_live_ciphers, live):
        return _leave_drift(decision, existing)
    if base is None or not includes_changes(base, with_live_ciphers, theirs):
        overlaps = base is not None and bool(merge(base, with_live_ciphers, theirs).conflicts)
        decision = replace(decision, refusal=_conflict(rules, existing, overlaps=overlaps))
    return _update(decision, files_with_live_ciphers)


def _for_equal(rules: Rules[Any], decision: Decision, existing: LiveResource) -> Decision:
    """Decides what to do when Keboola already matches the file. At most, the last-applied record is updated."""
    decision = replace(decision, intent=replace(decision.intent, wanted=existing.content))
    if decision.intent.lifts_protect:
        return replace(decision, action="update")
    if existing.record is None or existing.owner != rules.desired.owner:
        return replace(decision, action="adopt")
    return replace(decision, action=None if rules.is_record_current(existing.record, decision) else "record")


def _leave_drift(decision: Decision, existing: LiveResource) -> Decision:
    """Decides to keep a change that was made outside kbc-iac. A new address or `protect` is still recorded."""
    record = existing.record
    if record is None or (record.address, record.protect) == (decision.address, decision.intent.protect):
        return decision
    intent = replace(decision.intent, wanted=existing.content, leaves_drift=True)
    return replace(decision, action="update" if intent.lifts_protect else "record", intent=intent)


def _update(decision: Decision, wanted: Content) -> Decision:
    return replace(decision, action="update", intent=replace(decision.intent, wanted=wanted))


def _drift(before: Content, existing: LiveResource) -> OutsideChange:
    return OutsideChange(before, existing.overwritten or existing.content, existing.outside_versions)


def how_to_forget(rules: Rules[Any], address: str) -> str:
    return f"run {rules.command('forget', address)} to leave it in Keboola"


def _deletes_drift(rules: Rules[Any], address: str) -> Refusal:
    reason = "It was changed outside since the last apply, and deleting it would lose that."
    ways_out = ("pass --overwrite-drift to delete it anyway", how_to_forget(rules, address))
    return Refusal("deletes-drift", reason, ways_out)


def _conflict(rules: Rules[Any], existing: LiveResource, *, overlaps: bool) -> Refusal:
    """`overlaps` means that both sides have changed the same field, which `pull` does not settle."""
    target = rules.live.target
    pull = partial(rules.command, "pull")
    keep_live = f"run {pull()} to keep the live side"
    if overlaps:
        keep_live = f"write Keboola's value in the file wherever both changed it and run {pull()}"
    is_copy = not target.is_production and existing.record and existing.record.branch != target.branch_id
    if is_copy and existing.baseline and not existing.base:  # `pull` would undo the edits in the files
        reason = "It differs from what production last applied, and a branch has no history to show who changed what."
        return Refusal("conflict-in-branch", reason, (f"{FILES_WIN} in this branch",))
    if existing.pulled:
        reason = "It was changed in Keboola after it was pulled."
        return Refusal("changed-after-pull", reason, (keep_live, FILES_WIN))
    if existing.baseline:
        return Refusal(CONFLICT, "It was changed both in the files and outside.", (keep_live, FILES_WIN))
    if existing.owner:  # `pull` leaves alone what another directory manages
        reason = f'It differs from its file, and from what "{existing.owner}" last applied.'
        return Refusal("differs-from-other-owner", reason, ("make the file say what is live", FILES_WIN))
    reason = "It exists in Keboola, is not managed yet, and differs from its file."
    if rules.desired.shares_files:  # a plain pull would only list the differences
        command = pull("--as-variables", "--as-override")
        keep_live = f"run {command} to keep Keboola's values in {rules.desired.environment}"
    else:
        keep_live = f"run {pull()} to replace the file's values with Keboola's"
    return Refusal("not-managed-yet", reason, (keep_live, FILES_WIN))
