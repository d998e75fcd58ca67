import click

from kbc_iac.cli import options


@click.command("drift")
@options.projects
@options.output_format("text", "markdown", "json")
@click.option("--unmanaged", is_flag=True, help="Also list the configurations that no file manages.")
@options.full
@options.verbose
def command(chosen: options.ProjectChoice, output_format: str, unmanaged: bool, full: bool) -> int:
    """Show what was changed outside kbc-iac, by whom and when.

    It changes nothing. Exits with 2 if the live project and the files differ, and with 1 if it could not check.
    """
    from kbc_iac.cli.output import reporting_errors
    from kbc_iac.cli.print_plans import plan_and_print
    from kbc_iac.model.plan import DRIFT_CHECK

    with reporting_errors(output_format, chosen.env_text, as_drift=True):
        projects = chosen.workspace().projects(chosen.env_patterns)
    plans = plan_and_print(projects, DRIFT_CHECK, output_format, unmanaged=unmanaged, full=full)
    if sum(plan.is_conclusive for plan in plans) < len(projects):
        return 1
    return 2 if any(plan.differs for plan in plans) else 0
