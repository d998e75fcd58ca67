"""The `apply` step: applies the plan for one environment, but only if that same plan was reviewed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from kbc_iac.commands.make_plan import connect_and_plan, plan_in_session
from kbc_iac.github.current_job import Job
from kbc_iac.github.pull_request_comment import why_not_reviewed
from kbc_iac.github.show_and_write import Write, partly_applied, show_plan
from kbc_iac.github.targets import WRITE_TOKEN, find_target, find_targets, vendored_targets
from kbc_iac.github.unset_secrets import UnsetSecrets
from kbc_iac.github.workflow_templates import REWRITE_HINT
from kbc_iac.keboola.session import Session
from kbc_iac.model.diagnostics import KbcIacError, fatal, warning
from kbc_iac.model.plan import Plan, PlanOptions


@dataclass(frozen=True)
class ApplyInputs:
    """The inputs of an apply workflow that was started by hand."""

    approve: Collection[str]  # the digests of the plans that may be applied
    only: Sequence[str]  # globs that select the environments to apply to; empty means all
    options: PlanOptions


def apply_reviewed(job: Job, name: str, inputs: ApplyInputs, write: Write) -> None:
    """Plans one environment, and applies the plan if it was reviewed."""
    names = [target.name for target in find_targets(job.root)]
    if name not in names and any(example.name == name for example in vendored_targets(job.root)):
        message = f"Skipped {name}: it is an example in this repository's copy of kbc-iac"
        job.annotate([warning("not-applied", message, REWRITE_HINT)])
        return
    target = find_target(job.root, name)
    if not _is_selected(name, inputs.only, names):
        job.report(f"Skipped {name}: this run is for other environments.")
        return
    if not job.is_set(WRITE_TOKEN):
        message = f"Skipped {name}: its GitHub environment has no secret {WRITE_TOKEN}"
        job.annotate([warning("not-applied", message)])
        return
    job.check_is_current()
    project = target.project(job.environ, WRITE_TOKEN)
    with connect_and_plan(project, inputs.options) as (session, plan):
        show_plan(job, target, project, plan)
        if plan.can_apply:  # if not, `write` refuses the plan with a more useful error
            _check_approved(job, session, name, plan, inputs.approve, UnsetSecrets(target, project))
        if write(project, session, plan):
            raise partly_applied(name)
    job.report(f"Applied {job['GITHUB_SHA'][:7]} to {name}.")


def _is_selected(name: str, globs: Sequence[str], names: Sequence[str]) -> bool:
    """Whether this run applies to the named environment. Raises if a glob matches nothing, as it may be a typo."""
    for glob in globs:
        if not any(fnmatchcase(known, glob) for known in names):
            message = f'"{glob}" matches no environment; there are: {", ".join(names)}'
            raise fatal("unknown-environment", message)
    return not globs or any(fnmatchcase(name, glob) for glob in globs)


def _check_approved(
    job: Job, session: Session, name: str, plan: Plan, approved: Collection[str], unset: UnsetSecrets
) -> None:
    """Raises if the plan has changes that nobody approved, either in the merged pull request or by its digest."""
    if plan.digest in approved:
        return
    to_review = plan
    if plan.options.rotate_secrets:  # asking for a rotation approves the rotation, but no other change
        to_review = plan_in_session(session, plan.desired, replace(plan.options, rotate_secrets=()))
    if not to_review.has_changes or to_review.digest in approved:
        return
    by_hand = f"run this workflow by hand with `approve` set to {plan.digest}"
    # A plan masks sensitive values, so a reviewer could not have seen that a dummy replaces the real value.
    hint = f"nothing was applied: add the secret to the repository; or, if the settings are right, {by_hand}"
    if errors := unset.overwrite_errors(to_review, hint):
        raise KbcIacError(*errors)
    if reason := why_not_reviewed(job, name, to_review.digest):
        message = f"nothing was applied to {name}: {reason}"
        raise fatal("not-reviewed", message, f"review the plan, then {by_hand}")
