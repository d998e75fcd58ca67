"""Applies to one environment, if the plan is the one that was reviewed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from rich.console import Console

from kbc_iac.commands.make_plan import plan_changes, planning
from kbc_iac.commands.project import Project
from kbc_iac.github.plan_artifacts import shown
from kbc_iac.github.pull_request_comment import why_not_reviewed
from kbc_iac.github.runner_job import REPORT_LIMIT, Job
from kbc_iac.github.targets import WRITE_TOKEN, find_target, find_targets, vendored_targets
from kbc_iac.github.unset_secrets import UnsetSecrets
from kbc_iac.github.workflow_templates import REWRITE_HINT
from kbc_iac.keboola.session import Session
from kbc_iac.model.diagnostics import KbcIacError, error, warning
from kbc_iac.model.plan import Plan, PlanOptions
from kbc_iac.render.markdown import plans_markdown
from kbc_iac.render.terminal import print_plan


@dataclass(frozen=True)
class Inputs:
    """What a manual run asks for."""

    approve: Collection[str]  # digests
    only: Sequence[str]  # globs of environments
    options: PlanOptions


def apply_reviewed(
    job: Job, name: str, inputs: Inputs, write: Callable[[Project, Session, Plan], int]
) -> None:
    """`write` carries a plan out, and gives an exit code."""
    if _is_vendored_example(job, name):
        message = f"Skipped {name}: it is an example in this repository's copy of kbc-iac"
        job.announce([warning("not-applied", message, REWRITE_HINT)])
        return
    target = find_target(job.root, name)
    if not _is_chosen(job, name, inputs.only):
        job.tell(f"Skipped {name}: this run is for other environments.")
        return
    if not job.has(WRITE_TOKEN):
        message = f"Skipped {name}: its GitHub environment has no secret {WRITE_TOKEN}"
        job.announce([warning("not-applied", message)])
        return
    job.check_is_current()
    project = target.project(job.environ, WRITE_TOKEN)
    unset = UnsetSecrets(target, project)
    with planning(project, inputs.options) as (session, plan):
        job.announce(unset.warnings(), target.directory)
        print_plan(plan, Console())
        job.summarize(plans_markdown([shown(plan, name)], whole_plan_at="the log", limit=REPORT_LIMIT))
        if plan.can_apply:  # else its own refusals say more
            _check_approved(job, session, name, plan, inputs.approve, unset)
        if write(project, session, plan):
            hint = "the log lists what is left"
            raise KbcIacError(error("apply-failed", f"{name} is only partly applied", hint))
    job.tell(f"Applied {job['GITHUB_SHA'][:7]} to {name}.")


def _is_vendored_example(job: Job, name: str) -> bool:
    is_own = any(target.name == name for target in find_targets(job.root))
    return not is_own and any(target.name == name for target in vendored_targets(job.root))


def _is_chosen(job: Job, name: str, globs: Sequence[str]) -> bool:
    """A mistyped name must not give a green run that did nothing."""
    names = [target.name for target in find_targets(job.root)]
    for glob in globs:
        if not any(fnmatchcase(other, glob) for other in names):
            message = f'"{glob}" matches no environment; there are: {", ".join(names)}'
            raise KbcIacError(error("unknown-environment", message))
    return not globs or any(fnmatchcase(name, glob) for glob in globs)


def _check_approved(
    job: Job, session: Session, name: str, plan: Plan, approved: Collection[str], unset: UnsetSecrets
) -> None:
    if plan.digest in approved:
        return
    rest = plan
    if plan.options.rotate_secrets:  # asking for a rotation approves that, and nothing else
        rest = plan_changes(session, plan.desired, replace(plan.options, rotate_secrets=()))
    if not rest.has_changes or rest.digest in approved:
        return
    by_hand = f"run this workflow by hand with `approve` set to {plan.digest}"
    # A plan masks both values, so its review cannot show which one is right.
    hint = f"nothing was applied: add the secret to the repository; or, if kbc-iac.toml is right, {by_hand}"
    if errors := unset.overwrites(rest, hint):
        raise KbcIacError(*errors)
    if reason := why_not_reviewed(job, name, rest.digest):
        message = f"nothing was applied to {name}: {reason}"
        raise KbcIacError(error("not-reviewed", message, f"review the plan, then {by_hand}"))
