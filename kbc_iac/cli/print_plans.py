"""Makes the plans of `plan` and `drift`, and prints them in the format that was asked for."""

from collections.abc import Sequence
from pathlib import Path

import click

from kbc_iac.cli.output import console, print_json, reporting_errors, say
from kbc_iac.commands.make_plan import plan_project
from kbc_iac.commands.project import Project
from kbc_iac.model.plan import Plan, PlanAttempt, PlanOptions


def plan_and_print(
    projects: Sequence[Project],
    options: PlanOptions,
    output_format: str,
    *,
    full: bool,
    unmanaged: bool = False,
    save_to: Path | None = None,
) -> list[Plan]:
    """Plans each environment and prints one report. Returns the plans that could be made."""
    as_drift = options.is_drift_check
    if len(projects) > 1:
        from kbc_iac.commands.plan_fleet import plan_fleet

        attempts = plan_fleet(projects, options)
        _print_report(attempts, output_format, as_drift, unmanaged, full)
        return [attempt.plan for attempt in attempts if attempt.plan]
    (project,) = projects
    with reporting_errors(output_format, project.environment.name, as_drift=as_drift):
        plan, is_saved = plan_project(project, options), False
        if save_to:  # before printing, so that a failure to save is the only report
            from kbc_iac.commands.saved_plans import save_plan

            is_saved = save_plan(plan, save_to, project.workspace.directory)
        _print_report([PlanAttempt(plan.environment, plan)], output_format, as_drift, unmanaged, full)
    if is_saved:
        say(f"Saved the plan to {save_to}.", stderr=True)
    return [plan]


def _print_report(
    attempts: Sequence[PlanAttempt], output_format: str, as_drift: bool, unmanaged: bool, full: bool
) -> None:
    plans = [attempt.plan for attempt in attempts if attempt.plan]
    if output_format == "json":
        from kbc_iac.render.json_report import attempt_json, fleet_json

        print_json(fleet_json([attempt_json(attempt, unmanaged=unmanaged) for attempt in attempts]))
    elif output_format == "markdown":
        from kbc_iac.render.markdown import drift_markdown, plans_markdown

        failures = {attempt.environment: attempt.failure for attempt in attempts if not attempt.plan}
        if as_drift:
            click.echo(drift_markdown(plans, failures=failures, unmanaged=unmanaged, full=full), nl=False)
        else:
            click.echo(plans_markdown(plans, failures=failures, full=full), nl=False)
    elif len(attempts) > 1:
        from kbc_iac.render.terminal_fleet import print_fleet_drift, print_fleet_plan

        if as_drift:
            print_fleet_drift(attempts, console(), unmanaged=unmanaged, full=full)
        else:
            print_fleet_plan(attempts, console(), full=full)
    else:
        from kbc_iac.render.terminal import print_drift, print_plan

        if as_drift:
            print_drift(plans[0], console(), unmanaged=unmanaged, full=full)
        else:
            print_plan(plans[0], console(), full=full)
