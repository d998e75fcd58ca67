import os
from pathlib import Path

import click

from kbc_iac.cli import options


@click.command("drift")
@options.directory
@options.fleet
@options.branch
@options.variables
@options.output_format("text", "markdown", "json")
@click.option("--unmanaged", is_flag=True, help="Also list the configurations that no file manages.")
@options.verbose
def command(
    directory: Path,
    env: list[str],
    branch: str | None,
    variables: dict[str, str],
    output_format: str,
    unmanaged: bool,
) -> int:
    """Show who changed what outside, and when. Only reads.

    Exits with 2 if the live project and the files differ, and with 1 if it could not check.
    """
    from kbc_iac.cli.output import reporting_errors
    from kbc_iac.cli.print_plans import print_report, report_fleet
    from kbc_iac.commands.make_plan import planned
    from kbc_iac.commands.project import Workspace
    from kbc_iac.model.plan import PlanOptions

    with reporting_errors(output_format, ",".join(env) or None, as_drift=True):
        projects = Workspace(directory, os.environ, variables, branch).projects(env)
    if len(projects) > 1:
        plans = report_fleet(projects, PlanOptions(), output_format, as_drift=True, unmanaged=unmanaged)
    else:
        with reporting_errors(output_format, projects[0].environment.name, as_drift=True):
            plans = [planned(projects[0], PlanOptions())]
            print_report(plans[0], output_format, as_drift=True, unmanaged=unmanaged)
    if sum(plan.is_conclusive for plan in plans) < len(projects):
        return 1
    return 2 if any(plan.differs for plan in plans) else 0
