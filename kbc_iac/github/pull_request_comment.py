"""The `report` step: posts the plans as a pull request comment, which apply later reads as proof of review."""

from pathlib import Path

from kbc_iac.github.api_client import BODY_LIMIT, GitHub
from kbc_iac.github.current_job import SUMMARY_LIMIT, Job
from kbc_iac.github.markers import marker, read_marker
from kbc_iac.github.plan_artifacts import PlanResults
from kbc_iac.github.targets import find_targets
from kbc_iac.model.json_values import JsonObject
from kbc_iac.render.markdown import plans_markdown
from kbc_iac.render.markdown.escape import code
from kbc_iac.render.markdown.size_limit import byte_size
from kbc_iac.syntax.printable_text import short_list

_KIND = "plan"  # the first word of the comment's hidden marker
_MAX_SKIPPED = 10  # the most skipped environments to list by name


def report_plans(job: Job, folder: Path, *, checks_passed: bool) -> str:
    """Writes the plans to the job's summary, and to the pull request as a comment. Returns a sentence for the log."""
    results = PlanResults.gather(folder, [target.name for target in find_targets(job.root)])
    notes = _skipped_notes(results)
    if not checks_passed:
        notes.append(f"**The offline checks failed.** [See why]({job.url}).")
    digests = [plan.digest for plan in results.plans if plan.has_changes]
    if digests and job.environ.get("GITHUB_EVENT_NAME") != "merge_group" and job.pull_request is None:
        notes.append(f"To apply this, run the apply workflow with **approve** set to `{' '.join(digests)}`.")
    job.summarize(_render(results, "", notes, "the logs of the plan jobs", SUMMARY_LIMIT))
    if job.pull_request is None:
        return "The plans are in the summary of this run."

    number, head = job.pull_request["number"], job.pull_request["head"]["sha"]
    current = job.github.get(f"/pulls/{number}")
    if current["state"] != "open" or current["head"]["sha"] != head:
        return "The pull request is closed or has a newer commit, so its comment is left as it is."
    notes.append(f"<sub>Planned for {head} in [this run]({job.url}).</sub>")
    first_line = marker(_KIND, head, *(f"{plan.environment}={plan.digest}" for plan in results.plans))
    body = _render(results, first_line, notes, job.url, BODY_LIMIT)
    if comment := _find_comment(job.github, number):
        job.github.patch(f"/issues/comments/{comment['id']}", body=body)
        return "Updated the comment."
    if not (results.plans or results.failures):
        return "No environment has a token, so there is nothing to comment on."
    job.github.post(f"/issues/{number}/comments", body=body)
    return "Posted the comment."


def why_not_reviewed(job: Job, name: str, digest: str) -> str | None:
    """Checks that the merged pull request showed this plan. Returns None if it did, or else the reason why not."""
    pulls = job.github.get_all(f"/commits/{job['GITHUB_SHA']}/pulls")
    branch = job["GITHUB_REF_NAME"]
    pull = next((pull for pull in pulls if pull["merged_at"] and pull["base"]["ref"] == branch), None)
    if pull is None:
        return "this commit came with no pull request"
    comment = _find_comment(job.github, pull["number"])
    words = (comment and read_marker(comment, _KIND)) or []  # the commit, then `name=digest` for each plan
    if words[:1] != [pull["head"]["sha"]]:
        return f"pull request {pull['number']} has no plan for its last commit"
    if f"{name}={digest}" not in words:
        return f"pull request {pull['number']} did not show this plan"
    return None


def _find_comment(github: GitHub, number: int) -> JsonObject | None:
    comments = github.get_all(f"/issues/{number}/comments")
    return next((comment for comment in comments if read_marker(comment, _KIND)), None)


def _skipped_notes(results: PlanResults) -> list[str]:
    listed = [f"{code(name)} (no secret {code(secret)})" for name, secret in results.skipped.items()]
    return [f"**Not planned:** {short_list(listed, _MAX_SKIPPED)}."] if listed else []


def _render(results: PlanResults, first_line: str, notes: list[str], whole_plan_at: str, limit: int) -> str:
    ending = "".join(f"\n{note}\n" for note in notes)
    if not (results.plans or results.failures):
        return first_line + ending
    room = limit - byte_size(first_line + ending)
    plans = plans_markdown(results.plans, failures=results.failures, whole_plan_at=whole_plan_at, limit=room)
    return first_line + plans + ending
