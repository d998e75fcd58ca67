import click

from kbc_iac.cli import options


@click.command("explain")
@options.project_and_address()
@options.variables
def command(chosen: options.ProjectChoice, address: str) -> None:
    """Show where each value of a configuration or a flow comes from. Needs no token."""
    from kbc_iac.cli.output import console
    from kbc_iac.explain.explanation import explain
    from kbc_iac.explain.terminal_report import explanation_lines
    from kbc_iac.model.content import CONFIG
    from kbc_iac.render.indented_lines import print_lines, report_masker

    project = chosen.project()
    desired, scope = project.compiled
    explanation = explain(address, desired.of_kind(CONFIG), scope)
    masker = report_masker(project.sensitive)
    print_lines(explanation_lines(explanation, masker), masker, console())
