from typing import TYPE_CHECKING, Any

import click

from kbc_iac.cli import options

if TYPE_CHECKING:
    from kbc_iac.commands.project import Project


@click.command("destroy")
@options.project
@click.option("--branch", "branch_name", metavar="NAME", help="Delete this development branch instead.")
@options.variables
@click.option("--overwrite-drift", is_flag=True, help="Also delete what was changed outside.")
@options.allow_deletes
@options.full
@options.apply_flags
@options.verbose
def command(
    chosen: options.ProjectChoice,
    flags: options.ApplyFlags,
    branch_name: str | None,
    full: bool,
    **plan_flags: Any,
) -> int:
    """Remove all that is managed in one environment, or a branch.

    Configurations and flows go to the trash, and `rollback` brings them back. Buckets, tables and vault variables
    stay in Keboola, and are no longer managed.

    With --branch, the development branch is deleted for good, with its buckets.
    """
    if branch_name is None:
        return _destroy_environment(chosen.project(), flags, full, plan_flags)
    if not branch_name.strip():  # an unset variable in a script must not turn this on production
        raise click.UsageError("--branch is empty; name a development branch")
    if plan_flags["overwrite_drift"] or plan_flags["allow_deletes"] is not None:
        raise click.UsageError("a branch is deleted whole; leave out --allow-deletes and --overwrite-drift")
    _destroy_branch(chosen.project(), branch_name, flags)
    return 0


def _destroy_environment(
    project: "Project", flags: options.ApplyFlags, full: bool, plan_flags: dict[str, Any]
) -> int:
    from kbc_iac.cli.confirm_and_apply import confirm_and_apply
    from kbc_iac.cli.output import console, say
    from kbc_iac.commands.connect import connect
    from kbc_iac.commands.plan_destroy import plan_destroy
    from kbc_iac.render.terminal import print_plan, print_styled, section

    name = project.environment.name
    files = project.desired  # so that a mistake in them is reported before any request
    with connect(project) as session:
        plan = plan_destroy(session, files, **plan_flags)
        if not plan.changes:
            say(f'Nothing to destroy: the owner "{project.owner}" manages nothing in {name}.')
            return 0
        print_plan(plan, console(), full=full)
        released = [change for change in plan.changes if change.action == "release"]
        lines = [(f"  {change.address} ({change.id})", "none") for change in released]
        print_styled(console(), section("Left as they are in Keboola, and no longer managed", lines))
        say()
        if plan.can_apply:
            say(f'This removes everything that the owner "{project.owner}" manages in {name}.')
        exit_code = confirm_and_apply(project, session, plan, flags)
    if exit_code:
        return exit_code
    if plan.has_changes:  # a release is not in the journal
        say(f"`kbc-iac rollback --env {name}` brings back what was deleted.")
    say(f"The files are unchanged, so the next apply to {name} manages all of it again.")
    return 0


def _destroy_branch(project: "Project", name: str, flags: options.ApplyFlags) -> None:
    from kbc_iac.cli.output import confirm, console, say
    from kbc_iac.commands.connect import connect
    from kbc_iac.commands.delete_branch import branch_to_delete, delete_branch, plan_deletion
    from kbc_iac.render import summary
    from kbc_iac.render.terminal import paragraph, print_styled, section

    environment = project.environment.name
    with connect(project) as session:
        deletion = plan_deletion(environment, session, branch_to_delete(session, name))
        buckets = "No snapshot is taken of its buckets." if deletion.buckets else "It has no buckets."
        print_styled(
            console(),
            [(f"Environment {environment}: {summary.target_name(session.target)}", "bold")],
            section(summary.DATA_LOSS, ((f"  - {bucket}", "bold red") for bucket in deletion.buckets)),
            paragraph(
                (f'The branch "{name}" will be deleted, with every change that was made in it.', "bold"),
                (f"{buckets} Nothing can bring a branch back.", "none"),
            ),
        )
        warning = "This DESTROYS DATA. " if deletion.buckets else ""
        confirm(f'{warning}Delete the branch "{name}" of {environment}?', auto_approve=flags.auto_approve)
        delete_branch(session, deletion)
    say(f'Deleted the branch "{name}".')
