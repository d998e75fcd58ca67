"""Plans the rollback of several environments.

A rollout may stop halfway, or change only some environments. In the others, the last apply is an older one that
has nothing to do with it. So the journals are compared first, and only those that the rollout reached are planned.
"""

from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from kbc_iac.commands.connect import connect
from kbc_iac.commands.plan_fleet import MAX_AT_ONCE
from kbc_iac.commands.plan_rollout import project_key
from kbc_iac.commands.project import Project
from kbc_iac.commands.read_history import read_histories
from kbc_iac.commands.roll_back import plan_undo
from kbc_iac.engine.apply.applier import check_ready
from kbc_iac.engine.rollback import last_apply_of, run_numbered, unknown_commit
from kbc_iac.keboola.connection_pool import Connections
from kbc_iac.kinds import KINDS
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, diagnostics_of, error, fatal
from kbc_iac.model.history import History
from kbc_iac.model.journal import Run, last_apply
from kbc_iac.model.plan import PlanAttempt, PlanOptions
from kbc_iac.render.history import run_name

_WhyLeftAlone = Callable[[Sequence[Run]], str | None]


class FleetRollback(NamedTuple):
    attempts: list[PlanAttempt]
    left_alone: dict[str, str]  # the other environments, each with the reason


def plan_fleet_rollback(projects: Sequence[Project], to: str | None, options: PlanOptions) -> FleetRollback:
    """Plans to undo the last rollout where it arrived, or else every apply since the commit `to`."""
    histories = read_histories(projects)
    if to is None:
        commit, why_left_alone = None, _outside_last_rollout(histories)
    else:
        commit, why_left_alone = _unchanged_since(histories, to)
    left_alone, chosen, first_in_project = {}, [], dict[Hashable, str]()
    for project, history in zip(projects, histories, strict=True):
        name, reason = history.environment, None
        if history.target:
            first = first_in_project.setdefault(project_key(project.workspace, name, history.target), name)
            reason = why_left_alone(history.runs) if first == name else f"it is the same project as {first}"
        if reason:
            left_alone[name] = reason
        else:
            chosen.append((project, history))
    with Connections() as connections, ThreadPoolExecutor(MAX_AT_ONCE) as pool:
        attempts = pool.map(lambda pair: _attempt(pair[0], pair[1], commit, options, connections), chosen)
        return FleetRollback(list(attempts), left_alone)


def _outside_last_rollout(histories: Sequence[History]) -> _WhyLeftAlone:
    """Finds the last rollout. Returns a function that says why a journal is not part of it, if it is not."""
    if unread := [history.environment for history in histories if history.failure]:
        # It may have reached only those, and then an older rollout would be taken for it.
        message = f"cannot tell which rollout was the last without the journal of {', '.join(unread)}"
        left_out = ",".join(f"!{name}" for name in unread)
        hint = f"nothing was changed; fix that, or add --env '{left_out}', or name a commit with --to"
        raise _failures(histories, error("unknown-rollout", message, hint))
    newest = last_apply(*(history.runs for history in histories))
    if newest is None:
        raise fatal(
            "nothing-to-roll-back", "no journal of these environments holds an apply that could be undone"
        )

    def why(journal: Sequence[Run]) -> str | None:
        own = last_apply(journal)
        if own is None:
            return "it has no apply to undo"
        if own is newest or own.shares_rollout(newest):
            return None
        return f"not part of that rollout; its last {run_name(own)} was at {own.at}"

    return why


def _unchanged_since(histories: Sequence[History], to: str) -> tuple[str, _WhyLeftAlone]:
    """Finds the whole name of a commit. Also returns a function that says if a journal has nothing after it."""
    runs = sorted((run for history in histories for run in history.runs), key=lambda run: run.moment)
    applied = last_apply_of(runs, to)
    if applied is None or applied.commit is None:
        if run_numbered(runs, to):
            message = f'"{to}" is the number of a run, and each environment numbers its own runs'
            raise fatal("unknown-commit", message, "give --to a commit, or choose one environment")
        raise _failures(histories, *unknown_commit(runs, to, "in these environments").diagnostics)
    commit = applied.commit
    first = next(run for run in runs if run.commit == commit and not run.undoes)

    def why(journal: Sequence[Run]) -> str | None:
        # A commit that changed nothing in an environment is not in its journal.
        own = last_apply_of(journal, commit)
        if own is None:
            own = last_apply(journal)
            is_unchanged = own is None or own.moment < first.moment
        else:
            later = tuple(run.number for run in journal if run.number > own.number)
            is_unchanged = not later or (journal[-1].finished and journal[-1].undoes == later[:-1] != ())
        return f"it has no apply to undo after commit {commit[:12]}" if is_unchanged else None

    return commit, why


def _failures(histories: Sequence[History], *more: Diagnostic) -> KbcIacError:
    named = (
        replace(problem, message=f"{problem.message} (in {history.environment})")
        for history in histories
        for problem in history.failure
    )
    return KbcIacError(*named, *more)


def _attempt(
    project: Project, history: History, commit: str | None, options: PlanOptions, connections: Connections
) -> PlanAttempt:
    if history.failure:
        return PlanAttempt(history.environment, None, history.failure)
    plan = None
    try:
        with connect(project, connections) as session:
            planned = plan_undo(project, session, commit, options, whole_rollout=True)
            if [run.number for run in planned.journal] != [run.number for run in history.runs]:
                raise fatal(
                    "stale-plan", "another run began while this one was planned", "run rollback again"
                )
            plan = planned
            check_ready(KINDS, session, plan, project.workspace.environ)
    except (KbcIacError, OSError) as failure:
        return PlanAttempt(history.environment, plan, diagnostics_of(failure))
    return PlanAttempt(history.environment, plan)
