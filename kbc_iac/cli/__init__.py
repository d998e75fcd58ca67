"""The command line. A command imports the engine only when it runs, so that `--help` is quick."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from kbc_iac.keboola.ctrl_c import end_pauses_on_ctrl_c
from kbc_iac.model.garbage_collection import rare_garbage_collection

# The sections of `--help`. The command `plan` is the function `command` in plan.py, and so on.
_SECTIONS = {
    "Set up a project": ("init", "pull", "new", "module", "schema", "sandbox"),
    "Check the files, offline": ("validate", "test", "explain", "graph", "lineage"),
    "Plan and apply": ("plan", "apply", "drift", "run", "history"),
    "Undo, rename and repair": ("rollback", "mv", "migrate", "forget", "unlock", "destroy"),
}
_COMMANDS = tuple(name for names in _SECTIONS.values() for name in names)
_HIDDEN = ("github",)  # only the generated workflows run it


def _import_command(name: str) -> click.Command:
    command: click.Command = import_module(f"{__name__}.{name}").command
    return command


class _LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _import_command(cmd_name) if cmd_name in (*_COMMANDS, *_HIDDEN) else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))  # so that the sections line up with each other
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                rows = [(name.ljust(width), _import_command(name).get_short_help_str(120)) for name in names]
                formatter.write_dl(rows)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Finds the command, or suggests a similar name. Click would suggest only commands it has already imported."""
        try:
            return super().resolve_command(ctx, args)
        except click.UsageError as mistake:
            from kbc_iac.model.diagnostics import did_you_mean

            hint = did_you_mean(args[0], _COMMANDS, "`kbc-iac --help` lists them")
            raise click.UsageError(f'there is no command "{args[0]}"; {hint}', ctx) from mistake


@click.group("kbc-iac", cls=_LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kbc-iac")
def _cli() -> None:
    """Plan and apply for Keboola: flows and configurations as code.

    Start with `init`, import a project with `pull`, then edit the files, `plan` and `apply`.

    DIR is the directory with kbc-iac.toml, by default the current one. An ADDRESS is a kind and a file's name,
    such as config.orders or flow.nightly.

    Exit codes: 0 success, 1 any error, 2 differences (from `drift` and `plan --detailed-exitcode`).
    """
    from kbc_iac.cli.output import show_progress_on_terminal

    show_progress_on_terminal()


def execute(arguments: Sequence[str] | None = None) -> int:
    """Runs a command and returns its exit code. If it raises `KbcIacError` or `OSError`, the error is printed."""
    try:
        return _run_command(arguments)
    except Exception as failure:
        from kbc_iac.cli.output import EXPECTED_ERRORS, print_failure

        if not isinstance(failure, EXPECTED_ERRORS):
            raise
        print_failure(failure)
        return 1


def _run_command(arguments: Sequence[str] | None) -> int:
    """Runs a command and returns its exit code. A usage error gives 1, as click's usual 2 means "differences" here."""
    try:
        return int(_cli.main(arguments, "kbc-iac", standalone_mode=False) or 0)
    except click.ClickException as mistake:
        mistake.show()
    except click.Abort:
        click.echo("Interrupted.", err=True)
    return 1


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name such as "Účty" must not crash an ASCII console
        sys.stdout.reconfigure(errors="backslashreplace")
    _skip_unused_imports()
    end_pauses_on_ctrl_c()
    try:
        with rare_garbage_collection():
            exit_code = execute()
            gc.freeze()  # otherwise Python scans all objects once more before it exits
    finally:
        is_written = _flush_or_discard_output()
    sys.exit(exit_code if is_written else 1)


def _skip_unused_imports() -> None:
    """Keeps two libraries from loading optional parts, which would add a twentieth to a large plan."""
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # its command line, with rich and pygments
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"  # it would search every installed package


def _flush_or_discard_output() -> bool:
    """Flushes stdout and stderr, and returns False if that fails, as it does on a full disk."""
    is_written = True
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # discard the rest, or Python retries at exit, prints an error and exits with 120
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            is_written = False
    return is_written
