"""Applies to several environments: asks once, follows the order of kbc-iac.toml, and stops at the first failure."""

from collections.abc import Sequence
from threading import Event

from kbc_iac.cli.confirm_and_apply import (
    apply_with_progress,
    create_missing_branch,
    data_loss_warning,
    stop_on_signals,
)
from kbc_iac.cli.options import ApplyFlags
from kbc_iac.cli.output import EXPECTED_ERRORS, confirm, console, say
from kbc_iac.commands.apply_plan import check_target
from kbc_iac.commands.connect import connect
from kbc_iac.commands.plan_fleet import plan_fleet
from kbc_iac.commands.project import Project
from kbc_iac.engine.apply.applier import has_work
from kbc_iac.model.diagnostics import diagnostics_of
from kbc_iac.model.plan import PlanAttempt, PlanOptions
from kbc_iac.render.terminal import print_diagnostics
from kbc_iac.render.terminal_fleet import print_fleet_plan
from kbc_iac.syntax.printable_text import counted


def apply_fleet(projects: Sequence[Project], options: PlanOptions, flags: ApplyFlags, *, full: bool) -> int:
    """Plans all the environments, asks once, and applies them one by one. Returns the exit code."""
    attempts = plan_fleet(projects, options, to_apply=True)
    print_fleet_plan(attempts, console(), full=full)
    if question := _question(attempts):
        warning = data_loss_warning(attempt.plan for attempt in attempts if attempt.plan)
        confirm(warning + question, auto_approve=flags.auto_approve)
    with stop_on_signals() as stop:
        for index, (project, attempt) in enumerate(zip(projects, attempts, strict=True)):
            if stop.is_set():
                return _print_summary(attempts[:index], [], attempts[index:])
            if not _apply_environment(project, attempt, flags, stop):
                return _print_summary(attempts[:index], [attempt], attempts[index + 1 :])
    return _print_summary(attempts, [], [])


def _question(attempts: Sequence[PlanAttempt]) -> str | None:
    """Returns the question to ask before applying, or None if nothing would be written."""
    first_failure = next((index for index, attempt in enumerate(attempts) if attempt.failure), len(attempts))
    names = [attempt.environment for attempt in attempts[:first_failure] if _has_work(attempt)]
    if not names:
        return None
    question = f"Apply this to {counted(len(names), 'environment')}, in this order: {', '.join(names)}?"
    if first_failure == len(attempts):
        return question
    failed, *rest = attempts[first_failure:]
    why = "cannot be applied" if failed.plan else "could not be planned"
    left = f", and leaves the {len(rest):,} after it alone" if rest else ""
    return f"Apply will stop at {failed.environment}, which {why}{left}. {question}"


def _apply_environment(project: Project, attempt: PlanAttempt, flags: ApplyFlags, stop: Event) -> bool:
    """Applies one environment's plan, or prints why it cannot. Returns whether the environment succeeded."""
    plan, failure = attempt.plan, attempt.failure
    if not failure and not _has_work(attempt) and not project.workspace.create_branch:
        return True
    say()
    say(f"Environment {attempt.environment}:")
    if plan and not failure:
        try:
            with connect(project) as session:
                check_target(plan.target, plan.environment, project, session)
                with create_missing_branch(project, session, plan) as (session, plan):
                    return apply_with_progress(project, session, plan, flags, stop)
        except EXPECTED_ERRORS as refusal:
            failure = diagnostics_of(refusal)
    print_diagnostics(failure, console(stderr=True))
    return False


def _print_summary(
    done: Sequence[PlanAttempt], failed: Sequence[PlanAttempt], not_attempted: Sequence[PlanAttempt]
) -> int:
    """Prints which environments were applied, failed or were not attempted, and returns the exit code."""
    lists = {
        "Applied": [attempt for attempt in done if _has_work(attempt)],
        "Nothing to do": [attempt for attempt in done if not _has_work(attempt)],
        "Failed": failed,
        "Not attempted": not_attempted,
    }
    say()
    for title, attempts in lists.items():
        if attempts:
            say(f"{title} ({len(attempts):,}): {', '.join(attempt.environment for attempt in attempts)}")
    if failed and not_attempted:
        say("Fix the error and apply again; what is done is not repeated. Or name only the others in --env.")
    return 1 if failed or not_attempted else 0


def _has_work(attempt: PlanAttempt) -> bool:
    return attempt.plan is not None and has_work(attempt.plan)
