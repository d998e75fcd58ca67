from pathlib import Path
from typing import Any

import click

from kbc_iac.cli import options


@click.command("plan")
@options.projects
@options.output_format("text", "markdown", "json")
@click.option(
    "--out", type=click.Path(path_type=Path, dir_okay=False), help="Save the plan for `apply --plan`."
)
@click.option("--detailed-exitcode", is_flag=True, help="Exit with 2 if apply would change something.")
@options.full
@options.plan_options
@options.verbose
def command(
    chosen: options.ProjectChoice,
    output_format: str,
    out: Path | None,
    detailed_exitcode: bool,
    full: bool,
    **flags: Any,
) -> int:
    """Show what apply would change, without changing anything."""
    from kbc_iac.cli.output import reporting_errors, say
    from kbc_iac.cli.print_plans import plan_and_print
    from kbc_iac.model.plan import PlanOptions

    workspace = chosen.workspace()
    with reporting_errors(output_format, chosen.env_text):
        projects = workspace.projects(chosen.env_patterns)
    options.require_one_environment("--out", out, projects)
    plans = plan_and_print(projects, PlanOptions(**flags), output_format, full=full, save_to=out)
    is_single_text_plan = output_format == "text" and len(projects) == 1
    if is_single_text_plan and not (plans[0].changes or workspace.sources.resources):
        say("There are no resource files yet. Write one, or run `kbc-iac pull`.", stderr=True)
    if sum(plan.can_apply for plan in plans) < len(projects):
        return 1
    return 2 if detailed_exitcode and any(plan.has_changes for plan in plans) else 0
