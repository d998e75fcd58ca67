import os

import click

from kbc_iac.cli import options


@click.command("mv")
@options.directory_and("OLD NEW")
@options.variables
def command(arguments: tuple[str, ...], variables: dict[str, str]) -> None:
    """Rename a resource in the files, and keep its id.

    OLD and NEW are addresses of a resource, row, schedule, set of values, phase (flow.X.phases.KEY), task
    (flow.X.tasks.KEY) or instance of a module, or of a copy that for_each makes. It works offline, and also after
    you have renamed the file or the key yourself. Code files in a folder with the old name move too.
    """
    from kbc_iac.cli.output import say
    from kbc_iac.commands.project import Workspace
    from kbc_iac.commands.pull_and_move import move

    directory, (old, new) = options.split_directory(arguments, 2)
    moved = move(Workspace(directory, os.environ, variables), old, new)
    for file, text in sorted(moved.texts.items()):
        if text is not None:
            say(f"  ~ {moved.moved_from[file]} -> {file}" if file in moved.moved_from else f"  ~ {file}")
    if moved.folder_left:
        reason = "the new name is taken, or a link or a path with a placeholder leads into it"
        say(f"Its code stays in the folder {moved.folder_left}: {reason}.")
    if moved.others:
        say("The same key also renames:")
    for before, after in moved.others:
        say(f"  {before} -> {after}")
    if moved.has_overrides:
        say("Overrides now keep the ids, names and other values that came from the old key.")
    kept = f', and keeps the id "{moved.pinned}"' if moved.pinned else ""
    say(f"{old} is now {moved.address}{kept}. Nothing changes in Keboola.")
