"""Works out what the journal must note, so that a rollback can tell which runs belong together."""

import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from kbc_iac.commands.project import Workspace
from kbc_iac.engine.plan.destroy import command_of
from kbc_iac.model.journal import Rollout, last_apply, standing_applies
from kbc_iac.model.plan import Plan, PlanAttempt


def new_rollout_id(environ: Mapping[str, str]) -> str:
    """Names this command's rollout. In CI, where each environment may have a job, the pipeline is the rollout."""
    if run := environ.get("GITHUB_RUN_ID"):
        return f"github-{run}"
    if pipeline := environ.get("CI_PIPELINE_ID"):
        return f"gitlab-{pipeline}"
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"


def rollout_of(workspace: Workspace, attempts: Sequence[PlanAttempt]) -> Rollout:
    """Returns the rollout that a fleet apply's runs belong to: the last one if it only finishes that, or a new one."""
    plans = [attempt.plan for attempt in attempts if attempt.plan]
    last = last_apply(*(plan.journal for plan in plans))
    if last and last.rollout and last.commit == current_commit(workspace):
        done = {
            plan.environment
            for plan in plans
            if any(run.finished and run.shares_rollout(last) for run in plan.journal)
        }
        unfinished = set(last.rollout.environments) - done
        if all(plan.environment in unfinished for plan in plans if plan.has_changes):
            return last.rollout
    to_change = (attempt.environment for attempt in attempts if not attempt.plan or attempt.plan.has_changes)
    return Rollout(id=new_rollout_id(workspace.environ), environments=tuple(to_change))


def delivers_commit(workspace: Workspace, plan: Plan, commit: str | None) -> bool:
    """Whether this is the environment's first apply of the commit, with all of its files and nothing but them."""
    if commit is None or command_of(plan) != "apply":
        return False
    if workspace.overrides or plan.options.only or plan.options.rotate_secrets or plan.saved_as:
        return False
    if any(run.finished and run.applied_commit == commit for run in standing_applies(plan.journal)):
        return False
    return _git(workspace, "status", "--porcelain", "--untracked-files=normal", "--", ".") == b""


def current_commit(workspace: Workspace) -> str | None:
    commit = _git(workspace, "rev-parse", "--verify", "HEAD")
    return commit.decode() if commit else None


def _git(workspace: Workspace, *arguments: str) -> bytes | None:
    command = ["git", "--no-optional-locks", *arguments]
    with suppress(OSError, subprocess.CalledProcessError):  # no git, or not a repository
        return subprocess.check_output(command, cwd=workspace.directory, stderr=subprocess.DEVNULL).strip()
    return None
