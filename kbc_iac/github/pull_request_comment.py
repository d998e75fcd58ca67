"""The comment on a pull request: it shows the plans, and records for apply which ones were shown."""

from pathlib import Path

from kbc_iac.github.api_client import BODY_LIMIT, GitHub, marked, marker
from kbc_iac.github.plan_artifacts import Results
from kbc_iac.github.runner_job import SUMMARY_LIMIT, Job
from kbc_iac.github.targets import find_targets
from kbc_iac.model.json_values import JsonObject
from kbc_iac.render.markdown import plans_markdown
from kbc_iac.render.markdown.escape import code
from kbc_iac.render.markdown.size_limit import size

_KIND = "plan"
_MAX_SKIPPED = 10


def report_plans(job: Job, folder: Path, *, checks_passed: bool) -> str:
    """Writes the job's summary and, for a pull request, the comment. Says what it did."""
    results = Results.gather(folder, [target.name for target in find_targets(job.root)])
    notes = _skipped(results)
    if not checks_passed:
        notes.append(f"**The offline checks failed.** [See why]({job.url}).")
    digests = [plan.digest for plan in results.plans if plan.has_changes]
    if digests and job.environ.get("GITHUB_EVENT_NAME") != "merge_group" and job.pull_request is None:
        notes.append(f"To apply this, run the apply workflow with **approve** set to `{' '.join(digests)}`.")
    job.summarize(_page(results, "", notes, "the logs of the plan jobs", SUMMARY_LIMIT))
    if job.pull_request is None:
        return "The plans are in the summary of this run."

    number, head = job.pull_request["number"], job.pull_request["head"]["sha"]
    now = job.github.get(f"/pulls/{number}")
    if now["state"] != "open" or now["head"]["sha"] != head:
        return "The pull request has moved on, so its comment is left as it is."
    notes.append(f"<sub>Planned for {head} in [this run]({job.url}).</sub>")
    first_line = marker(_KIND, head, *(f"{plan.environment}={plan.digest}" for plan in results.plans))
    body = _page(results, first_line, notes, job.url, BODY_LIMIT)
    if comment := _our_comment(job.github, number):
        job.github.patch(f"/issues/comments/{comment['id']}", body=body)
        return "Updated the comment."
    if not (results.plans or results.failures):
        return "No environment has a token, so there is nothing to comment on."
    job.github.post(f"/issues/{number}/comments", body=body)
    return "Posted the comment."


def why_not_reviewed(job: Job, name: str, digest: str) -> str | None:
    """None if our comment showed this plan for the last commit of the pull request that was merged."""
    pulls = job.github.every(f"/commits/{job['GITHUB_SHA']}/pulls")
    branch = job["GITHUB_REF_NAME"]
    pull = next((one for one in pulls if one["merged_at"] and one["base"]["ref"] == branch), None)
    if pull is None:
        return "this commit came with no pull request"
    comment = _our_comment(job.github, pull["number"])
    words = (comment and marked(comment, _KIND)) or []
    if words[:1] != [pull["head"]["sha"]]:
        return f"pull request {pull['number']} has no plan for its last commit"
    if f"{name}={digest}" not in words:
        return f"pull request {pull['number']} did not show this plan"
    return None


def _our_comment(github: GitHub, number: int) -> JsonObject | None:
    return next((one for one in github.every(f"/issues/{number}/comments") if marked(one, _KIND)), None)


def _skipped(results: Results) -> list[str]:
    listed = [f"{code(name)} (no secret {code(secret)})" for name, secret in results.skipped.items()]
    more = f" and {len(listed) - _MAX_SKIPPED} more" if len(listed) > _MAX_SKIPPED else ""
    return [f"**Not planned:** {', '.join(listed[:_MAX_SKIPPED])}{more}."] if listed else []


def _page(results: Results, first_line: str, notes: list[str], rest_at: str, limit: int) -> str:
    ending = "".join(f"\n{note}\n" for note in notes)
    if not (results.plans or results.failures):
        return first_line + ending
    room = limit - size(first_line + ending)
    plans = plans_markdown(results.plans, failures=results.failures, whole_plan_at=rest_at, limit=room)
    return first_line + plans + ending
