"""Apply in several environments: one question, the declared order, and a stop at the first failure."""

from collections.abc import Sequence
from threading import Event

from kbc_iac.cli.confirm_and_apply import STOPPING, apply_approved, stopping_on_signals
from kbc_iac.cli.output import confirm, console, say
from kbc_iac.commands.apply_plan import check_target
from kbc_iac.commands.connect import connect
from kbc_iac.commands.create_branch import in_new_branch
from kbc_iac.commands.plan_fleet import plan_fleet
from kbc_iac.commands.project import Project
from kbc_iac.engine.apply.applier import has_work
from kbc_iac.model.diagnostics import KbcIacError, diagnostics_of
from kbc_iac.model.plan import PlanAttempt, PlanOptions
from kbc_iac.render.terminal import print_diagnostics
from kbc_iac.render.terminal_fleet import print_fleet_plan
from kbc_iac.syntax.printable_text import counted


def roll_out(
    projects: Sequence[Project],
    options: PlanOptions,
    auto_approve: bool,
    parallelism: int,
    lock_timeout: float,
) -> int:
    """The exit code."""
    attempts = plan_fleet(projects, options, to_apply=True)
    print_fleet_plan(attempts, console())
    if question := _question(attempts):
        confirm(question, auto_approve=auto_approve)
    finished = 0
    with stopping_on_signals(STOPPING) as stop:
        for project, attempt in zip(projects, attempts, strict=True):
            if stop.is_set():
                return _conclude(attempts, finished, has_failed=False)
            if not _take_turn(project, attempt, parallelism, lock_timeout, stop):
                return _conclude(attempts, finished, has_failed=True)
            finished += 1
    return _conclude(attempts, finished, has_failed=False)


def _question(attempts: Sequence[PlanAttempt]) -> str | None:
    """None where nothing would be written."""
    barrier = next((index for index, one in enumerate(attempts) if one.failure), len(attempts))
    names = [one.environment for one in attempts[:barrier] if _has_work(one)]
    if not names:
        return None
    question = f"Apply this to {counted(len(names), 'environment')}, in this order: {', '.join(names)}?"
    if barrier == len(attempts):
        return question
    failed, rest = attempts[barrier], len(attempts) - barrier - 1
    why = "cannot be applied" if failed.plan else "could not be planned"
    left = f", and leaves the {rest:,} after it alone" if rest else ""
    return f"Apply will stop at {failed.environment}, which {why}{left}. {question}"


def _take_turn(
    project: Project, attempt: PlanAttempt, parallelism: int, lock_timeout: float, stop: Event
) -> bool:
    """Whether the environment now matches the files."""
    plan, failure = attempt.plan, attempt.failure
    if not failure and not _has_work(attempt) and not project.workspace.create_branch:
        return True
    say()
    say(f"Environment {attempt.environment}:")
    if plan and not failure:
        try:
            with connect(project) as session:
                check_target(plan.target, plan.environment, project, session)
                if not session.is_preview:
                    return apply_approved(project, session, plan, parallelism, lock_timeout, stop)
                with in_new_branch(session, plan, project.workspace.environ) as (in_branch, its_plan):
                    say(f'Created the branch "{session.target.branch_name}".', stderr=True)
                    return apply_approved(project, in_branch, its_plan, parallelism, lock_timeout, stop)
        except (KbcIacError, OSError) as refusal:
            failure = diagnostics_of(refusal)
    print_diagnostics(failure, console(stderr=True))
    return False


def _conclude(attempts: Sequence[PlanAttempt], finished: int, *, has_failed: bool) -> int:
    done, waiting = attempts[:finished], finished + has_failed
    lists = {
        "Applied": [one for one in done if _has_work(one)],
        "Nothing to do": [one for one in done if not _has_work(one)],
        "Failed": attempts[finished:waiting],
        "Not attempted": attempts[waiting:],
    }
    say()
    for title, members in lists.items():
        if members:
            say(f"{title} ({len(members):,}): {', '.join(one.environment for one in members)}")
    if has_failed and attempts[waiting:]:
        say(
            "Mend it and apply again; what is done is not repeated. To go on without it, name the rest in --env."
        )
    return 0 if finished == len(attempts) else 1


def _has_work(attempt: PlanAttempt) -> bool:
    return attempt.plan is not None and has_work(attempt.plan)
