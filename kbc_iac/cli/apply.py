from pathlib import Path
from typing import Any

import click

from kbc_iac.cli import options


@click.command("apply")
@options.projects
@click.option(
    "--create-branch",
    is_flag=True,
    help="If the --branch does not exist, create it from production once the plan is approved.",
)
@click.option(
    "--plan",
    "plan_file",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Apply a plan that `plan --out` saved, without asking.",
)
@click.option("--expect-digest", metavar="DIGEST", help="Stop unless the plan has this digest.")
@options.keep_going
@options.full
@options.plan_options
@options.apply_flags
@options.verbose
def command(
    chosen: options.ProjectChoice,
    flags: options.ApplyFlags,
    plan_file: Path | None,
    expect_digest: str | None,
    keep_going: bool,
    full: bool,
    **plan_flags: Any,
) -> int:
    """Show the plan, ask for confirmation, and make the changes."""
    from kbc_iac.cli.apply_fleet import apply_fleet
    from kbc_iac.cli.confirm_and_apply import confirm_and_apply
    from kbc_iac.cli.output import console
    from kbc_iac.commands.make_plan import connect_and_plan
    from kbc_iac.commands.saved_plans import open_saved_plan, read_saved
    from kbc_iac.engine.apply.applier import check_digest
    from kbc_iac.model.plan import PlanOptions
    from kbc_iac.render.terminal import print_plan

    plan_options = PlanOptions(**plan_flags)
    if chosen.create_branch and not chosen.branch:
        raise click.UsageError("--create-branch needs --branch NAME")
    if plan_file is not None and plan_options != PlanOptions():
        raise click.UsageError("a saved plan is applied as it is; give these options to `plan` instead")
    saved = read_saved(plan_file) if plan_file else None
    projects = chosen.workspace().projects(chosen.env_patterns or ([saved.environment] if saved else []))
    options.require_one_environment("--plan", plan_file, projects)
    options.require_one_environment("--expect-digest", expect_digest, projects)
    if len(projects) > 1:
        return apply_fleet(projects, plan_options, flags, keep_going=keep_going, full=full)
    (project,) = projects
    planning = open_saved_plan(project, saved) if saved else connect_and_plan(project, plan_options)
    with planning as (session, plan):
        print_plan(plan, console(), full=full)
        check_digest(plan, expect_digest)
        flags = flags._replace(auto_approve=True) if saved else flags
        return confirm_and_apply(project, session, plan, flags)
