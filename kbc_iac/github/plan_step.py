"""The `plan` step: plans one environment, and saves the result for the `report` step."""

from pathlib import Path

from rich.console import Console

from kbc_iac.github.current_job import Job
from kbc_iac.github.plan_artifacts import PlanResults, public_plan
from kbc_iac.github.targets import find_target
from kbc_iac.github.unset_secrets import UnsetSecrets
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.plan import PlanOptions
from kbc_iac.render.terminal import print_diagnostics, print_plan


def plan_target(job: Job, name: str, folder: Path) -> bool:
    """Plans one environment and saves the result in the folder. Returns False if the plan failed or is blocked."""
    target = find_target(job.root, name)
    if not job.is_set(target.read_token):
        job.log(f"Skipped {name}: the secret {target.read_token} is not set.")
        PlanResults(skipped={name: target.read_token}).save(folder, name)
        return True
    project = target.project(job.environ, target.read_token)
    try:
        plan = UnsetSecrets(target, project).plan_with_warnings(PlanOptions())
    except KbcIacError as failure:
        PlanResults(failures={name: failure.diagnostics}).save(folder, name)
        print_diagnostics(failure.diagnostics, Console())  # the `check` step has made the annotations
        return False
    print_plan(plan, Console(), full=True)  # a report that is cut sends its reader to the log
    PlanResults(plans=[public_plan(plan, name)]).save(folder, name)
    return plan.can_apply
