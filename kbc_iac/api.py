"""The Python API: load, plan, apply."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from kbc_iac.commands.apply_plan import check_target, run_apply
from kbc_iac.commands.connect import connect
from kbc_iac.commands.make_plan import plan_project
from kbc_iac.commands.project import Project, Workspace
from kbc_iac.model.apply_outcome import Outcome
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError
from kbc_iac.model.garbage_collection import rare_garbage_collection
from kbc_iac.model.plan import Plan, PlanOptions

__all__ = ["Diagnostic", "KbcIacError", "Outcome", "Plan", "Project", "apply", "load", "plan"]


@rare_garbage_collection()
def load(
    directory: str | os.PathLike[str] = ".",
    env: str | None = None,
    *,
    variables: Mapping[str, str] | None = None,
    environ: Mapping[str, str] | None = None,
) -> Project:
    """Reads a project's files for one environment, or raises `KbcIacError` with every mistake in them.

    `variables` works like `--var`. The token and secrets are read from `environ`, by default `os.environ`.
    """
    environ = os.environ if environ is None else environ
    project = Workspace(Path(directory), environ, variables or {}).project(env or environ.get("KBC_IAC_ENV"))
    _ = project.desired
    return project


@rare_garbage_collection()
def plan(
    project: Project,
    *,
    only: Sequence[str] = (),
    overwrite_drift: bool = False,
    allow_deletes: int | None = None,
    rotate_secrets: Sequence[str] = (),
    take_over: Sequence[str] = (),
    strict: bool | None = None,
) -> Plan:
    """Compares the files with the live project, and changes nothing. The options are those of `kbc-iac plan`."""
    options = PlanOptions(
        tuple(only), overwrite_drift, allow_deletes, tuple(rotate_secrets), tuple(take_over), strict
    )
    return plan_project(project, options)


def apply(project: Project, plan: Plan, *, parallelism: int = 16, lock_timeout: float = 300) -> Outcome:
    """Makes the plan's changes in Keboola, without asking for confirmation.

    A plan that is blocked or stale, or that lacks a secret, raises `KbcIacError` and changes nothing.
    A change that fails does not raise: see `Outcome.succeeded`.
    """
    with connect(project) as session:
        check_target(plan.target, plan.environment, project, session)
        return run_apply(project, session, plan, parallelism=parallelism, lock_timeout=lock_timeout)
