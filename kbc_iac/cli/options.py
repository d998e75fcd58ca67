"""Declares the arguments and options that several commands share, and their completion in a shell."""

import os
from collections.abc import Callable, Sequence, Sized
from contextlib import suppress
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import click

if TYPE_CHECKING:
    from kbc_iac.commands.project import Project, Workspace

Function: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Function], Function]
FOLDER = click.Path(path_type=Path, file_okay=False)


class ProjectChoice(NamedTuple):
    """The project that the user chose with DIR, `--env`, `--branch` and `--var`. A command gets it as `chosen`."""

    directory: Path
    env: str | None = None  # the `--env` of a command that takes one environment
    env_patterns: Sequence[str] = ()  # the `--env` of a command that takes several
    branch: str | None = None
    create_branch: bool = False
    variables: dict[str, str] | None = None

    @property
    def env_text(self) -> str | None:
        """The `env_patterns` as one text, which names the environment in the report of an error."""
        return ",".join(self.env_patterns) or None

    def workspace(self) -> "Workspace":
        from kbc_iac.commands.project import Workspace

        return Workspace(self.directory, os.environ, self.variables or {}, self.branch, self.create_branch)

    def project(self) -> "Project":
        return self.workspace().project(self.env)


class ApplyFlags(NamedTuple):
    """The options that say how a plan is applied. A command gets them as `flags`."""

    auto_approve: bool
    parallelism: int
    lock_timeout: float


def _pass_as(name: str, bundle: type[ProjectChoice | ApplyFlags]) -> Decorator:
    """Returns a decorator that bundles several of a command's options into one argument, such as an `ApplyFlags`."""

    def decorate(command: Function) -> Function:
        @wraps(command)
        def run(**values: Any) -> Any:
            fields = {field: values.pop(field) for field in bundle._fields if field in values}
            return command(**{name: bundle(**fields)}, **values)

        return run

    return decorate


def _combine(*decorators: Decorator) -> Decorator:
    def decorate(command: Function) -> Function:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def parse_assignments(_context: click.Context, _parameter: object, given: Sequence[str]) -> dict[str, str]:
    if not all("=" in text for text in given):
        raise click.BadParameter("write it as NAME=VALUE")
    return dict(text.split("=", 1) for text in given)


def _split_patterns(_context: click.Context, _parameter: object, given: Sequence[str]) -> list[str]:
    return [pattern for text in given for pattern in _not_blank(text.replace(",", " ")).split()]


def _not_blank(text: str) -> str:
    """Refuses `--env ""`, so that an unset variable in a script does not select the default environment."""
    if not text.strip():
        raise click.BadParameter("it is empty; choose an environment")
    return text


def _complete_environment(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """Completes `--env` in a shell. Offers the environments, and also the groups if the command takes several."""
    from kbc_iac.model.diagnostics import KbcIacError
    from kbc_iac.settings.read_settings import read_settings

    # `--env` has no value yet, so click stops parsing and leaves DIR in `context.args`.
    for directory in (*context.args[:1], "."):
        with suppress(KbcIacError, OSError):
            settings = read_settings(Path(directory))
            names = [*settings.environments, *(settings.groups if parameter.multiple else ())]
            return [name for name in names if name.startswith(typed)]
    return []


def environments(*, help: str, envvar: str | None = None) -> Decorator:
    help += " Give a name, a glob, a group, or !NAME to leave one out. Repeat it or use commas for several."
    return _env("env_patterns", multiple=True, envvar=envvar, callback=_split_patterns, help=help)


def require_one_environment(flag: str, value: object, selected: Sized) -> None:
    """Raises a usage error if an option for a single plan, such as `--out`, is used with several environments."""
    if value is not None and len(selected) > 1:
        raise click.UsageError(f"{flag} needs one environment, and --env selects {len(selected)}")


def _start_logging(context: click.Context, _parameter: object, verbosity: int) -> None:
    from kbc_iac.cli.output import log_to_stderr

    context.call_on_close(log_to_stderr(verbosity))


def _is_address(argument: str) -> bool:
    starts_with_kind = argument.startswith(("config.", "flow.", "bucket.", "table.", "vault.", "module."))
    return starts_with_kind and not Path(argument).is_dir()


def _refuse_address(context: click.Context, _parameter: object, given: Path) -> Path:
    if _is_address(str(given)):
        has_only = any(parameter.name == "only" for parameter in context.command.params)
        hint = f"write --only {given}" if has_only else "leave it out"
        raise click.UsageError(f"{context.info_name} takes a directory, and {given} is an address; {hint}")
    return given


def directory_and(addresses: str, name: str = "arguments", callback: Function | None = None) -> Decorator:
    """Declares one click argument for `[DIR] ADDRESS...`. Use `split_directory` to take its value apart."""
    return click.argument(
        name, metavar=f"[DIR] {addresses}", nargs=-1, callback=callback, shell_complete=FOLDER.shell_complete
    )


def split_directory(arguments: Sequence[str], addresses: int) -> tuple[Path, list[str]]:
    """Splits `[DIR] ADDRESS...` into the directory and the given number of addresses."""
    if len(arguments) not in (addresses, addresses + 1):
        wanted = "one address" if addresses == 1 else "two addresses"
        raise click.UsageError(f"give {wanted}, such as config.orders, after the optional directory")
    return Path(*arguments[:-addresses]), list(arguments[-addresses:])


def project_and_address(*, optional: bool = False) -> Decorator:
    """Returns a decorator that adds `[DIR] ADDRESS` and `--env` to a command, passed as `chosen` and `address`."""
    return _combine(directory_and_address(optional=optional), environment, pass_project_choice)


def directory_and_address(*, optional: bool) -> Decorator:
    def split(context: click.Context, _parameter: object, arguments: Sequence[str]) -> str | None:
        if optional and len(arguments) < 2 and not any(map(_is_address, arguments)):
            context.params["directory"] = Path(*arguments)
            return None
        context.params["directory"], (address,) = split_directory(arguments, 1)
        return address

    return directory_and("[ADDRESS]" if optional else "ADDRESS", "address", split)


def output_format(*formats: str) -> Decorator:
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(formats),
        default="text",
        show_default=True,
        help="How to print the result.",
    )


