"""Applies a plan, after checking that it is for this project and is still up to date."""

import socket
from collections.abc import Iterable
from os import getpid
from typing import Any

from kbc_iac.commands.identify_rollout import current_commit, delivers_commit, new_rollout_id
from kbc_iac.commands.project import Project, Workspace
from kbc_iac.engine.apply.applier import ApplyOptions, apply_plan
from kbc_iac.engine.fetch import ProjectFetcher
from kbc_iac.engine.plan.planner import make_plan
from kbc_iac.engine.rollback import plan_rollback
from kbc_iac.keboola.session import Session
from kbc_iac.kinds import KINDS
from kbc_iac.model.apply_outcome import Outcome
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import fatal
from kbc_iac.model.journal import Rollout
from kbc_iac.model.live import Target
from kbc_iac.model.plan import Plan, PlanOptions, ReviewedChange


def plan_again(
    session: Session, desired: Desired, options: PlanOptions, changes: Iterable[ReviewedChange]
) -> Plan:
    """Makes a fresh plan for only the resources that an earlier plan changed, so that other edits do not matter."""
    keys = {change.key for change in changes}
    fetcher = ProjectFetcher(KINDS, session, desired.owner, desired.pulled, confirming=keys)
    return make_plan(KINDS, desired, fetcher.finish(desired.resources), options, within=keys)


def run_apply(
    project: Project, session: Session, plan: Plan, rollout: Rollout | None = None, **options: Any
) -> Outcome:
    """Applies a plan or a rollback, after checking that a fresh plan still has the same changes."""

    def replan() -> Plan:
        if not plan.undoes:
            return plan_again(session, plan.desired, plan.options, plan.changes)
        live = ProjectFetcher(KINDS, session, plan.desired.owner, confirming=()).finish()
        return plan_rollback(KINDS, session, plan.desired, live, plan.options, plan.undoes)

    workspace = project.workspace
    holder, commit = lease_holder(workspace, session), current_commit(workspace)
    rollout = rollout or Rollout(id=new_rollout_id(workspace.environ))
    delivers = delivers_commit(workspace, plan, commit)
    apply_options = ApplyOptions(holder, workspace.environ, commit, rollout, delivers, **options)
    return apply_plan(KINDS, session, plan, replan, apply_options)


def check_target(planned: Target, environment: str, project: Project, session: Session) -> None:
    """Raises `wrong-target` unless the plan was made for the environment, project and branch of this session."""

    def name(target: Target, environment: str) -> str:
        return f"{environment} (branch {target.branch_id} of project {target.project_id} on {target.host})"

    then, now = name(planned, environment), name(session.target, project.environment.name)
    if then != now:
        message = f"the plan was made for {then}, and this is {now}"
        raise fatal("wrong-target", message, "plan again for this environment")


def lease_holder(workspace: Workspace, session: Session) -> str:
    """Returns the name that other runs see while they wait for this one, such as "CI token (run 42 of acme/data)"."""
    environ = workspace.environ
    if "GITHUB_RUN_ID" in environ:
        where = f"run {environ['GITHUB_RUN_ID']} of {environ.get('GITHUB_REPOSITORY')}"
    else:
        where = environ.get("CI_JOB_URL") or f"process {getpid()} on {socket.gethostname()}"
    return f"{session.token.description or workspace.settings.owner} ({where})"
