"""The command line. A command imports the engine only when it runs, so that `--help` is quick."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from kbc_iac.keboola.ctrl_c import end_pauses_on_ctrl_c

# The sections of `--help`. Each command is the function `command` in the module of its name.
_SECTIONS = {
    "Set up a project": ("init", "pull", "schema", "sandbox"),
    "Check the files, offline": ("validate", "test", "explain", "graph"),
    "Plan and apply": ("plan", "apply", "drift", "run"),
    "Undo, rename and repair": ("rollback", "mv", "forget", "unlock"),
}
_COMMANDS = tuple(name for names in _SECTIONS.values() for name in names)
_UNLISTED = ("github",)  # for the workflows, not for people


def _import_command(name: str) -> click.Command:
    command: click.Command = import_module(f"{__name__}.{name}").command
    return command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        is_known = cmd_name in (*_COMMANDS, *_UNLISTED)
        return _import_command(cmd_name) if is_known else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))  # so that the sections line up with each other
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), _import_command(name).get_short_help_str(120)) for name in names]
                )

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Click suggests only among the commands that are imported already."""
        try:
            return super().resolve_command(ctx, args)
        except click.UsageError as mistake:
            from kbc_iac.model.diagnostics import did_you_mean

            hint = did_you_mean(args[0], _COMMANDS, "`kbc-iac --help` lists them")
            raise click.UsageError(f'there is no command "{args[0]}"; {hint}', ctx) from mistake


@click.group("kbc-iac", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kbc-iac")
def _cli() -> None:
    """Plan and apply for Keboola: flows and configurations as code.

    Start with `init`, import a project with `pull`, then edit the files, `plan` and `apply`.

    DIR is the directory with kbc-iac.toml, by default the current one. An ADDRESS is a kind and a file's name,
    such as config.orders or flow.nightly.

    Exit codes: 0 success, 1 any error, 2 differences (from `drift` and `plan --detailed-exitcode`).
    """


def execute(arguments: Sequence[str] | None = None) -> int:
    """The exit code."""
    try:
        return _run_command(arguments)
    except OSError as failure:  # such as output to a full disk
        from kbc_iac.cli.output import print_failure

        print_failure(failure)
        return 1


def _run_command(arguments: Sequence[str] | None) -> int:
    """Click's own exit code for a usage error is 2, which here means "there are differences"."""
    try:
        return int(_cli.main(arguments, "kbc-iac", standalone_mode=False) or 0)
    except click.ClickException as mistake:
        mistake.show()
    except click.Abort:
        click.echo("Interrupted.", err=True)
    return 1


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name in another script must not crash an ASCII console
        sys.stdout.reconfigure(errors="backslashreplace")
    # A plan builds a great many small objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(1_000_000)
    end_pauses_on_ctrl_c()
    try:
        exit_code = execute()
    finally:
        is_written = _flush_or_discard_output()
    gc.freeze()  # or the interpreter walks all of them once more on its way out
    sys.exit(exit_code if is_written else 1)


def _flush_or_discard_output() -> bool:
    """Whether all was written. Python would try the rest again as it exits, print an error, and exit with 120."""
    is_written = True
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            is_written = False
    return is_written
