"""What a plan amounts to: the counts and the sentences that every format shares."""

from collections import Counter
from collections.abc import Mapping, Sequence

from kbc_iac.engine.display import Display
from kbc_iac.kinds import KINDS
from kbc_iac.model.journal import Action
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.live import Target
from kbc_iac.model.plan import BOOKKEEPING, Comparison, Difference, ResourceDiff, ShownChange, ShownPlan
from kbc_iac.syntax.printable_text import as_json, counted

SIGNS: Mapping[Action, str] = {"create": "+", "restore": "+", "update": "~", "delete": "-"}
DRIFT_TITLES = {"changed": "Changed outside", "deleted": "Deleted outside"}
NOT_YET_APPLIED = "In the files but not yet applied"
PENDING_DELETIONS = "Deletions not yet applied"
NO_VERSION = "Keboola keeps no version of this change, so it cannot tell who made it."
ROWS_HAVE_NO_TRASH = "Rows have no trash: they are deleted for good, with their state."
DRIFT_WAYS_OUT = (
    "To keep what was done outside, run `kbc-iac pull`. To undo it, apply with `--overwrite-drift`."
)


def display_of(subject: ResourceDiff) -> Display:
    return KINDS[subject.key.kind].display_type(subject)


def count_resources(subjects: Sequence[ResourceDiff]) -> str:
    """Returns "2 configurations", or "2 resources" if they are of different kinds."""
    nouns = {display_of(subject).noun for subject in subjects}
    return counted(len(subjects), nouns.pop() if len(nouns) == 1 else Display.noun)


def visible_changes(plan: ShownPlan) -> list[ShownChange]:
    """The changes to show one by one: all but those that only write our own metadata."""
    return [change for change in plan.changes if change.action not in BOOKKEEPING or change.blocked]


def without_defaults(document: JsonObject) -> JsonObject:
    """A configuration or a row, less its empty fields."""
    return {key: value for key, value in document.items() if value}


def field_differences(comparison: Comparison) -> tuple[Difference, ...]:
    """The diff, where a whole configuration that comes or goes counts as each of its fields."""
    before, after = comparison.before, comparison.after
    whole = []
    if before is None and after is not None:
        whole = [Difference("added", (key,), after=value) for key, value in without_defaults(after).items()]
    elif after is None and before is not None:
        whole = [Difference("removed", (key,), value) for key, value in without_defaults(before).items()]
    return (*whole, *comparison.diff)


def deleted_rows(change: ShownChange) -> list[JsonObject]:
    """The rows that go while their configuration stays."""
    is_row = display_of(change).is_row
    return [diff.before for diff in change.diff if diff.kind == "removed" and is_row(diff.path)]


def tally(*plans: ShownPlan) -> Counter[str]:
    """How many changes there are of each action, and `deleted_rows`, `blocked` and `errors`."""
    changes = [change for plan in plans for change in plan.changes]
    counts = Counter[str](change.action for change in changes)
    counts["deleted_rows"] = sum(len(deleted_rows(change)) for change in changes)
    counts["blocked"] = sum(bool(change.blocked) for change in changes)
    counts["errors"] = sum(found.severity == "error" for plan in plans for found in plan.diagnostics)
    return counts


def plan_sentence(counts: Counter[str]) -> str:
    if not any(counts[action] for action in SIGNS):
        return "No changes."
    shown = [action for action in SIGNS if action != "restore" or counts[action]]
    sentence = f"Plan: {', '.join(f'{counts[action]:,} to {action}' for action in shown)}."
    if counts["deleted_rows"]:
        return f"{sentence} {counted(counts['deleted_rows'], 'row')} to delete for good."
    return sentence


def refusal_sentence(counts: Counter[str]) -> str | None:
    obstacles = {"blocked change": counts["blocked"], "error": counts["errors"]}
    reasons = " and ".join(counted(number, noun) for noun, number in obstacles.items() if number)
    return f"This plan cannot be applied: {reasons}." if reasons else None


def bookkeeping_sentence(*plans: ShownPlan) -> str | None:
    parts = [
        f"{verb} {count_resources(changes)}"
        for action, verb in (("adopt", "adopts"), ("record", "renews its record of"))
        if (changes := [change for plan in plans for change in plan.changes if change.action == action])
    ]
    return f"Apply {' and '.join(parts)}, which writes only kbc-iac's own metadata." if parts else None


def drift_counts(*plans: ShownPlan) -> Counter[str]:
    """How many are `changed` and `deleted` outside, and how many are `unapplied`."""
    counts = Counter[str](drift.kind for plan in plans for drift in plan.drift)
    counts["unapplied"] = sum(len(visible_changes(plan)) + len(plan.waiting) for plan in plans)
    return counts


def drift_sentence(counts: Counter[str]) -> str:
    if not counts.total():
        return "No drift."
    return (
        f"Drift: {counts['changed']:,} changed outside, {counts['deleted']:,} deleted outside, "
        f"{counts['unapplied']:,} not yet applied."
    )


def target_name(target: Target) -> str:
    branch = "" if target.is_production else f", branch {as_json(target.branch_name)}"
    return f"project {as_json(target.project_name)} ({target.project_id}) on {target.host}{branch}"
