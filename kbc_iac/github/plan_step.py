"""Plans one environment of a pull request, as one job of the matrix."""

from pathlib import Path

from rich.console import Console

from kbc_iac.commands.make_plan import planned
from kbc_iac.github.plan_artifacts import Results, shown
from kbc_iac.github.runner_job import Job
from kbc_iac.github.targets import find_target
from kbc_iac.github.unset_secrets import UnsetSecrets
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.plan import PlanOptions
from kbc_iac.render.terminal import print_diagnostics, print_plan


def plan_target(job: Job, name: str, folder: Path) -> bool:
    """Leaves the result in `folder`. False if the plan could not be made, or could not be applied."""
    target = find_target(job.root, name)
    if not job.has(target.read_token):
        job.log(f"Skipped {name}: the secret {target.read_token} is not set.")
        Results(skipped={name: target.read_token}).save(folder, name)
        return True
    project = target.project(job.environ, target.read_token)
    try:
        plan = UnsetSecrets(target, project).with_warnings(planned(project, PlanOptions()))
    except KbcIacError as failure:
        Results(failures={name: failure.diagnostics}).save(folder, name)
        print_diagnostics(failure.diagnostics, Console())  # no annotations: the checks have made them
        return False
    print_plan(plan, Console())
    Results(plans=[shown(plan, name)]).save(folder, name)
    return plan.can_apply
