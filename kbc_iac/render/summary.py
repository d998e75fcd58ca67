"""Counts the changes in plans, and writes the summary sentences that the terminal and Markdown both show."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from kbc_iac.engine.kind_display import Display
from kbc_iac.engine.plan.destroy import command_of
from kbc_iac.kinds import KINDS
from kbc_iac.model.diagnostics import Place, location
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.journal import Action
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.live import Target
from kbc_iac.model.plan import (
    BOOKKEEPING,
    Comparison,
    Difference,
    Drift,
    ResourceDiff,
    ShownChange,
    ShownPlan,
)
from kbc_iac.syntax.printable_text import as_json, counted

SIGNS: Mapping[Action, str] = {"create": "+", "restore": "+", "update": "~", "migrate": "~", "delete": "-"}
OVERVIEW = "Overview"
DRIFT_TITLES = {"changed": "Changed outside", "deleted": "Deleted outside"}
NOT_YET_APPLIED = "In the files but not yet applied"
PENDING_DELETIONS = "Deletions not yet applied"
NO_VERSION = "Keboola keeps no version of this change, so it cannot tell who made it."
ROWS_HAVE_NO_TRASH = "Rows have no trash: they are deleted for good, with their state."
DATA_LOSS = "DATA WILL BE DESTROYED"
STORAGE_HAS_NO_TRASH = "Storage has no trash. Apply takes a snapshot of each table first, and prints its id."

_BOOKKEEPING_VERBS = {"adopt": "adopt", "record": "update the last-applied record of", "release": "release"}


def display_of(item: ResourceDiff) -> Display:
    return KINDS[item.key.kind].display_type(item)


def count_resources(items: Sequence[ResourceDiff]) -> str:
    """Counts resources in words: "2 configurations", or "2 resources" if they are of different kinds."""
    nouns = {display_of(item).noun for item in items}
    return counted(len(items), nouns.pop() if len(nouns) == 1 else Display.noun)


def visible_changes(plan: ShownPlan) -> list[ShownChange]:
    """Returns the changes that a report lists. A change to kbc-iac's own metadata is listed only if it is blocked."""
    return [change for change in plan.changes if change.action not in BOOKKEEPING or change.blocked]


def drift_and_changes(plan: ShownPlan) -> list[Drift | ShownChange]:
    return [*plan.drift, *visible_changes(plan)]


def alarms(change: ShownChange) -> str:
    """Returns what a list of changes must not hide about one, such as " (blocked)". It is usually empty."""
    causes = {"blocked": change.blocked, "destroys data": change.data_loss}
    words = [word for word, cause in causes.items() if cause]
    return f" ({', '.join(words)})" if words else ""


def without_empty_fields(document: JsonObject) -> JsonObject:
    return {key: value for key, value in document.items() if value}


def field_differences(comparison: Comparison) -> tuple[Difference, ...]:
    """Lists the fields that changed. For a created or deleted resource, that means all its non-empty fields."""
    before, after = comparison.before, comparison.after
    fields = without_empty_fields(before or after or {}).items() if None in (before, after) else ()
    if before is None:
        return (*(Difference("added", (key,), after=value) for key, value in fields), *comparison.diff)
    return (*(Difference("removed", (key,), value) for key, value in fields), *comparison.diff)


def shown_differences(comparison: Comparison) -> tuple[Difference, ...]:
    """Like `field_differences`, but for people: an item that has moved in its list is still the same item."""
    return comparison.diff_with_moves or field_differences(comparison)


def deleted_rows(change: ShownChange) -> list[JsonObject]:
    """Returns the rows that an update deletes. The rows of a configuration that is deleted whole do not count."""
    is_row = display_of(change).is_row
    return [diff.before for diff in change.diff if diff.kind == "removed" and is_row(diff.path)]


def count_rows(rows: int | None) -> str:
    return "an unknown number of rows" if rows is None else counted(rows, "row")


def data_losses(plan: ShownPlan) -> list[tuple[ShownChange, str]]:
    """Returns each change that destroys data, with words such as "the table in.c-shop.orders (1,204 rows)"."""
    losses = []
    for change in plan.changes:
        if loss := change.data_loss:
            losses.append((change, f"{loss.what} ({count_rows(loss.rows)})"))
    return losses


def count_changes(*plans: ShownPlan) -> Counter[str]:
    """Counts the changes by action, such as "create". It also counts "data_loss", "blocked" and so on."""
    changes = [change for plan in plans for change in plan.changes]
    counts = Counter[str](change.action for change in changes)
    counts["deleted_rows"] = sum(len(deleted_rows(change)) for change in changes)
    counts["data_loss"] = sum(bool(change.data_loss) for change in changes)
    counts["blocked"] = sum(bool(change.blocked) for change in changes)
    counts["errors"] = sum(finding.severity == "error" for plan in plans for finding in plan.diagnostics)
    return counts


