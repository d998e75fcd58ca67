import os

import click

from kbc_iac.cli import options


@click.command("explain")
@options.directory_and("ADDRESS")
@options.environment
@options.variables
def command(arguments: tuple[str, ...], env: str | None, variables: dict[str, str]) -> None:
    """Show where each value of a configuration or a flow comes from. Needs no token."""
    from kbc_iac.cli.output import console, reporting_errors
    from kbc_iac.commands.offline_reports import explanation
    from kbc_iac.commands.project import Workspace
    from kbc_iac.explain.terminal_report import explanation_lines
    from kbc_iac.render.indented_lines import print_lines, report_masker

    directory, [address] = options.split_directory(arguments, 1)
    with reporting_errors():
        project = Workspace(directory, os.environ, variables).project(env)
        found = explanation(project, address)
        masker = report_masker(project.sensitive)
        print_lines(explanation_lines(found, masker), masker, console())
