"""The `hotfix` step: pulls the changes made directly in Keboola into the files, and opens a pull request."""

from base64 import b64encode
from collections.abc import Sequence

from kbc_iac.commands.make_plan import plan_project
from kbc_iac.commands.project import Project
from kbc_iac.commands.pull_and_move import pull
from kbc_iac.engine.pull.kind_puller import PullOptions
from kbc_iac.github.current_job import Job
from kbc_iac.github.git import git
from kbc_iac.github.markers import BOT
from kbc_iac.github.targets import Target, find_target, find_targets
from kbc_iac.github.unset_secrets import UnsetSecrets
from kbc_iac.model.diagnostics import KbcIacError, fatal, has_errors
from kbc_iac.model.plan import PlanOptions
from kbc_iac.render.markdown.escape import code

_AUTHOR = ("-c", f"user.name={BOT}", "-c", f"user.email={BOT}@users.noreply.github.com")
_BODY = """\
This updates the files with the changes that were made in `{name}` outside kbc-iac. {effect}

GitHub does not start workflows for a pull request that a workflow opened. To get the plan, approve the \
workflows below, or close and reopen this pull request.
"""


def propose_hotfix(job: Job, name: str, *, as_override: bool) -> str:
    """Pulls one environment into the files, and opens a pull request for that. Returns a sentence for the log."""
    target = find_target(job.root, name)
    if not job.is_set(target.read_token):
        message = f"the secret {target.read_token} is not set"
        raise fatal("missing-token", message, "add it to the repository's secrets")
    job.check_is_current()
    project = target.project(job.environ, target.read_token)
    _check_sensitive_values_are_known(job, target, project)
    pulled = pull(project, PullOptions(as_override=as_override))
    job.annotate(pulled.diagnostics, target.directory)
    if has_errors(pulled.diagnostics):
        raise fatal("pull-failed", f"{name} could not be pulled", "pull it by hand")
    siblings = find_targets(job.root, [target.directory])
    affected = [sibling.name for sibling in siblings if sibling.environment.name in pulled.reaches]
    return _open_pull_request(job, target, _BODY.format(name=name, effect=_describe_effect(affected)))


def _check_sensitive_values_are_known(job: Job, target: Target, project: Project) -> None:
    """Raises if a sensitive variable's GitHub secret is missing. `pull` needs the value to keep it out of git."""
    unset = UnsetSecrets(target, project)
    if unset.variables:
        hint = "add the secret to the repository, or the hotfix could commit the real value"
        if errors := unset.overwrite_errors(plan_project(project, PlanOptions(overwrite_drift=True)), hint):
            raise KbcIacError(*errors)
        job.annotate(unset.warnings(), target.directory)


def _describe_effect(affected: Sequence[str]) -> str:
    if not affected:
        return "No other environment changes."
    return (
        f"**Once merged, it also changes {', '.join(map(code, affected))}.** To keep it to one environment, close "
        "this and run the drift workflow again with **as-override**."
    )


def _open_pull_request(job: Job, target: Target, body: str) -> str:
    """Commits the pulled files and opens a pull request, unless one with the same content is already open."""
    root, title = job.root, f"Keep the changes made outside in {target.name}"
    git(root, "--literal-pathspecs", "add", "--all", "--", target.directory)
    if not git(root, "diff", "--cached", "--name-only"):
        return f"The files already have everything that is in {target.name}."
    branch = f"kbc-iac/hotfix-{target.name}-{git(root, 'write-tree')[:8]}"
    credentials = _credentials(job)
    if not git(root, "ls-remote", "origin", f"refs/heads/{branch}", environ=credentials):
        git(root, *_AUTHOR, "commit", "--message", title)
        git(root, "push", "origin", f"HEAD:refs/heads/{branch}", environ=credentials)
    owner = job["GITHUB_REPOSITORY"].partition("/")[0]
    request = next(job.github.get_all("/pulls", state="open", head=f"{owner}:{branch}"), None)
    if request is None:
        request = job.github.post("/pulls", title=title, head=branch, base=job["GITHUB_REF_NAME"], body=body)
    return f"The hotfix is in {request['html_url']}"


def _credentials(job: Job) -> dict[str, str]:
    """Returns environment variables that give git the GitHub token, keeping it out of files and command lines."""
    basic = b64encode(f"x-access-token:{job['GITHUB_TOKEN']}".encode()).decode()
    return {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"http.{job['GITHUB_SERVER_URL']}/.extraheader",
        "GIT_CONFIG_VALUE_0": f"Authorization: basic {basic}",
    }
