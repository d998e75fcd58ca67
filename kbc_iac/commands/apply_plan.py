"""Carries out a plan that was made earlier."""

import socket
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from os import getpid

from kbc_iac.commands.project import Project, Workspace
from kbc_iac.engine.apply.applier import ApplyOptions, ReviewedChange, apply_plan
from kbc_iac.engine.fetch import fetch_project
from kbc_iac.engine.plan.planner import make_plan
from kbc_iac.engine.rollback import plan_rollback
from kbc_iac.keboola.session import Session
from kbc_iac.kinds import KINDS
from kbc_iac.model.apply_outcome import Outcome
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.live import Target
from kbc_iac.model.plan import Plan, PlanOptions


def plan_again(
    session: Session, desired: Desired, options: PlanOptions, changes: Iterable[ReviewedChange]
) -> Plan:
    """Plans only the resources that were reviewed, so that an edit elsewhere makes nothing stale."""
    keys = {change.key for change in changes}
    live = fetch_project(KINDS, session, desired.owner, desired.pulled, confirming=keys)
    return make_plan(KINDS, desired, live, options, within=keys)


def carry_out(session: Session, plan: Plan, options: ApplyOptions) -> Outcome:
    def again() -> Plan:
        if not plan.undoes:
            return plan_again(session, plan.desired, plan.options, plan.changes)
        live = fetch_project(KINDS, session, plan.desired.owner, confirming=())
        return plan_rollback(KINDS, session, plan.desired, live, plan.options, plan.undoes)

    return apply_plan(KINDS, session, plan, again, options)


def check_target(planned: Target, environment: str, project: Project, session: Session) -> None:
    """For a plan that was made earlier, or elsewhere."""

    def name(target: Target, environment: str) -> str:
        return f"{environment} (branch {target.branch_id} of project {target.project_id} on {target.host})"

    then, now = name(planned, environment), name(session.target, project.environment.name)
    if then != now:
        message = f"the plan was made for {then}, and this is {now}"
        raise KbcIacError(error("wrong-target", message, "plan again for this environment"))


def holder_name(workspace: Workspace, session: Session) -> str:
    """Enough for whoever waits for the lease to find the run that holds it."""
    environ = workspace.environ
    if "GITHUB_RUN_ID" in environ:
        where = f"run {environ['GITHUB_RUN_ID']} of {environ.get('GITHUB_REPOSITORY')}"
    else:
        where = environ.get("CI_JOB_URL") or f"process {getpid()} on {socket.gethostname()}"
    return f"{session.token.description or workspace.settings.owner} ({where})"


def current_commit(workspace: Workspace) -> str | None:
    """None outside a git repository."""
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "rev-parse", "--verify", "HEAD"]
        return subprocess.check_output(
            command, cwd=workspace.directory, stderr=subprocess.DEVNULL, text=True
        ).strip()
    return None
