from typing import Any

import click

from kbc_iac.cli import options


@click.command("rollback")
@options.project
@options.branch
@options.variables
@click.option("--to", "commit", metavar="COMMIT", help="Undo every apply since this commit was applied.")
@click.option(
    "--overwrite-drift", is_flag=True, help="Also undo later outside changes to the same resources."
)
@options.allow_deletes
@options.full
@options.apply_flags
@options.verbose
def command(
    chosen: options.ProjectChoice,
    flags: options.ApplyFlags,
    commit: str | None,
    full: bool,
    **plan_flags: Any,
) -> int:
    """Undo the last apply. Run it again to undo the one before."""
    from kbc_iac.cli.confirm_and_apply import confirm_and_apply
    from kbc_iac.cli.output import console, say
    from kbc_iac.commands.connect import connect
    from kbc_iac.commands.roll_back import plan_undo
    from kbc_iac.model.content import CONFIG
    from kbc_iac.model.plan import PlanOptions
    from kbc_iac.render.terminal import print_plan

    project = chosen.project()
    with connect(project) as session:
        plan = plan_undo(project, session, commit, PlanOptions(**plan_flags))
        runs = [run for run in plan.journal if run.number in plan.undoes]
        for run in runs:
            apply = f"apply of commit {run.commit[:12]}" if run.commit else "apply"
            say(f"Undoing the {'rollback' if run.undoes else apply} at {run.at}.")
        print_plan(plan, console(), full=full)
        exit_code = confirm_and_apply(project, session, plan, flags)
    if plan.changes and exit_code == 0:
        undo = "revert the commit" if any(run.commit for run in runs) else "undo the edits in your files"
        say(f"Now {undo} too, or the next apply makes these changes again.")
        if any(change.key.kind == CONFIG for change in plan.changes):
            say("Table data is not rolled back: what jobs have written since stays.")
    return exit_code
