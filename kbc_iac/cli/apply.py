import os
from pathlib import Path
from typing import Any

import click

from kbc_iac.cli import options


@click.command("apply")
@options.directory
@options.fleet
@options.branch
@click.option(
    "--create-branch",
    is_flag=True,
    help="If that branch does not exist, create it from production once the plan is approved.",
)
@options.variables
@options.auto_approve
@click.option(
    "--plan",
    "plan_file",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Apply this saved plan, without asking.",
)
@click.option("--expect-digest", metavar="DIGEST", help="Stop unless the plan has this digest.")
@options.planning
@options.parallelism
@options.lock_timeout
@options.verbose
def command(
    directory: Path,
    env: list[str],
    branch: str | None,
    create_branch: bool,
    variables: dict[str, str],
    auto_approve: bool,
    plan_file: Path | None,
    expect_digest: str | None,
    parallelism: int,
    lock_timeout: float,
    **plan_options: Any,
) -> int:
    """Plan, ask, and make the changes."""
    from kbc_iac.cli.apply_fleet import roll_out
    from kbc_iac.cli.confirm_and_apply import approve_and_apply
    from kbc_iac.cli.output import confirm, console, reporting_errors, say
    from kbc_iac.commands.create_branch import in_new_branch
    from kbc_iac.commands.make_plan import planning
    from kbc_iac.commands.project import Workspace
    from kbc_iac.commands.saved_plans import open_saved_plan, read_saved
    from kbc_iac.engine.apply.applier import check_digest, check_ready, has_work
    from kbc_iac.kinds import KINDS
    from kbc_iac.model.plan import PlanOptions
    from kbc_iac.render.terminal import print_plan

    chosen = PlanOptions(**plan_options)
    if create_branch and not branch:
        raise click.UsageError("--create-branch needs --branch NAME")
    if plan_file is not None and chosen != PlanOptions():
        raise click.UsageError("a saved plan is applied as it is; give these options to `plan` instead")
    with reporting_errors():
        saved = read_saved(plan_file) if plan_file else None
        workspace = Workspace(directory, os.environ, variables, branch, create_branch)
        projects = workspace.projects(env or ([saved.environment] if saved else []))
        options.require_one(projects, {"--plan": plan_file, "--expect-digest": expect_digest})
        if len(projects) > 1:
            return roll_out(projects, chosen, auto_approve, parallelism, lock_timeout)
        (project,) = projects
        with open_saved_plan(project, saved) if saved else planning(project, chosen) as (session, plan):
            print_plan(plan, console())
            check_digest(plan, expect_digest)
            is_approved = auto_approve or bool(saved)
            if not session.is_preview:
                return approve_and_apply(project, session, plan, is_approved, parallelism, lock_timeout)
            check_ready(KINDS, session, plan, workspace.environ)
            if has_work(plan):
                question = f'Create the branch "{branch}" in {plan.environment}, and apply this there?'
                confirm(question, auto_approve=is_approved)
            with in_new_branch(session, plan, workspace.environ) as (in_branch, its_plan):
                say(f'Created the branch "{branch}".', stderr=True)
                return approve_and_apply(project, in_branch, its_plan, True, parallelism, lock_timeout)
