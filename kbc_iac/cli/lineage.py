from collections.abc import Sequence
from pathlib import Path

import click

from kbc_iac.cli import options


def _split(context: click.Context, _parameter: object, arguments: Sequence[str]) -> str | None:
    """Takes `[DIR] [SUBJECT]` apart. One argument alone is the subject, unless it is a path or holds a project."""
    if len(arguments) > 2:
        raise click.UsageError("give one subject, such as out.c-shop.orders, after the optional directory")
    words = list(arguments)
    has_directory = len(words) == 2 or any(map(_is_directory, words))
    context.params["directory"] = Path(words.pop(0) if has_directory else ".")
    return words[0] if words else None


def _is_directory(argument: str) -> bool:
    return Path(argument).name != argument or Path(argument, "kbc-iac.toml").is_file()


@click.command("lineage")
@options.directory_and("[SUBJECT]", "subject", _split)
@options.fleet
@options.variables
@options.pass_project_choice
@options.output_format("text", "mermaid", "html", "json")
def command(chosen: options.ProjectChoice, subject: str | None, output_format: str) -> None:
    """Show where a table or a column comes from, and where it goes. Needs no token.

    SUBJECT is an address, a table's id or TABLE.COLUMN. Without one, it shows the whole project.
    With several environments, it follows linked buckets from one to the next.
    """
    from kbc_iac.cli.output import console, print_json, reporting_errors, say
    from kbc_iac.commands.trace_lineage import trace_lineage
    from kbc_iac.lineage_report.html_page import lineage_page
    from kbc_iac.lineage_report.json_report import lineage_json
    from kbc_iac.lineage_report.mermaid_diagram import lineage_diagram
    from kbc_iac.lineage_report.text_tree import ASCII_BRANCHES, tree_lines

    with reporting_errors(output_format, chosen.env_text):
        lineage = trace_lineage(chosen.workspace().projects(chosen.env_patterns), subject)
    if output_format == "json":
        print_json(lineage_json(lineage))
    elif output_format == "html":
        click.echo(lineage_page(lineage), nl=False)
    elif output_format == "mermaid":
        click.echo(lineage_diagram(lineage), nl=False)
    else:
        branches = ASCII_BRANCHES if console().options.ascii_only else {}
        for line in tree_lines(lineage):
            say(line.translate(branches))
