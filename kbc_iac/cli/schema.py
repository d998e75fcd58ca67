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
def command(directory: Path, out: Path | None) -> None:
    """Write JSON Schemas, for completion and checks in editors."""
    from kbc_iac.cli.output import say
    from kbc_iac.commands.editor_schemas import check_folder, editor_files, editor_setup_hints, schema_files
    from kbc_iac.commands.init_project import write_new
    from kbc_iac.settings.read_settings import read_settings

    if out:
        check_folder(out, directory)
    else:
        read_settings(directory)  # raises if the directory is not a project
    for path in write_new(out or directory, schema_files() if out else editor_files(directory)):
        say(f"Wrote {path}")
    for line in () if out else editor_setup_hints(directory):
        say(line)