def plan_sentence(counts: Counter[str]) -> str:
    if not any(counts[action] for action in SIGNS):
        return "No changes."
    shown = [action for action in SIGNS if action not in ("restore", "migrate") or counts[action]]
    sentence = f"Plan: {', '.join(f'{counts[action]:,} to {action}' for action in shown)}."
    if counts["deleted_rows"]:
        sentence += f" {counted(counts['deleted_rows'], 'row')} to delete for good."
    if counts["data_loss"]:
        sentence += f" {counted(counts['data_loss'], 'change')} will DESTROY DATA."
    return sentence


def refusal_sentence(counts: Counter[str]) -> str | None:
    obstacles = {"blocked change": counts["blocked"], "error": counts["errors"]}
    reasons = " and ".join(counted(number, noun) for noun, number in obstacles.items() if number)
    return f"This plan cannot be applied: {reasons}." if reasons else None


def metadata_sentence(*plans: ShownPlan) -> str | None:
    """Returns a sentence about the changes that write only kbc-iac's own metadata, or None if there are none."""
    parts = [
        f"{verb} {count_resources(changes)}"
        for action, verb in _BOOKKEEPING_VERBS.items()
        if (changes := [change for plan in plans for change in plan.changes if change.action == action])
    ]
    will = "will also" if any(plan.has_changes for plan in plans) else "will still"
    return f"Apply {will} {' and '.join(parts)}. That writes only kbc-iac's own metadata." if parts else None


def plan_drift_advice(*plans: ShownPlan) -> str:
    """Returns advice on keeping or undoing the drift. Omits `--overwrite-drift` if the plans already use it."""
    overwrites = all(plan.overwrites_drift for plan in plans if plan.drift)
    # Destroy and rollback do not go by the files, so a pull is no help.
    if plans and (command := command_of(plans[0])) != "apply":
        does = f"{command.title()} {'deletes' if command == 'destroy' else 'undoes'} what was changed outside"
        return f"{does} too." if overwrites else f"{does} only with `--overwrite-drift`."
    if overwrites and _can_be_overwritten(plans):
        return f"This plan undoes what was done outside. To keep it instead, run {_pull_drift(plans)}."
    return drift_advice(*plans)


def drift_advice(*plans: ShownPlan) -> str:
    keep = f"To keep what was done outside, run {_pull_drift(plans)}."
    if _can_be_overwritten(plans):
        return f"{keep} To undo it, apply with `--overwrite-drift`."
    return f"{keep} `--overwrite-drift` undoes other changes, but never Keboola's migration of a flow."


def _pull_drift(plans: Sequence[ShownPlan]) -> str:
    drifted = [plan for plan in plans if plan.drift]
    if len(drifted) == 1:
        return hinted_command(drifted[0].environment, drifted[0].target, "pull")
    return "`kbc-iac pull --env NAME` for each environment"


def _can_be_overwritten(plans: Sequence[ShownPlan]) -> bool:
    return all(drift.can_be_overwritten for plan in plans for drift in plan.drift)


def count_drift(*plans: ShownPlan) -> Counter[str]:
    """Counts the resources "changed" or "deleted" outside kbc-iac, and the file changes that are still "unapplied"."""
    counts = Counter[str](drift.kind for plan in plans for drift in plan.drift)
    counts["unapplied"] = sum(len(visible_changes(plan)) + len(plan.waiting) for plan in plans)
    return counts


def drift_sentence(counts: Counter[str], *, is_complete: bool) -> str | None:
    if not counts.total():
        return "No drift." if is_complete else None  # an incomplete check must not look like a clean one
    outside = f"{counts['changed']:,} changed outside, {counts['deleted']:,} deleted outside"
    return f"Drift: {outside}, {counts['unapplied']:,} not yet applied."


def target_name(target: Target) -> str:
    branch = "" if target.is_production else f", branch {as_json(target.branch_name)}"
    return f"project {as_json(target.project_name)} ({target.project_id}) on {target.host}{branch}"


def replacement_note(change: ShownChange, quote: Callable[[str], str] = str) -> str | None:
    """Says what a `migrate` does with the resource that it leaves."""
    old = change.replaces
    return old and f"It replaces {quote(str(old))}, which {display_of(change).when_replaced(old)}."


def where_written(item: ShownChange | Drift, quote: Callable[[str], str] = str) -> str:
    """Names the file of a change. For a module's resource, that is the line and the instance."""
    if not (place := item.in_module):
        return quote(str(item.file))
    return f"{quote(location(Place(*place)))}, for {quote(str(place.instance))}"
