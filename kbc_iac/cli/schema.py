from pathlib import Path

import click

from kbc_iac.cli import options


@click.command("schema")
@options.directory
@click.option(
    "--out",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write only the schemas, and here. Without it they go to .schemas in the project.",
)
def command(directory: Path, out: Path | None) -> None:
    """Write JSON Schemas, for completion and checks in editors."""
    from kbc_iac.cli.output import reporting_errors, say
    from kbc_iac.commands.editor_schemas import check_folder, editor_files, missing_wiring, schema_files
    from kbc_iac.commands.init_project import write_new
    from kbc_iac.settings.read_settings import read_settings

    with reporting_errors():
        if out:
            check_folder(out, directory)
        else:
            read_settings(directory)  # refuses a directory that is no project
        for path in write_new(out or directory, schema_files() if out else editor_files(directory)):
            say(f"Wrote {path}")
        for line in () if out else missing_wiring(directory):
            say(line)
