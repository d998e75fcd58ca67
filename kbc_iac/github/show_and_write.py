"""What the `apply` and `preview` steps share: each shows its plan, and then has it written."""

from collections.abc import Callable

from rich.console import Console

from kbc_iac.commands.project import Project
from kbc_iac.github.current_job import REPORT_LIMIT, Job
from kbc_iac.github.plan_artifacts import public_plan
from kbc_iac.github.targets import Target
from kbc_iac.github.unset_secrets import UnsetSecrets
from kbc_iac.keboola.session import Session
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.plan import Plan
from kbc_iac.render.markdown import plans_markdown
from kbc_iac.render.terminal import print_plan

Write = Callable[[Project, Session, Plan], int]  # applies a plan, and returns an exit code


def show_plan(job: Job, target: Target, project: Project, plan: Plan) -> None:
    """Shows the plan in the log and the summary, after a warning for each sensitive variable with no secret."""
    job.annotate(UnsetSecrets(target, project).warnings(), target.directory)
    print_plan(plan, Console(), full=True)
    shown = [public_plan(plan, target.name)]
    job.summarize(plans_markdown(shown, whole_plan_at="the log", limit=REPORT_LIMIT))


def partly_applied(name: str) -> KbcIacError:
    return fatal("apply-failed", f"{name} is only partly applied", "the log lists what is left")
