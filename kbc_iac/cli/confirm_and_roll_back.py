"""Says which runs a rollback undoes, shows its plan, and applies it once it is approved."""

from collections.abc import Iterable, Sequence

from kbc_iac.cli.apply_fleet import End, Fleet
from kbc_iac.cli.confirm_and_apply import confirm_and_apply
from kbc_iac.cli.options import ApplyFlags
from kbc_iac.cli.output import console, say
from kbc_iac.commands.connect import connect
from kbc_iac.commands.identify_rollout import new_rollout_id
from kbc_iac.commands.project import Project
from kbc_iac.commands.roll_back import plan_undo
from kbc_iac.commands.roll_back_fleet import plan_fleet_rollback
from kbc_iac.engine.rollback import last_apply_of, run_numbered
from kbc_iac.model.content import CONFIG
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.history import History
from kbc_iac.model.journal import Rollout, Run, last_apply
from kbc_iac.model.plan import Plan, PlanOptions
from kbc_iac.render.history import run_name
from kbc_iac.render.terminal import print_plan
from kbc_iac.render.terminal_fleet import print_fleet_plan


def roll_back_one(
    project: Project, to: str | None, options: PlanOptions, flags: ApplyFlags, *, full: bool
) -> int:
    with connect(project) as session:
        plan = plan_undo(project, session, to, options)
        if to:
            _say_if_ambiguous(plan.journal, to)
        for run in _undone(plan):
            say(f"Undoing the {'rollback' if run.undoes else run_name(run)} at {run.at}.")
        print_plan(plan, console(), full=full)
        exit_code = confirm_and_apply(project, session, plan, flags)
    if exit_code == 0:
        _say_what_is_left([plan])
    return exit_code


def roll_back_fleet(
    projects: Sequence[Project],
    selection: Sequence[str],
    to: str | None,
    options: PlanOptions,
    flags: ApplyFlags,
    *,
    keep_going: bool,
    full: bool,
) -> int:
    attempts, left_alone, histories = plan_fleet_rollback(projects, selection, to, options)
    plans = [attempt.plan for attempt in attempts if attempt.plan]
    _say_list(
        "Undoing the last rollout:" if to is None else "Undoing:",
        (
            f"{plan.environment}: run-{run.number}, the {run_name(run)} at {run.at}"
            for plan in plans
            for run in _undone(plan)
        ),
    )
    _say_list("Left alone:", (f"{name}: {reason}" for name, reason in left_alone.items()))
    if not attempts:
        say("There is nothing to undo.")
        return 0
    print_fleet_plan(attempts, console(), full=full)
    rollout = Rollout(id=new_rollout_id(projects[0].workspace.environ))
    ends = Fleet("rollback", projects, attempts, flags, rollout, keep_going=keep_going).confirm_and_apply()
    if left_alone:
        say(f"Left alone ({len(left_alone):,}): {', '.join(left_alone)}")
    done = [plan for plan in plans if ends[plan.environment] is End.DONE]
    settled = {*left_alone, *(plan.environment for plan in done)}
    _say_if_commit_stays([history for history in histories if history.environment in settled], done)
    _say_what_is_left(done)
    return 0 if all(end.is_success for end in ends.values()) else 1


def _undone(plan: Plan) -> list[Run]:
    return [run for run in plan.journal if run.number in plan.undoes]


def _say_if_ambiguous(journal: Sequence[Run], to: str) -> None:
    by_commit = last_apply_of(journal, to)
    by_number = run_numbered(journal, to)
    if by_commit and by_number and by_commit is not by_number:
        taken = f"--to {to} is taken as run-{by_commit.number}, the {run_name(by_commit)}"
        say(f"{taken}. For the run with that number, write --to run-{to}.", stderr=True)


def _say_list(title: str, items: Iterable[str]) -> None:
    if lines := [f"  {item}" for item in items]:
        for line in (title, *lines, ""):
            say(line)


def _say_if_commit_stays(histories: Sequence[History], done: Sequence[Plan]) -> None:
    """Names each environment that is still on a commit which this rollback has taken out of another."""
    undone = {plan.environment: plan.undoes for plan in done}

    def commit_now(environment: str, journal: Sequence[Run]) -> str | None:
        last = last_apply([run for run in journal if run.number not in undone.get(environment, ())])
        return last.applied_commit if last else None

    gone = {
        run.applied_commit
        for plan in done
        for run in _undone(plan)
        if run.applied_commit != commit_now(plan.environment, plan.journal)
    }
    for history in histories:
        name = history.environment
        commit = commit_now(name, history.runs)
        if history.target and commit and commit in gone:
            command = hinted_command(name, history.target, "rollback")
            say(f"{name} is still on commit {commit[:12]}. To undo its last apply too, run {command}.")


def _say_what_is_left(plans: Sequence[Plan]) -> None:
    """Says what a finished rollback has not undone: the files, and the data."""
    if changes := [change for plan in plans for change in plan.changes]:
        # A destroy or a rollback did not come from the files, so undoing one leaves nothing to revert.
        if applies := [run for plan in plans for run in _undone(plan) if run.command == "apply"]:
            # Uncommitted edits are applied at a commit too, and to revert that one would undo something else.
            are_commits = all(run.delivers_commit for run in applies)
            undo = "revert the commit" if are_commits else "undo the edits in your files"
            say(f"Now {undo} too, or the next apply makes these changes again.")
        if any(change.key.kind == CONFIG for change in changes):
            say("Table data is not rolled back: what jobs have written since stays.")
