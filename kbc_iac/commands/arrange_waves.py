"""Works out which environments may be applied side by side, and which must wait for another."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, cast

from kbc_iac.commands.project import Workspace, project_key
from kbc_iac.engine.apply.applier import has_work
from kbc_iac.kinds.bucket.content import LINK, SHARE, BucketContent
from kbc_iac.kinds.storage.content import Settings, StorageContent, changes_of
from kbc_iac.model.plan import Intent, Plan, PlanAttempt

_SAME_PROJECT = "which is the same project"


class Waves(NamedTuple):
    names: list[list[str]]
    notes: list[str]  # such as "acme waits for globex, which shares a bucket that it links."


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
