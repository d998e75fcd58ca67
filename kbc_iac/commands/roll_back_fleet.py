"""Plans the rollback of several environments.

A rollout may stop halfway, or change only some environments. In the others, the last apply is an older one that
has nothing to do with it. So the journals are compared first, and only those that the rollout reached are planned.
"""

from collections.abc import Hashable, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from kbc_iac.commands.connect import connect
from kbc_iac.commands.plan_fleet import MAX_AT_ONCE
from kbc_iac.commands.project import Project, project_key
from kbc_iac.commands.read_history import read_histories
from kbc_iac.commands.roll_back import plan_undo
from kbc_iac.engine.apply.applier import check_ready
from kbc_iac.engine.rollback import last_apply_of, run_numbered, unknown_commit
from kbc_iac.keboola.connection_pool import Connections
from kbc_iac.kinds import KINDS
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, diagnostics_of, error, fatal
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.history import History
from kbc_iac.model.journal import RUN_ROW, Run, last_apply, standing_applies
from kbc_iac.model.plan import PlanAttempt, PlanOptions
from kbc_iac.render.history import run_name


class FleetRollback(NamedTuple):
    attempts: list[PlanAttempt]
    left_alone: dict[str, str]  # the other environments, each with the reason
    histories: list[History]  # one for each project whose journal was read


class _Choice(NamedTuple):
    """What to do in one environment. By default, its part of the last rollout is undone."""

    why_left_alone: str | None = None
    back_to: str | None = None  # the last run that stays


def plan_fleet_rollback(
    projects: Sequence[Project], selection: Sequence[str], to: str | None, options: PlanOptions
) -> FleetRollback:
    """Plans to undo the last rollout where it arrived, or else all since the commit `to`. `selection` is `--env`."""
    histories = read_histories(projects)
    choices = _last_rollout(histories, selection) if to is None else _since(to, histories, selection)
    left_alone: dict[str, str] = {}
    first_in_project: dict[Hashable, History] = {}
    to_plan = []
    for project, history, choice in zip(projects, histories, choices, strict=True):
        name = history.environment
        reason = choice.why_left_alone
        if history.target:
            first = first_in_project.setdefault(project_key(project.workspace, name, history.target), history)
            reason = reason if first is history else f"it is the same project as {first.environment}"
        if reason and not history.failure:
            left_alone[name] = reason
        else:
            to_plan.append(partial(_attempt, project, history, choice.back_to, options))
    with Connections() as connections, ThreadPoolExecutor(MAX_AT_ONCE) as pool:
        attempts = list(pool.map(lambda attempt: attempt(connections), to_plan))
    return FleetRollback(attempts, left_alone, list(first_in_project.values()))


def _last_rollout(histories: Sequence[History], selection: Sequence[str]) -> list[_Choice]:
    if unread := [history.environment for history in histories if history.failure]:
        # It may have reached only those, and then an older rollout would be taken for it.
        message = f"cannot tell which rollout was the last without the journal of {', '.join(unread)}"
        hint = "nothing was changed; fix that"
        if others := _command_without(unread, histories, selection):
            hint += f", or name a commit with --to, or roll back only the others with {others}"
        raise _failures(histories, error("unknown-rollout", message, hint))
    newest = last_apply(*(history.runs for history in histories))
    if newest is None:
        message = "no journal of these environments holds an apply that could be undone"
        raise fatal("nothing-to-roll-back", message)

    def choose(own: Run | None) -> _Choice:
        if own is None:
            return _Choice("it has no apply to undo")
        if own is newest or own.shares_rollout(newest):
            return _Choice()
        return _Choice(f"not part of that rollout; its last {run_name(own)} was at {own.at}")

    return [choose(last_apply(history.runs)) for history in histories]


