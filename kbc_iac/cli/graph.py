import click

from kbc_iac.cli import options


@click.command("graph")
@options.project_and_address(optional=True)
@options.variables
def command(chosen: options.ProjectChoice, address: str | None) -> None:
    """Draw a flow or the whole project as Mermaid. Needs no token.

    Given a configuration's address, it draws that configuration and what is linked to it.
    """
    from kbc_iac.commands.draw_diagram import draw_diagram

    click.echo(draw_diagram(chosen.project(), address), nl=False)
