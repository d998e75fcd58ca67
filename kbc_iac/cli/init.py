import re
from pathlib import Path

import click
from click.core import ParameterSource

from kbc_iac.cli import options


@click.command("init")
@options.new_directory
@click.option(
    "--url",
    metavar="URL",
    help="Your project's address from the browser, or its stack, such as https://connection.keboola.com. "
    "Without it, only a sandbox is set up.",
)
@click.option(
    "--project-id",
    metavar="N",
    type=click.IntRange(1),
    help="The project's id, unless --url includes it.",
)
@click.option(
    "--env",
    "-e",
    metavar="NAME",
    default="prod",
    show_default=True,
    help="The name of the environment for --url, or the environment for --preview.",
)
@click.option(
    "--github", is_flag=True, help="Also write the GitHub workflows. Works in an existing project too."
)
@click.option("--github-action", metavar="OWNER/REPO@REF", help="Where the workflows install kbc-iac from.")
@click.option(
    "--preview", is_flag=True, help="With --github, apply each pull request to a development branch of --env."
)
@click.option("--force", is_flag=True, help="With --github, overwrite workflow files that differ.")
def command(
    directory: Path,
    url: str | None,
    project_id: int | None,
    env: str,
    github: bool,
    github_action: str | None,
    preview: bool,
    force: bool,
) -> None:
    """Start a project: write kbc-iac.toml."""
    from kbc_iac.cli.output import say
    from kbc_iac.github.install_workflows import has_projects, install

    if url is not None:
        url, project_id = _stack_and_project(url, project_id)
    elif project_id is not None:
        raise click.UsageError("--project-id needs --url, such as https://connection.keboola.com")
    if (github_action or force) and not github:
        raise click.UsageError("--github-action and --force go with --github")
    if preview and not github:
        raise click.UsageError("--preview goes with --github")
    if preview and not (url or has_projects(directory)):
        raise click.UsageError("--preview needs a Keboola project; give its address as --url")
    if url or not (github and has_projects(directory)):
        _create_project(directory, url, project_id, env)
    if github:
        # The default of --env must not choose production for the previews.
        is_chosen = click.get_current_context().get_parameter_source("env") is not ParameterSource.DEFAULT
        preview_in = env if is_chosen else None
        for line in install(directory, github_action, force=force, preview=preview, preview_in=preview_in):
            say(line)


def _stack_and_project(url: str, project_id: int | None) -> tuple[str, int]:
    """Returns the stack's URL and the project's id. Both can come from a link like STACK/admin/projects/ID/jobs."""
    if page := re.match(r"(.+?)/admin/projects/([0-9]{1,18})(?:[/?#]|$)", url):
        if project_id not in (None, int(page[2])):
            raise click.UsageError(f"--url names project {page[2]}, but --project-id is {project_id}")
        return page[1], int(page[2])
    if project_id is None:
        raise click.UsageError("--url needs --project-id, the number after /projects/ in Keboola's address")
    return url, project_id


def _create_project(directory: Path, url: str | None, project_id: int | None, env: str) -> None:
    from kbc_iac.cli.output import say
    from kbc_iac.commands.editor_schemas import editor_files, editor_setup_hints
    from kbc_iac.commands.init_project import settings_file, write_generated

    files = settings_file(directory, env, url, project_id) | editor_files(directory)
    for path in write_generated(directory, files):
        say(f"Wrote {path}")
    for line in editor_setup_hints(directory):
        say(line)
    start = "Next," if directory == Path() else f"Next, in {directory},"
    if url:
        say(f"{start} set KBC_STORAGE_API_TOKEN and run `kbc-iac pull` to import the project.")
    else:
        say(f"{start} write a resource file and run `kbc-iac plan`.")
        say(f"For a real project, fill in the end of kbc-iac.toml and run `kbc-iac pull --env {env}`.")
