import click

from kbc_iac.cli import options


@click.command("forget")
@options.project_and_address()
@options.branch
@options.auto_approve
@options.lock_timeout
@options.verbose
def command(chosen: options.ProjectChoice, address: str, auto_approve: bool, lock_timeout: float) -> None:
    """Stop managing a resource, and leave it in Keboola."""
    from kbc_iac.cli.output import confirm, say
    from kbc_iac.commands.connect import connect
    from kbc_iac.commands.forget_resource import find_managed, forget
    from kbc_iac.engine.apply.applier import check_rights
    from kbc_iac.model.storage_ids import BUCKET, TABLE

    project = chosen.project()
    with connect(project) as session:
        check_rights(session)
        addresses = find_managed(address, session, project.owner)
        for key, name in addresses.items():
            say(f"  {name} ({key})")
        confirm(f"Stop managing these in {project.environment.name}?", auto_approve=auto_approve)
        forget(project, session, addresses, lock_timeout)
    say(f"No longer managed in {project.environment.name}; nothing else was changed there.")
    say("Remove it from the files, or the next apply adopts it again.")
    # Removing the file of a bucket or a table only releases it.
    keeps_data = all(key.kind in (BUCKET, TABLE) for key in addresses)
    if len(project.workspace.settings.environments) > 1 and not keeps_data:
        say("Removing the file deletes it in the other environments, unless you run `forget` there too.")
