"""Makes the plans of `plan` and `drift`, and prints them in the format that was asked for."""

from collections.abc import Sequence

import click

from kbc_iac.cli.output import console, print_json
from kbc_iac.commands.project import Project
from kbc_iac.model.plan import Plan, PlanOptions


def print_report(plan: Plan, output_format: str, *, as_drift: bool = False, unmanaged: bool = False) -> None:
    if output_format == "json":
        from kbc_iac.render.json_report import plan_json

        print_json(plan_json(plan, unmanaged=unmanaged))
    elif output_format == "markdown":
        from kbc_iac.render.markdown import drift_markdown, plans_markdown

        click.echo(
            drift_markdown([plan], unmanaged=unmanaged) if as_drift else plans_markdown([plan]), nl=False
        )
    else:
        from kbc_iac.render.terminal import print_drift, print_plan

        if as_drift:
            print_drift(plan, console(), unmanaged=unmanaged)
        else:
            print_plan(plan, console())


def report_fleet(
    projects: Sequence[Project],
    options: PlanOptions,
    output_format: str,
    *,
    as_drift: bool = False,
    unmanaged: bool = False,
) -> list[Plan]:
    """Returns the plans that could be made. The report tells of the other environments."""
    from kbc_iac.commands.plan_fleet import plan_fleet

    attempts = plan_fleet(projects, options)
    plans = [attempt.plan for attempt in attempts if attempt.plan]
    failures = {attempt.environment: attempt.failure for attempt in attempts if not attempt.plan}
    if output_format == "json":
        from kbc_iac.render.json_report import attempt_json, fleet_json

        print_json(fleet_json([attempt_json(attempt, unmanaged=unmanaged) for attempt in attempts]))
    elif output_format == "markdown":
        from kbc_iac.render.markdown import drift_markdown, plans_markdown

        if as_drift:
            click.echo(drift_markdown(plans, failures=failures, unmanaged=unmanaged), nl=False)
        else:
            click.echo(plans_markdown(plans, failures=failures), nl=False)
    else:
        from kbc_iac.render.terminal_fleet import print_fleet_drift, print_fleet_plan

        if as_drift:
            print_fleet_drift(attempts, console(), unmanaged=unmanaged)
        else:
            print_fleet_plan(attempts, console())
    return plans
