"""Looks across the plans of several environments: which may go side by side, and what they have in common."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, cast

from kbc_iac.commands.apply_plan import current_commit, new_rollout_id
from kbc_iac.commands.project import Workspace
from kbc_iac.engine.apply.applier import has_work, to_encrypt
from kbc_iac.engine.apply.encrypt_secrets import secret_users, secret_variables
from kbc_iac.kinds import KINDS
from kbc_iac.kinds.bucket.content import LINK, SHARE, BucketContent
from kbc_iac.kinds.storage.content import Settings, StorageContent, changes_of
from kbc_iac.model.diagnostics import Diagnostic, warning
from kbc_iac.model.journal import Rollout, last_apply
from kbc_iac.model.live import Target
from kbc_iac.model.plan import Intent, Plan, PlanAttempt
from kbc_iac.syntax.printable_text import short_list

_SAME_PROJECT = "which is the same project"


class Waves(NamedTuple):
    names: list[list[str]]
    notes: list[str]  # on why they differ from the settings, or should


def project_key(workspace: Workspace, environment: str, target: Target) -> Hashable:
    """Returns a value that is equal for two environments if they are one project. Sandboxes only look alike."""
    is_sandbox = workspace.settings.environments[environment].sandbox
    return environment if is_sandbox else (target.host, target.project_id)


def arrange_waves(workspace: Workspace, attempts: Sequence[PlanAttempt], *, backwards: bool) -> Waves:
    """Sorts the environments into waves. One that must wait for another of its wave goes in a wave just after."""
    listed = workspace.settings.waves([attempt.environment for attempt in attempts])
    if backwards:
        listed.reverse()
    if not workspace.settings.rollout.waves:
        return Waves(listed, [])
    plans = {one.environment: one.plan for one in attempts if one.plan and has_work(one.plan)}
    awaited = _awaited(workspace, plans)
    waves = Waves([], [])
    for waiting in listed:
        while waiting:
            ready = [name for name in waiting if not awaited.get(name, {}).keys() & waiting]
            ready = ready or waiting[:1]  # they link each other's buckets, so one has to start
            waves.names.append(ready)
            waiting = [name for name in waiting if name not in ready]
    as_listed = {name: number for number, wave in enumerate(listed) for name in wave}
    as_arranged = {name: number for number, wave in enumerate(waves.names) for name in wave}
    for name, reasons in awaited.items():
        for other, reason in reasons.items():
            if as_arranged[other] > as_arranged[name] and reason != _SAME_PROJECT:
                waves.notes.append(f"{name} may fail: it comes before {other}, {reason}.")
            elif as_listed[other] == as_listed[name]:
                waves.notes.append(f"{name} waits for {other}, {reason}.")
    return waves


def _awaited(workspace: Workspace, plans: dict[str, Plan]) -> dict[str, dict[str, str]]:
    """Returns, for each environment, the others that should be applied before it, and why."""
    projects = {name: project_key(workspace, name, plan.target) for name, plan in plans.items()}
    sharers = {
        (projects[name], bucket): name
        for name, plan in plans.items()
        for bucket, settings in _changed_buckets(plan)
        if settings.get(SHARE)
    }
    awaited: dict[str, dict[str, str]] = {}
    last_in_project: dict[Hashable, str] = {}
    for name, plan in plans.items():
        awaited[name] = {}
        for link in filter(None, (settings.get(LINK) for _, settings in _changed_buckets(plan))):
            sharer = sharers.get(((plan.target.host, str(link["project"])), link["bucket"]), name)
            if sharer != name:
                awaited[name][sharer] = "which shares a bucket that it links"
        if earlier := last_in_project.get(projects[name]):
            awaited[name][earlier] = _SAME_PROJECT
        last_in_project[projects[name]] = name
    return awaited


def _changed_buckets(plan: Plan) -> Iterator[tuple[str, Settings]]:
    for change in plan.changes:
        if isinstance(change.intent.wanted, BucketContent):
            yield change.id, changes_of(cast("Intent[StorageContent]", change.intent))


def warn_of_shared_secrets(workspace: Workspace, plans: Sequence[Plan]) -> Iterator[Diagnostic]:
    """Warns of each `KBC_SECRET_NAME` whose one value the plans would write to several projects."""
    takers: dict[str, list[Plan]] = {}
    for plan in plans:
        for name in secret_users(to_encrypt(KINDS, plan)):
            if not workspace.environ.get(secret_variables(plan.environment, name)[0]):
                takers.setdefault(name, []).append(plan)
    for name, taking in sorted(takers.items()):
        projects = {project_key(workspace, plan.environment, plan.target) for plan in taking}
        if len(projects) > 1:
            names = [plan.environment for plan in taking]
            own, shared = secret_variables(names[0], name)
            message = f"the one value of {shared} goes to {len(projects):,} projects: {short_list(names)}"
            yield warning("shared-secret", message, f"if each has its own, set {own} and so on")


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
        if {plan.environment for plan in plans if plan.has_changes} <= set(last.rollout.environments) - done:
            return last.rollout
    to_change = (attempt.environment for attempt in attempts if not attempt.plan or attempt.plan.has_changes)
    return Rollout(id=new_rollout_id(workspace.environ), environments=tuple(to_change))
