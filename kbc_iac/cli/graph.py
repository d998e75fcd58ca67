import os

import click

from kbc_iac.cli import options


@click.command("graph")
@options.directory_and("[ADDRESS]")
@options.environment
@options.variables
def command(arguments: tuple[str, ...], env: str | None, variables: dict[str, str]) -> None:
    """Draw a flow or the whole project as Mermaid. Needs no token.

    With a configuration's address, it draws that one and its neighbours.
    """
    from kbc_iac.cli.output import reporting_errors
    from kbc_iac.commands.offline_reports import diagram
    from kbc_iac.commands.project import Workspace

    directory, addresses = options.split_directory(arguments, 1, optional=True)
    with reporting_errors():
        project = Workspace(directory, os.environ, variables).project(env)
        click.echo(diagram(project, next(iter(addresses), None)), nl=False)
