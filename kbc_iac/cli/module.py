import os
import re
from collections.abc import Sequence
from pathlib import Path

import click

from kbc_iac.cli import options

_ref = click.option("--ref", metavar="TAG", required=True, help="A tag, a branch or a whole commit id.")
_MARKS = {"added": "+", "changed": "~", "removed": "-"}


@click.group("module")
def command() -> None:
    """Copy a module from a git repository, or update the copy."""


@command.command("get")
@options.directory_and("GIT-URL")
@_ref
@click.option("--path", metavar="FOLDER", default="", help="The module's folder, if it is not at the top.")
def _get(arguments: tuple[str, ...], ref: str, path: str) -> None:
    """Copy a module into modules/NAME, named after its folder or repository."""
    from kbc_iac.cli.output import say
    from kbc_iac.commands.get_module import get_module
    from kbc_iac.syntax.printable_text import counted
    from kbc_iac.syntax.write.dump_yaml import inline

    directory, url = _split(arguments, "the repository's URL")
    folder, manifest, origin, _ = get_module(directory, url, ref, path, os.environ)
    files = counted(len(origin.files), "file")
    say(f"Wrote {directory / folder}: {files} from {origin.url} at {origin.ref} ({origin.commit[:7]}).")
    say("Next, read it and commit it. To use it, write a file such as KEY.yaml beside kbc-iac.toml:")
    say("  kind: module")
    say(f"  source: {inline(folder)}")
    required = {name: one for name, one in manifest.inputs.items() if one.default is None}
    if required:
        say("  inputs:")
    for name, declared in required.items():
        value = " ${secret.NAME}" if declared.type == "secret" else ""
        say(f"    {name}:{value}  # {'; '.join(filter(None, (declared.type, declared.description)))}")


@command.command("update")
@options.directory_and("NAME")
@_ref
def _update(arguments: tuple[str, ...], ref: str) -> None:
    """Replace modules/NAME with another version, unless it has been edited."""
    from kbc_iac.cli.output import say
    from kbc_iac.commands.get_module import update_module
    from kbc_iac.commands.module_folder import changed_files

    directory, name = _split(arguments, "the module's name")
    folder, _, origin, previous = update_module(directory, name, ref, os.environ)
    now = f"{origin.ref} ({origin.commit[:7]})"
    if previous is None or previous == origin:
        say(f"{folder} is at {now} already.")
        return
    changes = changed_files(previous.files, origin.files)
    for file, how in changes.items():
        say(f"  {_MARKS[how]} {folder}/{file}")
    say(f"{folder} moved from {previous.ref} ({previous.commit[:7]}) to {now}.")
    say("Next, read the diff and run `kbc-iac plan`." if changes else "Its files are the same.")


def _split(arguments: Sequence[str], wanted: str) -> tuple[Path, str]:
    # A URL in the place of DIR would be repeated in an error, with its password.
    directory = Path(*arguments[:-1])
    is_url_first = len(arguments) == 2 and re.search("@|://", arguments[0]) and not directory.is_dir()
    if len(arguments) not in (1, 2) or is_url_first:
        raise click.UsageError(f"give {wanted} after the optional directory, and the tag with --ref")
    return directory, arguments[-1]
