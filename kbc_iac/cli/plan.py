import os
from pathlib import Path
from typing import Any

import click

from kbc_iac.cli import options


@click.command("plan")
@options.directory
@options.fleet
@options.branch
@options.variables
@options.output_format("text", "markdown", "json")
@click.option(
    "--out", type=click.Path(path_type=Path, dir_okay=False), help="Save the plan, for `apply --plan`."
)
@click.option("--detailed-exitcode", is_flag=True, help="Exit with 2 if apply would change something.")
@options.planning
@options.verbose
def command(
    directory: Path,
    env: list[str],
    branch: str | None,
    variables: dict[str, str],
    output_format: str,
    out: Path | None,
    detailed_exitcode: bool,
    **planning: Any,
) -> int:
    """Show what apply would change. Only reads."""
    from kbc_iac.cli.output import reporting_errors, say
    from kbc_iac.cli.print_plans import print_report, report_fleet
    from kbc_iac.commands.make_plan import planned
    from kbc_iac.commands.project import Workspace
    from kbc_iac.model.plan import PlanOptions

    with reporting_errors(output_format, ",".join(env) or None):
        projects = Workspace(directory, os.environ, variables, branch).projects(env)
    options.require_one(projects, {"--out": out})
    if len(projects) > 1:
        plans = report_fleet(projects, PlanOptions(**planning), output_format)
    else:
        with reporting_errors(output_format, projects[0].environment.name):
            plan = planned(projects[0], PlanOptions(**planning))
            if out is not None:
                from kbc_iac.commands.saved_plans import save_plan

                if save_plan(plan, out, directory):
                    say(f"Saved the plan to {out}.", stderr=True)
            print_report(plan, output_format)
            if output_format == "text" and not (plan.changes or projects[0].workspace.sources.resources):
                say("There are no resource files yet. Write one, or run `kbc-iac pull`.", stderr=True)
        plans = [plan]
    if sum(plan.can_apply for plan in plans) < len(projects):
        return 1
    return 2 if detailed_exitcode and any(plan.has_changes for plan in plans) else 0
