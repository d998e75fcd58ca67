from typing import Any

import click

from kbc_iac.cli import options


@click.command("rollback")
@options.projects
@click.option(
    "--to",
    metavar="COMMIT|RUN",
    help="Undo every apply since this commit was applied, or since this run of `history`, such as run-7.",
)
@click.option(
    "--overwrite-drift", is_flag=True, help="Also undo later outside changes to the same resources."
)
@options.allow_deletes
@options.keep_going
@options.full
@options.apply_flags
@options.verbose
def command(
    chosen: options.ProjectChoice,
    flags: options.ApplyFlags,
    to: str | None,
    keep_going: bool,
    full: bool,
    **plan_flags: Any,
) -> int:
    """Undo the last apply. Run it again to undo the one before.

    With several environments, it undoes the last rollout, and leaves alone those that it did not change.
    """
    from kbc_iac.cli.confirm_and_roll_back import roll_back_fleet, roll_back_one
    from kbc_iac.model.plan import PlanOptions

    projects = chosen.workspace().projects(chosen.env_patterns)
    plan_options = PlanOptions(**plan_flags)
    if len(projects) > 1:
        return roll_back_fleet(
            projects, chosen.env_patterns, to, plan_options, flags, keep_going=keep_going, full=full
        )
    return roll_back_one(projects[0], to, plan_options, flags, full=full)
