"""The `drift` step: keeps a GitHub issue open for an environment while that environment differs from the files."""

from rich.console import Console

from kbc_iac.github.api_client import BODY_LIMIT
from kbc_iac.github.current_job import REPORT_LIMIT, Job
from kbc_iac.github.markers import marker, read_marker
from kbc_iac.github.plan_artifacts import public_plan
from kbc_iac.github.targets import find_target
from kbc_iac.github.unset_secrets import UnsetSecrets
from kbc_iac.model.diagnostics import fatal, has_errors
from kbc_iac.model.json_values import JsonObject, digest
from kbc_iac.model.plan import DRIFT_CHECK, ShownPlan
from kbc_iac.render.markdown import drift_markdown
from kbc_iac.render.markdown.size_limit import byte_size
from kbc_iac.render.terminal import print_drift

_KIND = "drift"  # the first word of the issue's hidden marker


def check_drift(job: Job, name: str) -> None:
    """Checks one environment for drift, and updates its GitHub issue. Raises at the end if the check was incomplete."""
    target = find_target(job.root, name)
    if not job.is_set(target.read_token):
        job.report(f"Skipped {name}: the secret {target.read_token} is not set.")
        return
    job.check_is_current()
    project = target.project(job.environ, target.read_token)
    full_plan = UnsetSecrets(target, project).plan_with_warnings(DRIFT_CHECK)
    print_drift(full_plan, Console(), full=True)
    plan = public_plan(full_plan, name)
    job.summarize(drift_markdown([plan], whole_plan_at="the log", limit=REPORT_LIMIT))
    # An incomplete check may open or update the issue, but never closes it.
    if plan.is_conclusive or (plan.differs and not has_errors(plan.diagnostics)):
        job.report(_sync_issue(job, plan))
    if not plan.is_conclusive:
        hint = "the summary of this job says why"
        raise fatal("drift-not-checked", f"{name} could not be fully checked", hint)


def _sync_issue(job: Job, plan: ShownPlan) -> str:
    """Opens, updates or closes the environment's drift issue to match the plan. Returns a sentence for the log."""
    name = plan.environment
    issue = _find_open_issue(job, name)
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
    room = BODY_LIMIT - byte_size(ending + marker(_KIND, name, digest("")))
    text = drift_markdown([plan], whole_plan_at="the log of the drift workflow", limit=room) + ending
    body = marker(_KIND, name, digest(text)) + text
    if issue is None:
        issue = job.github.post("/issues", title=f"Keboola drift in {name}", body=body)
    elif read_marker(issue, _KIND) != [name, digest(text)]:
        job.github.patch(f"/issues/{issue['number']}", body=body)
    return f"{name} differs from the files: see {issue['html_url']}"


def _find_open_issue(job: Job, name: str) -> JsonObject | None:
    # Match on the marker, since people may change the title or labels. GitHub lists pull requests as issues too.
    issues = (item for item in job.github.get_all("/issues", state="open") if "pull_request" not in item)
    return next((issue for issue in issues if (read_marker(issue, _KIND) or [])[:1] == [name]), None)
