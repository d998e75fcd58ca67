from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from kbc_iac.cli import options

if TYPE_CHECKING:
    from kbc_iac.engine.pull.finish_pull import Pulled


@click.command("pull")
@options.project
@options.branch
@options.variables
@click.option(
    "--new", is_flag=True, help="Also import the configurations and subscriptions that no file manages."
)
@click.option("--storage", is_flag=True, help="Also import the buckets and tables that no file manages.")
@click.option("--vault", is_flag=True, help="Also import the vault's variables that no file manages.")
@click.option(
    "--as-override", is_flag=True, help="Keep the changes to this environment: no other one changes."
)
@click.option(
    "--as-variables",
    is_flag=True,
    help="Make a variable of each single value that differs here. Add --as-override to keep the rest too.",
)
@click.option(
    "--only",
    metavar="GLOB",
    multiple=True,
    help="An address, a name, component/id, a Storage id or folder:NAME, with what it needs. Repeats.",
)
@options.verbose
def command(
    chosen: options.ProjectChoice,
    new: bool,
    as_override: bool,
    as_variables: bool,
    only: tuple[str, ...],
    **areas: bool,
) -> int:
    """Update the files from Keboola. Changes nothing in Keboola.

    In a directory with no resources, it imports every configuration. After that, it merges the changes made outside
    kbc-iac, and exits with 1 if any of them conflicts with the files. If the project already has a file's
    configuration under another id, pull links the file to that id.
    """
    from kbc_iac.cli.output import console, say
    from kbc_iac.commands.pull_and_move import pull
    from kbc_iac.engine.pull.kind_puller import PullOptions
    from kbc_iac.model.diagnostics import has_errors
    from kbc_iac.render.terminal import print_diagnostics

    project = chosen.project()
    asked = [area for area in areas if areas[area]]
    pulled = pull(project, PullOptions(only, new, as_override, asked, as_variables))
    for line in _report(pulled, project.environment.name, project.workspace.branch, as_variables):
        say(line)
    if not (pulled.texts or pulled.skipped or pulled.diagnostics or project.workspace.sources.resources):
        say("There is nothing in Keboola to import. Write a resource file, then `plan` and `apply`.")
    if pulled.diagnostics:
        print_diagnostics(pulled.diagnostics, console(stderr=True))
    return int(has_errors(pulled.diagnostics))


def _report(pulled: "Pulled", environment: str, branch: str | None, as_variables: bool) -> Iterator[str]:
    signs = [_sign(pulled, file) for file in pulled.texts]
    yield from (f"  {sign} {file}" for sign, file in zip(signs, pulled.texts, strict=True))
    way_out = "To keep these values, pull again with --as-variables, --as-override or both"
    if as_variables:
        way_out = "These cannot be variables; to keep them, pull again with --as-override"
    lists = {
        f"Paired with their twins, in the `ids` of {environment}:": pulled.paired,
        f"Variables for what differs in {environment}:": pulled.made_variables,
        f"Different in {environment}. {way_out}:": pulled.differences,
        **pulled.kind_reports,
        f"Variables with a new value in {environment}:": pulled.variables,
        f"Secrets that were set in Keboola, and that {environment} now keeps:": pulled.accepted_secrets,
        "Secrets, which stay in Keboola. To apply elsewhere, supply each as KBC_SECRET_<NAME>:": pulled.new_secrets,
        "Findings that came from Keboola, now under `allow`. Take one out to see it in a plan:": [
            f"{address}: {', '.join(codes)}" for address, codes in sorted(pulled.allowed.items())
        ],
        "Skipped:": pulled.skipped,
    }
    for title, items in lists.items():
        if items:
            yield from ("", title, *(f"  {item}" for item in items))
    if signs or any(lists.values()):
        yield ""
    added, changed, removed = map(signs.count, "+~-")
    counts = f"{added} added, {changed} changed, {removed} removed" if signs else "no file changed"
    source = f'the branch "{branch}" of {environment}' if branch else environment
    yield f"Pulled from {source}: {counts}."
    if pulled.notes:
        yield "Commit kbc-iac.pulled too: until the first apply, it tells your edits from those made in Keboola."
    if pulled.reaches:
        yield f"The files are shared, so this also reaches {', '.join(pulled.reaches)} with the next apply there."
    if pulled.reaches and pulled.can_be_kept_here:
        yield f"To keep it to {environment}, undo these edits and pull with --as-override."
    if pulled.unmanaged:
        yield f"Not managed here: {pulled.unmanaged} more in Keboola. A pull with --new imports them."


def _sign(pulled: "Pulled", file: str) -> str:
    if pulled.texts[file] is None:
        return "-"
    return "+" if file in pulled.new_files else "~"