_directory = partial(click.argument, "directory", metavar="[DIR]", default=".", type=FOLDER)
_env = partial(click.option, "--env", "-e", metavar="NAME", shell_complete=_complete_environment)

directory = _directory(callback=_refuse_address)
new_directory = _directory()
environment = _env(
    envvar="KBC_IAC_ENV",
    callback=lambda _context, _parameter, name: None if name is None else _not_blank(name),
    help="The environment. Also read from KBC_IAC_ENV.",
)
fleet = environments(help="The environments. Also read from KBC_IAC_ENV.", envvar="KBC_IAC_ENV")
branch = click.option("--branch", metavar="NAME", help="Use this development branch, not production.")
variables = click.option(
    "--var",
    "variables",
    metavar="NAME=VALUE",
    multiple=True,
    callback=parse_assignments,
    help="Set the value of ${var.NAME}. Can be repeated.",
)
verbose = click.option(
    "--verbose",
    "-v",
    count=True,
    expose_value=False,
    callback=_start_logging,
    help="Log retries. With -vv, log every request.",
)
full = click.option("--full", is_flag=True, help="Show all of what is created or deleted, not a summary.")
keep_going = click.option(
    "--keep-going",
    is_flag=True,
    help="With several environments, carry on after one fails. Still exits with 1.",
)
auto_approve = click.option("--auto-approve", is_flag=True, help="Do not ask for confirmation.")
allow_deletes = click.option(
    "--allow-deletes",
    metavar="N",
    type=click.IntRange(0),
    help="Allow up to N deletions, in place of max_deletes.",
)
strict = click.option(
    "--strict/--no-strict",
    default=None,
    help="Make warnings errors. By default, as `strict` in the settings says.",
)
lock_timeout = click.option(
    "--lock-timeout",
    metavar="SECONDS",
    type=click.FloatRange(0),
    default=300,
    show_default=True,
    help="How long to wait for another apply to finish.",
)
parallelism = click.option(
    "--parallelism",
    metavar="N",
    type=click.IntRange(1, 64),
    default=16,
    show_default=True,
    help="How many resources to write at once.",
)

# Sets of options. Those that choose a project reach the command as `chosen`, and `apply_flags` as `flags`.
pass_project_choice = _pass_as("chosen", ProjectChoice)
project = _combine(directory, environment, pass_project_choice)
projects = _combine(directory, fleet, branch, variables, pass_project_choice)
apply_flags = _combine(auto_approve, parallelism, lock_timeout, _pass_as("flags", ApplyFlags))
plan_options = _combine(  # each sets a field of `PlanOptions`
    click.option(
        "--only",
        metavar="GLOB",
        multiple=True,
        help="Plan only what matches: an address, a name, component/id, a Storage id or folder:NAME. Can be repeated.",
    ),
    click.option(
        "--overwrite-drift", is_flag=True, help="Undo changes made outside, even if the file was not edited."
    ),
    allow_deletes,
    click.option(
        "--rotate-secrets", metavar="GLOB", multiple=True, help="Write these secrets again. Can be repeated."
    ),
    click.option(
        "--take-over", metavar="OWNER", multiple=True, help="Take over what this other owner manages."
    ),
    strict,
)
