"""The `preview` step: keeps a development branch for each open pull request, and for no closed one.

It goes by the pull request's state now, and not by the event that started the run. So runs may come in any order.
"""

import re
import sys

from kbc_iac.commands.connect import connect
from kbc_iac.commands.delete_branch import delete_branch, plan_deletion
from kbc_iac.commands.make_plan import connect_and_plan
from kbc_iac.github.current_job import Job
from kbc_iac.github.show_and_write import Write, partly_applied, show_plan
from kbc_iac.github.targets import PREVIEW_TOKEN, Target, find_target
from kbc_iac.keboola.replies import Branch
from kbc_iac.keboola.session import Session
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, fatal, warning
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.plan import PlanOptions
from kbc_iac.render.markdown.escape import code, prose

# The branch is a copy that exists to show the files, and nobody can pass a flag to this job.
_FILES_WIN = PlanOptions(overwrite_drift=True, allow_deletes=sys.maxsize)


def update_preview(job: Job, name: str, write: Write) -> None:
    """Applies an open pull request to its branch, or deletes that of a closed one."""
    if job.pull_request is None:
        raise fatal("not-in-workflow", "a preview needs a pull request", "run it on `pull_request` only")
    target, number = find_target(job.root, name), job.pull_request["number"]
    if not job.is_set(PREVIEW_TOKEN):
        message = f"No preview in {name}: this run did not get the secret {PREVIEW_TOKEN}"
        hint = f"set it in the GitHub environment {target.preview_environment}; Dependabot never gets it"
        job.annotate([warning("not-applied", message, hint)])
        return
    _delete_closed(job, target, number)
    now = job.github.get(f"/pulls/{number}")
    if now["state"] != "open":
        job.report("The pull request is closed, so it gets no preview.")
    elif now["head"]["sha"] != job.pull_request["head"]["sha"]:
        job.report("The pull request has a newer commit, whose own run updates the preview.")
    else:
        _apply(job, target, f"{_prefix(target)}{number}", write)


def _prefix(target: Target) -> str:
    """Returns what comes before the number in a branch's name. The owner tells apart those who share a project."""
    return f"kbc-iac-{target.settings.owner}-pr-"


def _apply(job: Job, target: Target, branch: str, write: Write) -> None:
    project = target.project(job.environ, PREVIEW_TOKEN, branch)
    with connect_and_plan(project, _FILES_WIN) as (session, plan):
        show_plan(job, target, project, plan)
        if write(project, session, plan):
            raise partly_applied(branch)
    job.report(f"The preview is the development branch {code(branch)} of {target.name}.")


def _delete_closed(job: Job, target: Target, own_number: int) -> None:
    """Deletes other pull requests' branches too, as GitHub starts no run for one that is closed with a conflict."""
    with connect(target.project(job.environ, PREVIEW_TOKEN)) as session:
        for branch in session.branches.all():
            named = re.fullmatch(f"{re.escape(_prefix(target))}([1-9][0-9]*)", branch.name)
            if branch.is_default or not named:
                continue
            try:
                if job.github.get(f"/pulls/{named[1]}")["state"] == "closed":
                    _delete(job, target, session, branch)
            except KbcIacError as failure:
                if named[1] == str(own_number):
                    raise
                job.annotate([_not_deleted(target, session, branch, failure)])


def _not_deleted(target: Target, session: Session, branch: Branch, failure: KbcIacError) -> Diagnostic:
    message = f"the branch {branch.name} was left as it is: {failure.diagnostics[0].message}"
    arguments = ("--branch", branch.name, target.directory)
    destroy = hinted_command(target.environment.name, session.target, "destroy", *arguments)
    return warning("preview-not-deleted", message, f"if its pull request is closed, run {destroy}")


def _delete(job: Job, target: Target, session: Session, branch: Branch) -> None:
    deletion = plan_deletion(target.environment.name, session, branch)
    delete_branch(session, deletion)
    lost = "".join(f", with {prose(str(bucket))}" for bucket in deletion.buckets)
    job.report(f"Deleted the development branch {code(branch.name)}{lost}.")
