"""Declares the `kbc-iac github ...` commands that the workflows run. `--help` neither lists nor imports them."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from kbc_iac.cli import options
from kbc_iac.github.current_job import Job
from kbc_iac.model.diagnostics import KbcIacError, diagnostics_of

_name = click.argument("name")
_results = click.option("--results", type=options.FOLDER, required=True, help="The folder with the plans.")


class _Steps(click.Group):
    """The `kbc-iac github` command group. Gives each step its `Job`, and reports errors as GitHub annotations."""

    def invoke(self, ctx: click.Context) -> object:
        ctx.obj = job = Job(os.environ)
        try:
            return super().invoke(ctx)
        except (KbcIacError, OSError) as failure:
            job.annotate(diagnostics_of(failure))
            return 1


def _list_option(flag: str, envvar: str, help: str) -> options.Decorator:
    """Declares an option whose value is a list, separated by commas or spaces."""
    return click.option(
        flag, envvar=envvar, default="", type=lambda text: tuple(text.replace(",", " ").split()), help=help
    )


def _write_without_asking(parallelism: int, lock_timeout: float) -> Callable[..., int]:
    from kbc_iac.cli.confirm_and_apply import confirm_and_apply

    flags = options.ApplyFlags(auto_approve=True, parallelism=parallelism, lock_timeout=lock_timeout)
    return partial(confirm_and_apply, flags=flags)


@click.group("github", cls=_Steps)
def command() -> None:
    """The steps of the workflows that `init --github` writes. They are not meant to be run by hand."""


@command.command("list")
@click.pass_obj
def list_targets(job: Job) -> None:
    """Output the environments, for a job matrix."""
    from kbc_iac.github.targets import output_targets

    output_targets(job)


@command.command()
@click.pass_obj
def check(job: Job) -> int:
    """Run the offline checks and tests, then output the environments."""
    from kbc_iac.github.check_step import check_files

    return 0 if check_files(job) else 1


@command.command()
@_name
@_results
@click.pass_obj
def plan(job: Job, name: str, results: Path) -> int:
    """Plan one environment, and save the result for `report`."""
    from kbc_iac.github.plan_step import plan_target

    return 0 if plan_target(job, name, results) else 1


@command.command()
@_results
@click.option("--checks", required=True, help="The result of the job that ran `check`.")
@click.pass_obj
def report(job: Job, results: Path, checks: str) -> None:
    """Show all plans in the run's summary, and in one comment."""
    from kbc_iac.github.pull_request_comment import report_plans

    job.log(report_plans(job, results, checks_passed=checks == "success"))


@command.command()
@_name
@_list_option("--approve", "INPUT_APPROVE", "The digests of the reviewed plans.")
@_list_option("--only", "INPUT_ONLY", "Apply only to these environments.")
@_list_option("--rotate-secrets", "INPUT_ROTATE_SECRETS", "Write these secrets again.")
@click.option(
    "--allow-deletes", envvar="INPUT_ALLOW_DELETES", type=click.IntRange(0), help="Allow this many deletions."
)
@click.option(
    "--overwrite-drift", envvar="INPUT_OVERWRITE_DRIFT", is_flag=True, help="Undo changes made outside."
)
@options.parallelism
@options.lock_timeout
@click.pass_obj
def apply(
    job: Job,
    /,
    name: str,
    approve: tuple[str, ...],
    only: tuple[str, ...],
    parallelism: int,
    lock_timeout: float,
    **plan_flags: Any,
) -> None:
    """Apply to one environment, if its plan is the reviewed one."""
    from kbc_iac.github.apply_step import ApplyInputs, apply_reviewed
    from kbc_iac.model.plan import PlanOptions

    write = _write_without_asking(parallelism, lock_timeout)
    apply_reviewed(job, name, ApplyInputs(approve, only, PlanOptions(**plan_flags)), write)


@command.command()
@_name
@options.parallelism
@options.lock_timeout
@click.pass_obj
def preview(job: Job, name: str, parallelism: int, lock_timeout: float) -> None:
    """Apply a pull request to its development branch.

    It also deletes the branches of closed pull requests.
    """
    from kbc_iac.github.preview_step import update_preview

    update_preview(job, name, _write_without_asking(parallelism, lock_timeout))


@command.command()
@_name
@click.pass_obj
def drift(job: Job, name: str) -> None:
    """Check one environment for drift, and update its GitHub issue."""
    from kbc_iac.github.drift_step import check_drift

    check_drift(job, name)


@command.command()
@_name
@click.option("--as-override", envvar="INPUT_AS_OVERRIDE", is_flag=True, help="Change only this environment.")
@click.pass_obj
def hotfix(job: Job, name: str, as_override: bool) -> None:
    """Pull one environment, and open a pull request with the result."""
    from kbc_iac.github.hotfix_step import propose_hotfix

    job.report(propose_hotfix(job, name, as_override=as_override))
