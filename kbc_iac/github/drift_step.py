"""Keeps one issue open for an environment for as long as it differs from the files."""

from rich.console import Console

from kbc_iac.commands.make_plan import planned
from kbc_iac.github.api_client import BODY_LIMIT, marked, marker
from kbc_iac.github.plan_artifacts import shown
from kbc_iac.github.runner_job import REPORT_LIMIT, Job
from kbc_iac.github.targets import find_target
from kbc_iac.github.unset_secrets import UnsetSecrets
from kbc_iac.model.diagnostics import KbcIacError, error, has_errors
from kbc_iac.model.json_values import JsonObject, digest
from kbc_iac.model.plan import PlanOptions, ShownPlan
from kbc_iac.render.markdown import drift_markdown
from kbc_iac.render.markdown.size_limit import size
from kbc_iac.render.terminal import print_drift

_KIND = "drift"


def check_drift(job: Job, name: str) -> None:
    """A check that could not see everything fails and closes no issue, but reports the drift that it saw."""
    target = find_target(job.root, name)
    if not job.has(target.read_token):
        job.tell(f"Skipped {name}: the secret {target.read_token} is not set.")
        return
    job.check_is_current()
    project = target.project(job.environ, target.read_token)
    made = UnsetSecrets(target, project).with_warnings(planned(project, PlanOptions()))
    print_drift(made, Console())
    plan = shown(made, name)
    job.summarize(drift_markdown([plan], whole_plan_at="the log", limit=REPORT_LIMIT))
    if plan.is_conclusive or (plan.differs and not has_errors(plan.diagnostics)):
        job.tell(_sync_issue(job, plan))
    if not plan.is_conclusive:
        hint = "the summary of this job says why"
        raise KbcIacError(error("drift-not-checked", f"{name} could not be fully checked", hint))


def _sync_issue(job: Job, plan: ShownPlan) -> str:
    """Says what it did."""
    name = plan.environment
    issue = _open_issue(job, name)
    if not plan.differs:
        if issue is None:
            return f"{name} matches the files."
        path = f"/issues/{issue['number']}"
        job.github.patch(path, state="closed", state_reason="completed")
        job.github.post(f"{path}/comments", body=f"`{name}` matches the files again, at {job['GITHUB_SHA']}.")
        return f"{name} matches the files again: closed {issue['html_url']}"

    ending = (
        f"\nFor a pull request that keeps what was done outside, run the drift workflow with **hotfix** set to "
        f"`{name}`. This issue closes itself at the first check that finds no difference.\n"
    )
    room = BODY_LIMIT - size(ending + marker(_KIND, name, digest("")))
    text = drift_markdown([plan], whole_plan_at="the log of the drift workflow", limit=room) + ending
    body = marker(_KIND, name, digest(text)) + text
    if issue is None:
        issue = job.github.post("/issues", title=f"Keboola drift in {name}", body=body)
    elif marked(issue, _KIND) != [name, digest(text)]:
        job.github.patch(f"/issues/{issue['number']}", body=body)
    return f"{name} differs from the files: see {issue['html_url']}"


def _open_issue(job: Job, name: str) -> JsonObject | None:
    # Known by its marker, not by a label or its title, which people may change. Pull requests are listed too.
    issues = (one for one in job.github.every("/issues", state="open") if "pull_request" not in one)
    return next((issue for issue in issues if (marked(issue, _KIND) or [])[:1] == [name]), None)
