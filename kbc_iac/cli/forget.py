import os

import click

from kbc_iac.cli import options


@click.command("forget")
@options.directory_and("ADDRESS")
@options.environment
@options.branch
@options.auto_approve
@options.lock_timeout
@options.verbose
def command(
    arguments: tuple[str, ...], env: str | None, branch: str | None, auto_approve: bool, lock_timeout: float
) -> None:
    """Stop managing a resource, and leave it in Keboola."""
    from kbc_iac.cli.output import confirm, reporting_errors, say
    from kbc_iac.commands.apply_plan import holder_name
    from kbc_iac.commands.connect import connect
    from kbc_iac.commands.forget_resource import forget, managed_under
    from kbc_iac.commands.project import Workspace
    from kbc_iac.engine.apply.applier import ApplyOptions, check_rights

    directory, (address,) = options.split_directory(arguments, 1)
    with reporting_errors():
        project = Workspace(directory, os.environ, branch=branch).project(env)
        with connect(project) as session:
            check_rights(session)
            chosen = managed_under(address, session, project.owner)
            for key, name in chosen.items():
                say(f"  {name} ({key})")
            confirm(f"Stop managing these in {project.environment.name}?", auto_approve=auto_approve)
            holder = holder_name(project.workspace, session)
            forget(session, chosen, ApplyOptions(holder, os.environ, lock_timeout=lock_timeout))
    say(f"No longer managed in {project.environment.name}; nothing else was changed there.")
    say("Remove it from the files, or the next apply adopts it again.")
    if len(project.workspace.settings.environments) > 1:
        say("Forget it in each other environment that should keep it: there, removing the file deletes it.")
