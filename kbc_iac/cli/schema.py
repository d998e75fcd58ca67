import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kbc_iac.cli import options

if TYPE_CHECKING:
    from kbc_iac.commands.project import Project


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
    from kbc_iac.commands import editor_schemas
    from kbc_iac.commands.init_project import write_generated
    from kbc_iac.commands.kept_schemas import KeptSchemas
    from kbc_iac.commands.project import Workspace
    from kbc_iac.render.terminal import print_diagnostics

    workspace = Workspace(directory, os.environ)
    if out:
        editor_schemas.check_folder(out, directory)
    else:
        _ = workspace.settings  # raises if the directory is not a project
    if components:
        _fetch_components(workspace.project(env))
    kept = KeptSchemas(directory)
    print_diagnostics(kept.problems(kept.ids), console(stderr=True))
    modules = editor_schemas.modules_of(workspace)
    build = editor_schemas.schema_files if out else editor_schemas.editor_files
    for path in write_generated(out or directory, build(directory, modules)):
        say(f"Wrote {path}")
    if not out:
        for line in editor_schemas.editor_setup_hints(directory, modules):
            say(line)


def _fetch_components(project: "Project") -> None:
    from kbc_iac.cli.output import say
    from kbc_iac.commands.fetch_schemas import fetch_schemas

    report = fetch_schemas(project)
    for verb, files in (("Wrote", report.written), ("Removed", report.removed)):
        for file in files:
            say(f"{verb} {project.workspace.directory / file}")
    if report.without_schema:
        say(f"{project.environment.name} has no schema for {', '.join(report.without_schema)}.")
    if report.unknown:
        say(f"{project.environment.name} does not know {', '.join(report.unknown)}.")
    if project.environment.sandbox:
        advice = "For Keboola's own, choose a real project with --env."
        say(f"A sandbox has only stand-ins for a few schemas. {advice}")