def _since(to: str, histories: Sequence[History], selection: Sequence[str]) -> list[_Choice]:
    """Works out how far back each environment must go to be as it was at a commit. Raises if one cannot."""
    runs = sorted((run for history in histories for run in history.runs), key=lambda run: run.moment)
    applied = last_apply_of(runs, to)
    if applied is None or applied.commit is None:
        if run_numbered(runs, to):
            message = f'"{to}" is the number of a run, and each environment numbers its own runs'
            raise fatal("unknown-commit", message, "give --to a commit, or choose one environment")
        raise _failures(histories, *unknown_commit(runs, to, "in these environments").diagnostics)
    short = applied.commit[:12]
    first = next(run for run in runs if run.applied_commit == applied.commit)
    older = {run.applied_commit for run in runs if run.applied_commit and run.moment < first.moment}
    choices, too_short = [], []
    for history in histories:
        later = _runs_after(history.runs, first, older)
        if not later:
            choices.append(_Choice(f"it has no apply to undo after commit {short}"))
        elif kept := history.runs[: -len(later)]:
            choices.append(_Choice(back_to=f"{RUN_ROW}{kept[-1].number}"))
        else:  # a new environment would be emptied, and a pruned journal cannot undo it all
            too_short.append(history.environment)
    if too_short:
        message = f"the journal of {', '.join(too_short)} does not go back as far as commit {short}"
        others = _command_without(too_short, histories, selection, "--to", short)
        hint = f"nothing was changed; roll back only the others with {others}"
        raise fatal("unknown-commit", message, hint)
    return choices


def _runs_after(journal: Sequence[Run], first: Run, older_commits: Set[str]) -> Sequence[Run]:
    """Returns the runs to undo, to take one environment back to a commit. `first` is its first apply anywhere."""
    if own := last_apply_of(journal, first.commit or ""):
        later = journal[journal.index(own) + 1 :]
        return () if _last_undoes_the_rest(later) else later
    # A commit that changed nothing here is not in this journal, so go by the time.
    # A later wave may get an older commit after the canary has got this one.
    on_their_way = set(older_commits)
    for position, run in enumerate(journal):
        if run.moment > first.moment and not run.undoes and run.applied_commit not in on_their_way:
            stands = any(standing.number >= run.number for standing in standing_applies(journal))
            return journal[position:] if stands else ()
        if run.finished and run.applied_commit:
            on_their_way.discard(run.applied_commit)
    return ()


def _last_undoes_the_rest(runs: Sequence[Run]) -> bool:
    rest = tuple(run.number for run in runs[:-1])
    return bool(rest) and runs[-1].finished and runs[-1].undoes == rest


def _command_without(
    names: Sequence[str], histories: Sequence[History], selection: Sequence[str], *arguments: str
) -> str | None:
    """Writes out the rollback of the other environments, if any. A bare `!name` would select all but that one."""
    patterns = ",".join([*selection, *(f"!{name}" for name in names)])
    target = next((one.target for one in histories if one.target and one.environment not in names), None)
    return hinted_command(patterns, target, "rollback", *arguments) if target else None


def _failures(histories: Sequence[History], *more: Diagnostic) -> KbcIacError:
    named = (
        replace(problem, message=f"{problem.message} (in {history.environment})")
        for history in histories
        for problem in history.failure
    )
    return KbcIacError(*named, *more)


def _attempt(
    project: Project, history: History, to: str | None, options: PlanOptions, connections: Connections
) -> PlanAttempt:
    if history.failure:
        return PlanAttempt(history.environment, None, history.failure)
    plan = None
    try:
        with connect(project, connections) as session:
            planned = plan_undo(project, session, to, options, whole_rollout=True)
            if [run.number for run in planned.journal] != [run.number for run in history.runs]:
                message = "another run began while this one was planned"
                raise fatal("stale-plan", message, "run rollback again")
            plan = planned
            check_ready(KINDS, session, plan, project.workspace.environ)
    except (KbcIacError, OSError) as failure:
        return PlanAttempt(history.environment, plan, diagnostics_of(failure))
    return PlanAttempt(history.environment, plan)
