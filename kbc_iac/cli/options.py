"""Arguments and options that several commands share."""

from collections.abc import Callable, Mapping, Sequence, Sized
from functools import partial
from pathlib import Path
from typing import TypeVar

import click

from kbc_iac.cli import shell_completion as completion

Command = TypeVar("Command", bound=Callable[..., object])


def _together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def assignments(_context: click.Context, _parameter: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    if not all("=" in text for text in given):
        raise click.BadParameter("write it as NAME=VALUE")
    return dict(text.split("=", 1) for text in given)


def _patterns(_context: click.Context, _parameter: click.Parameter, given: Sequence[str]) -> list[str]:
    return [pattern for text in given for pattern in _not_blank(text.replace(",", " ")).split()]


def _name(_context: click.Context, _parameter: click.Parameter, given: str | None) -> str | None:
    return None if given is None else _not_blank(given)


def _not_blank(text: str) -> str:
    """A script's unset variable must not send a command to the default environment."""
    if not text.strip():
        raise click.BadParameter("it is empty; choose an environment")
    return text


def environments(*, help: str, envvar: str | None = None) -> Callable[[Command], Command]:
    return click.option(
        "--env",
        "-e",
        metavar="NAME",
        multiple=True,
        envvar=envvar,
        callback=_patterns,
        shell_complete=completion.environments_and_groups,
        help=f"{help} A name, a glob or a group; !NAME leaves out. Repeats, and takes commas.",
    )


def require_one(selected: Sized, flags: Mapping[str, object]) -> None:
    """For the flags that tie a command to one plan."""
    for flag, value in flags.items():
        if value is not None and len(selected) > 1:
            raise click.UsageError(f"{flag} needs one environment, and --env selects {len(selected)}")


def _start_logging(context: click.Context, _parameter: click.Parameter, verbosity: int) -> None:
    from kbc_iac.cli.output import logging_to_stderr

    context.with_resource(logging_to_stderr(verbosity))


def _is_address(argument: str) -> bool:
    return argument.startswith(("config.", "flow.")) and not Path(argument).is_dir()


def _not_an_address(context: click.Context, _parameter: click.Parameter, given: Path) -> Path:
    if _is_address(str(given)):
        has_only = any(parameter.name == "only" for parameter in context.command.params)
        hint = f"write --only {given}" if has_only else "leave it out"
        raise click.UsageError(f"{context.info_name} takes a directory, and {given} is an address; {hint}")
    return given


def directory_and(addresses: str) -> Callable[[Command], Command]:
    """For `split_directory`."""
    return click.argument(
        "arguments", metavar=f"[DIR] {addresses}", nargs=-1, shell_complete=completion.directories
    )


def split_directory(
    arguments: Sequence[str], addresses: int, *, optional: bool = False
) -> tuple[Path, list[str]]:
    """Reads `[DIR] ADDRESS...`. Where the address is optional too, one argument is a DIR unless it looks like one."""
    if optional and len(arguments) < 2 and not any(map(_is_address, arguments)):
        return Path(*arguments), []
    if len(arguments) not in (addresses, addresses + 1):
        wanted = "one address" if addresses == 1 else "two addresses"
        raise click.UsageError(f"give {wanted}, such as config.orders, after the optional directory")
    return Path(*arguments[:-addresses]), list(arguments[-addresses:])


def output_format(*formats: str) -> Callable[[Command], Command]:
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(formats),
        default="text",
        show_default=True,
        help="How to print the result.",
    )


_directory = partial(
    click.argument,
    "directory",
    metavar="[DIR]",
    default=".",
    type=click.Path(path_type=Path, file_okay=False),
)
directory = _directory(callback=_not_an_address)
new_directory = _directory()
environment = click.option(
    "--env",
    "-e",
    metavar="NAME",
    envvar="KBC_IAC_ENV",
    callback=_name,
    shell_complete=completion.environments,
    help="The environment. Also read from KBC_IAC_ENV.",
)
fleet = environments(help="The environments, also read from KBC_IAC_ENV.", envvar="KBC_IAC_ENV")
branch = click.option("--branch", metavar="NAME", help="A development branch, in place of production.")
variables = click.option(
    "--var",
    "variables",
    metavar="NAME=VALUE",
    multiple=True,
    callback=assignments,
    help="Set a ${var.NAME}. Repeats.",
)
verbose = click.option(
    "--verbose",
    "-v",
    count=True,
    expose_value=False,
    callback=_start_logging,
    help="Log retries; given twice, every request.",
)
auto_approve = click.option("--auto-approve", is_flag=True, help="Go ahead without asking.")
overwrite_drift = click.option(
    "--overwrite-drift", is_flag=True, help="Undo changes made outside, where they are in the way."
)
allow_deletes = click.option(
    "--allow-deletes",
    metavar="N",
    type=click.IntRange(0),
    help="Allow up to N deletions, whatever max_deletes says.",
)
lock_timeout = click.option(
    "--lock-timeout",
    metavar="SECONDS",
    type=click.FloatRange(0),
    default=300,
    show_default=True,
    help="How long to wait for another apply.",
)
parallelism = click.option(
    "--parallelism",
    metavar="N",
    type=click.IntRange(1, 64),
    default=16,
    show_default=True,
    help="How many configurations to write at once.",
)


def planning(command: Command) -> Command:
    """One option for each field of `PlanOptions`."""
    return _together(
        click.option(
            "--only",
            metavar="GLOB",
            multiple=True,
            help="Only what matches: an address, a name, component/id or folder:NAME. Repeats.",
        ),
        overwrite_drift,
        allow_deletes,
        click.option(
            "--rotate-secrets", metavar="GLOB", multiple=True, help="Write these secrets again. Repeats."
        ),
        click.option(
            "--take-over", metavar="OWNER", multiple=True, help="Manage what this other owner has managed."
        ),
    )(command)
