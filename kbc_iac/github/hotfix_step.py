"""Opens a pull request with what `pull` wrote."""

from base64 import b64encode
from collections.abc import Sequence

from kbc_iac.commands.make_plan import planned
from kbc_iac.commands.project import Project
from kbc_iac.commands.pull_and_move import pull
from kbc_iac.github.git import git
from kbc_iac.github.runner_job import Job
from kbc_iac.github.targets import Target, find_target, find_targets
from kbc_iac.github.unset_secrets import UnsetSecrets
from kbc_iac.model.diagnostics import KbcIacError, error, has_errors
from kbc_iac.model.plan import PlanOptions
from kbc_iac.pulling.puller import PullOptions
from kbc_iac.render.markdown.escape import code

_AUTHOR = (
    "-c",
    "user.name=github-actions[bot]",
    "-c",
    "user.email=github-actions[bot]@users.noreply.github.com",
)
_BODY = """\
This brings the files in step with what was changed outside in `{name}`. {reach}

GitHub runs no workflow by itself for a pull request that a workflow opened. To get the plan, approve the \
workflows below, or close and reopen this pull request.
"""


def propose_hotfix(job: Job, name: str, *, as_override: bool) -> str:
    """Says what it did."""
    target = find_target(job.root, name)
    if not job.has(target.read_token):
        raise KbcIacError(
            error(
                "missing-token",
                f"the secret {target.read_token} is not set",
                "add it to the repository's secrets",
            )
        )
    job.check_is_current()
    project = target.project(job.environ, target.read_token)
    _check_sensitive_values_are_known(job, target, project)
    pulled = pull(project, PullOptions(as_override=as_override))
    job.announce(pulled.diagnostics, target.directory)
    if has_errors(pulled.diagnostics):
        raise KbcIacError(error("pull-failed", f"{name} could not be pulled", "pull it by hand"))
    others = [
        one.name
        for one in find_targets(job.root, [target.directory])
        if one.environment.name in pulled.reaches
    ]
    return _open_pull_request(job, target, _BODY.format(name=name, reach=_reach(others)))


def _check_sensitive_values_are_known(job: Job, target: Target, project: Project) -> None:
    """Pull keeps a sensitive value out of the files only if it knows that value."""
    unset = UnsetSecrets(target, project)
    if unset.variables:
        hint = "add the secret to the repository, or the hotfix could commit the real value"
        if errors := unset.overwrites(planned(project, PlanOptions(overwrite_drift=True)), hint):
            raise KbcIacError(*errors)
        job.announce(unset.warnings(), target.directory)


def _reach(others: Sequence[str]) -> str:
    if not others:
        return "No other environment changes."
    return (
        f"**Once merged, it also changes {', '.join(map(code, others))}.** To keep it to one environment, close "
        "this and run the drift workflow again with **as-override**."
    )


def _open_pull_request(job: Job, target: Target, body: str) -> str:
    """The branch is named after its content, so asking twice gives one pull request."""
    root, title = job.root, f"Keep the changes made outside in {target.name}"
    git(root, "--literal-pathspecs", "add", "--all", "--", target.directory)
    if not git(root, "diff", "--cached", "--name-only"):
        return f"The files already hold everything that is in {target.name}."
    branch = f"kbc-iac/hotfix-{target.name}-{git(root, 'write-tree')[:8]}"
    credentials = _credentials(job)
    if not git(root, "ls-remote", "origin", f"refs/heads/{branch}", environ=credentials):
        git(root, *_AUTHOR, "commit", "--message", title)
        git(root, "push", "origin", f"HEAD:refs/heads/{branch}", environ=credentials)
    owner = job["GITHUB_REPOSITORY"].partition("/")[0]
    earlier = next(job.github.every("/pulls", state="open", head=f"{owner}:{branch}"), None)
    opened = earlier or job.github.post(
        "/pulls", title=title, head=branch, base=job["GITHUB_REF_NAME"], body=body
    )
    return f"The hotfix is in {opened['html_url']}"


def _credentials(job: Job) -> dict[str, str]:
    """For one command, so that the token is in no file and on no command line."""
    basic = b64encode(f"x-access-token:{job['GITHUB_TOKEN']}".encode()).decode()
    return {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"http.{job['GITHUB_SERVER_URL']}/.extraheader",
        "GIT_CONFIG_VALUE_0": f"Authorization: basic {basic}",
    }
