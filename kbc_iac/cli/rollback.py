import os
from pathlib import Path

import click

from kbc_iac.cli import options


@click.command("rollback")
@options.directory
@options.environment
@options.branch
@options.variables
@click.option("--to", "commit", metavar="COMMIT", help="Undo every apply after that of this commit.")
@options.auto_approve
@options.overwrite_drift
@options.allow_deletes
@options.parallelism
@options.lock_timeout
@options.verbose
def command(
    directory: Path,
    env: str | None,
    branch: str | None,
    variables: dict[str, str],
    commit: str | None,
    auto_approve: bool,
    overwrite_drift: bool,
    allow_deletes: int | None,
    parallelism: int,
    lock_timeout: float,
) -> int:
    """Undo the last apply. Run it again to undo the one before."""
    from kbc_iac.cli.confirm_and_apply import approve_and_apply
    from kbc_iac.cli.output import console, reporting_errors, say
    from kbc_iac.commands.connect import connect
    from kbc_iac.commands.project import Workspace
    from kbc_iac.commands.roll_back import plan_undo
    from kbc_iac.model.plan import PlanOptions
    from kbc_iac.render.terminal import print_plan

    with reporting_errors():
        project = Workspace(directory, os.environ, variables, branch).project(env)
        with connect(project) as session:
            chosen = PlanOptions(overwrite_drift=overwrite_drift, allow_deletes=allow_deletes)
            plan = plan_undo(project, session, commit, chosen)
            for run in (run for run in plan.journal if run.number in plan.undoes):
                apply = f"apply of commit {run.commit[:12]}" if run.commit else "apply"
                say(f"Undoing the {'rollback' if run.undoes else apply} at {run.at}.")
            print_plan(plan, console())
            exit_code = approve_and_apply(project, session, plan, auto_approve, parallelism, lock_timeout)
    if plan.changes and exit_code == 0:
        say("Now revert the commit too, or the next apply makes these changes again.")
        say("Table data is not rolled back: what jobs have written since stays.")
    return exit_code
