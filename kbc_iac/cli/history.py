import click

from kbc_iac.cli import options


@click.command("history")
@options.projects
@options.output_format("text", "json")
@click.option("--full", is_flag=True, help="List every change of a run, not only the first ten.")
@options.verbose
def command(chosen: options.ProjectChoice, output_format: str, full: bool) -> int:
    """List the last applies, destroys and rollbacks.

    It changes nothing. To go back to a run, pass its number to `rollback --to`.
    """
    from kbc_iac.cli.output import console, print_json, reporting_errors, say
    from kbc_iac.commands.read_history import read_histories
    from kbc_iac.model.diagnostics import KbcIacError
    from kbc_iac.render.history import history_json, history_lines
    from kbc_iac.render.json_report import fleet_json
    from kbc_iac.render.terminal import print_diagnostics, print_styled

    with reporting_errors(output_format, chosen.env_text):
        histories = read_histories(chosen.workspace().projects(chosen.env_patterns))
    if len(histories) == 1 and histories[0].failure:
        with reporting_errors(output_format, histories[0].environment):
            raise KbcIacError(*histories[0].failure)
    if output_format == "json":
        print_json(fleet_json(list(map(history_json, histories))))
    else:
        for history in histories:
            if history is not histories[0]:
                say()
            print_styled(console(), history_lines(history, full=full))
            print_diagnostics(history.failure, console(stderr=True))
    return 1 if any(history.failure for history in histories) else 0
