"""Plans a rollback. The journal takes the place of the files, and the ordinary planner does the rest."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from kbc_iac.engine.kind import Kinds
from kbc_iac.engine.plan.decide import CONFLICT
from kbc_iac.engine.plan.planner import make_plan
from kbc_iac.keboola.session import Session
from kbc_iac.model.address import Address
from kbc_iac.model.content import Content, ResourceKey, of_kind
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, fatal, warning
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.impact import Consequences, Impact
from kbc_iac.model.journal import RUN_ROW, JournalEntry, Run, standing_applies
from kbc_iac.model.live import Live, LiveProject
from kbc_iac.model.plan import Change, Plan, PlanOptions
from kbc_iac.model.refusal import Refusal

_Resource = TypeVar("_Resource", bound=Resource)


class Undo(NamedTuple):
    """What one kind's resources looked like before the runs that are being undone."""

    resources: Mapping[ResourceKey, Resource]  # without those that the runs added, or that are lost
    live: Live  # with baselines against which any later change by someone else is drift
    warnings: Sequence[Diagnostic] = ()


def runs_to_undo(
    journal: Sequence[Run], to: str | None, history: str, *, whole_rollout: bool = False
) -> list[Run]:
    """Picks the runs to undo: all after the commit or run `to`, or else the last standing apply and all after it.

    With `whole_rollout`, the applies just before that one go too, if they are of the same rollout.
    `history` is the command that lists this journal, for a hint.
    """
    if to is not None:
        return list(journal[journal.index(_run_named(journal, to, history)) + 1 :])
    applies = standing_applies(journal)
    if not applies:
        raise fatal("nothing-to-roll-back", "the journal holds no apply that could be undone")
    start = journal.index(applies.pop())
    while applies and applies[-1] is journal[start - 1]:
        run = journal[start]
        earlier = applies.pop()
        if not (_continues(run, earlier) or (whole_rollout and run.shares_rollout(earlier))):
            break
        start -= 1
    return list(journal[start:])


def last_apply_of(journal: Sequence[Run], commit: str) -> Run | None:
    """Returns the last apply of the commit that starts like this, or None unless exactly one commit does."""
    matching = [run for run in journal if commit and (run.applied_commit or "").startswith(commit)]
    return matching[-1] if len({run.commit for run in matching}) == 1 else None


def run_numbered(journal: Sequence[Run], text: str) -> Run | None:
    """Returns the run that `7` or `run-7` stands for."""
    return next((run for run in journal if text in (str(run.number), f"{RUN_ROW}{run.number}")), None)


def unknown_commit(journal: Sequence[Run], commit: str, where: str = "here") -> KbcIacError:
    known = dict.fromkeys(run.applied_commit[:12] for run in reversed(journal) if run.applied_commit)
    if known:
        hint = f"the journal knows, newest first: {', '.join(known)}"
    else:
        hint = f"no apply {where} ran in a git repository"
    message = f'"{commit}" is not the start of exactly one commit that was applied {where}'
    return fatal("unknown-commit", message, hint)


def plan_rollback(
    kinds: Kinds,
    session: Session,
    settings: Desired,  # its resources are not read
    live: LiveProject,
    options: PlanOptions,
    runs: Collection[int],
    impact_of: Callable[[Desired, Sequence[Change]], Sequence[Impact]] = lambda *_: (),
) -> Plan:
    """Makes a plan that returns the resources to how they were before the oldest of the given runs."""
    undone = [run for run in live.journal if runs and run.number >= min(runs)]
    earliest = {entry.key: entry for run in reversed(undone) for entry in run.entries}
    resources: dict[ResourceKey, Resource] = {}
    warnings: list[Diagnostic] = []
    by_kind = dict(live.by_kind)
    for name in sorted({key.kind for key in earliest}):
        kind = kinds[name]  # raises for a kind from a newer release
        undo = kind.undo(session, settings.owner, by_kind[name], of_kind(name, earliest.values()))
        resources |= undo.resources
        by_kind[name] = undo.live
        warnings += undo.warnings
    added = {key for key, entry in earliest.items() if entry.adds}
    lost = [_cannot_come_back(earliest[key]) for key in earliest if key not in resources and key not in added]
    if options.allow_deletes is None:  # or emptying the project, or a seeming rename, would be blocked
        options = replace(options, allow_deletes=settings.max_deletes)
    desired = replace(settings, resources=resources)
    live = replace(live, by_kind=by_kind)

    def trace(changes: Sequence[Change]) -> Consequences:
        # No findings: there are no files to put them in.
        return Consequences(impact=impact_of(desired, changes))

    plan = make_plan(kinds, desired, live, options, lambda _: lost + warnings, {*resources, *added}, trace)
    pull = hinted_command(plan.environment, plan.target, "pull")
    changes = filter(_is_needed, (_as_undo(change, earliest[change.key], pull) for change in plan.changes))
    return replace(plan, changes=tuple(changes), undoes=tuple(run.number for run in undone))


def _continues(run: Run, earlier: Run) -> bool:
    """Whether a run completed the work of an earlier apply that failed. A rollback undoes the two together."""
    begun = {} if earlier.finished else {entry.key: entry for entry in earlier.entries}
    return any(entry.continues(begun[entry.key]) for entry in run.entries if entry.key in begun)


def _run_named(journal: Sequence[Run], to: str, history: str) -> Run:
    """Finds the run that `--to` names. A commit can be all digits, and then wins over a run's number."""
    if run := last_apply_of(journal, to) or run_numbered(journal, to):
        return run
    (unknown,) = unknown_commit(journal, to).diagnostics
    runs = f"{history} lists the runs, which --to takes too"
    if to.startswith(RUN_ROW):
        raise fatal(unknown.code, f'the journal has no run "{to}"', runs)
    message = f"{unknown.message}, nor the number of a run" if to.isdigit() else unknown.message
    raise fatal(unknown.code, message, f"{unknown.hint}; {runs}")


def _cannot_come_back(entry: JournalEntry) -> Diagnostic:
    message = f"{entry.address} cannot come back: its history is gone, or it is no longer ours"
    hint = "revert the commits and plan, to see what the files can bring back"
    return warning("beyond-rollback", message, hint)


def _as_undo(change: Change, entry: JournalEntry, pull: str) -> Change:
    ways_out = (f"revert the commit and run {pull} to keep that change", "pass --overwrite-drift to lose it")
    conflict = Refusal(CONFLICT, "It was changed both by the apply and outside.", ways_out)
    refusals = tuple(conflict if refusal.code == CONFLICT else refusal for refusal in change.refusals)
    return replace(change, refusals=refusals, intent=replace(change.intent, undoing=entry))


def _is_needed(change: Change) -> bool:
    """Whether a rollback needs this change. It does not if it would only rewrite a record that is already right."""
    intent, record = change.intent, change.intent.record
    if change.action not in ("adopt", "record"):
        return True
    if intent.leaves_drift:
        return record is not None and record.protect != intent.protect
    return intent.undoing is not None and record != intent.undoing.record


def earlier_resource(entry: JournalEntry, content: Content, resource_type: type[_Resource]) -> _Resource:
    """Builds the resource that a rollback puts back, from its content before the change."""
    protect, ignore = (entry.record.protect, entry.record.ignore) if entry.record else (False, ())
    return resource_type(Address(entry.address), content, lambda _: Place(""), protect=protect, ignore=ignore)
