import os
from pathlib import Path

import click

from kbc_iac.cli import options


@click.command("schema")
@options.directory
@click.option(
    "--out",
    metavar="FOLDER",
    type=options.FOLDER,
    help="Write the schemas here, not to .schemas in the project, and write no editor settings.",
)
@click.option(
    "--components",
    is_flag=True,
    help="First fetch and keep the schemas of the components in use, for editors and `validate`.",
)
@options.environment
@options.verbose
def command(directory: Path, out: Path | None, components: bool, env: str | None) -> None:
    """Write JSON Schemas, for completion and checks in editors."""
    from kbc_iac.cli.output import console, say
    from kbc_iac.commands.editor_schemas import check_folder, editor_files, editor_setup_hints, schema_files
    from kbc_iac.commands.init_project import write_new
    from kbc_iac.commands.kept_schemas import KeptSchemas
    from kbc_iac.render.terminal import print_diagnostics
    from kbc_iac.settings.read_settings import read_settings

    if out:
        check_folder(out, directory)
    else:
        read_settings(directory)  # raises if the directory is not a project
    if components:
        _keep_components(directory, env)
    kept = KeptSchemas(directory)
    print_diagnostics(kept.problems(kept.ids), console(stderr=True))
    for path in write_new(out or directory, schema_files(directory) if out else editor_files(directory)):
        say(f"Wrote {path}")
    for line in () if out else editor_setup_hints(directory):
        say(line)


def _keep_components(directory: Path, env: str | None) -> None:
    from kbc_iac.cli.output import say
    from kbc_iac.commands.keep_schemas import keep_schemas
    from kbc_iac.commands.project import Workspace

    project = Workspace(directory, os.environ).project(env)
    report = keep_schemas(project)
    for verb, files in (("Wrote", report.written), ("Removed", report.removed)):
        for file in files:
            say(f"{verb} {directory / file}")
    if report.without_schema:
        say(f"{project.environment.name} has no schema for {', '.join(report.without_schema)}.")
    if report.unknown:
        say(f"{project.environment.name} does not know {', '.join(report.unknown)}.")
    if project.environment.sandbox:
        say(
            "A sandbox has only stand-ins for a few schemas. For Keboola's own, choose a real project with --env."
        )
