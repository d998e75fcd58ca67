import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from kbc_iac.cli import options


@click.command("new")
@options.directory_and("COMPONENT KEY")
@options.environment
@options.verbose
def command(arguments: tuple[str, ...], env: str | None) -> None:
    """Start the file of a configuration or a flow.

    COMPONENT is a component's id, such as keboola.ex-db-mysql, or `flow`. KEY becomes the file's name.
    With only part of a component's name, or nothing, it lists the components that match.
    """
    from kbc_iac.cli.output import say
    from kbc_iac.commands.new_resource import SeveralComponentsError, find_components, start_resource
    from kbc_iac.commands.project import Workspace

    directory, words = _split(arguments)
    workspace = Workspace(directory, os.environ)
    if words == ["flow"]:
        raise click.UsageError("give the flow a key too, as in `kbc-iac new flow nightly`")
    if len(words) < 2:
        _print_components(find_components(workspace.project(env), "".join(words)))
        say("To start a file, run `kbc-iac new COMPONENT KEY`.", stderr=True)
        return
    try:
        started = start_resource(workspace, env, *words)
    except SeveralComponentsError as failure:
        _print_components(failure.matches)
        raise
    for line in (*(f"Wrote {directory / file}" for file in started.files), *started.notes):
        say(line)
    say(f"Next, for {started.address}:")
    secrets = [f"set KBC_SECRET_{name} before you apply" for name in started.secrets]
    for step in (*started.to_do, *secrets, "run `kbc-iac validate`, and then `kbc-iac plan`"):
        say(f"  - {step}")


def _split(arguments: Sequence[str]) -> tuple[Path, list[str]]:
    from kbc_iac.settings.settings_files import SETTINGS_FILE

    if len(arguments) > 3:
        raise click.UsageError("give a component and a key, such as `keboola.ex-db-mysql orders`")
    has_directory = len(arguments) == 3 or (arguments and Path(arguments[0], SETTINGS_FILE).is_file())
    return (Path(arguments[0]), list(arguments[1:])) if has_directory else (Path(), list(arguments))


def _print_components(titles: Mapping[str, str]) -> None:
    from kbc_iac.cli.output import say

    width = min(max(map(len, titles)), 50)
    for component, title in titles.items():
        say(f"{component:{width}}  {title}".rstrip())
