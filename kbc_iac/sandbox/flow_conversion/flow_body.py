"""Turns the body of a legacy flow into that of a conditional flow, or refuses it with an `ApiError`."""

import uuid
from itertools import pairwise

from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import without


def conditional_body(legacy: Document) -> Document:
    body = Fields(legacy)
    phases, tasks = _by_id(body, "phases"), _by_id(body, "tasks")
    successors = _successors(phases)
    tasks_by_phase: dict[str, list[Fields]] = {phase_id: [] for phase_id in phases}
    for task_id, task in tasks.items():
        if task.required("phase") not in phases:
            raise ApiError(400, f'the task "{task_id}" is in a phase that does not exist')
        tasks_by_phase[task.required("phase")].append(task)
    return legacy | {
        "phases": [_phase(phase, tasks_by_phase[id], successors.get(id)) for id, phase in phases.items()],
        "tasks": [_task(task) for task in tasks.values()],
    }


def _by_id(body: Fields, name: str) -> dict[str, Fields]:
    items = body.objects(name)
    by_id = {item.required("id"): item for item in items}
    if len(by_id) < len(items):
        raise ApiError(400, f"two {name} have the same id")
    return by_id


def _successors(phases: dict[str, Fields]) -> dict[str, str]:
    """Maps each phase but the last to the one after it. Refuses phases that are not one chain."""
    waits_for = {phase_id: set(phase.texts("dependsOn")) for phase_id, phase in phases.items()}
    for phase_id, earlier in waits_for.items():
        if len(earlier) > 1:
            raise ApiError(400, f'the phase "{phase_id}" waits for several phases')
        if not earlier <= phases.keys():
            raise ApiError(400, f'the phase "{phase_id}" waits for one that does not exist')
    chain: list[str] = []
    while following := [phase_id for phase_id, earlier in waits_for.items() if earlier == set(chain[-1:])]:
        if len(following) > 1:
            place = f'wait for the phase "{chain[-1]}"' if chain else "come first"
            raise ApiError(400, f"several phases {place}")
        chain += following
    if len(chain) < len(phases):
        raise ApiError(400, "its phases wait for each other")
    if not chain:
        raise ApiError(400, "it has no phase")
    return dict(pairwise(chain))


def _phase(phase: Fields, tasks: list[Fields], successor: str | None) -> Document:
    phase_id = phase.required("id")
    if not any("enabled" not in task or task.flag("enabled") for task in tasks):
        raise ApiError(400, f'the phase "{phase_id}" has no enabled task')
    converted = without(phase.values, "dependsOn", "behavior") | {"id": phase_id}
    if tolerated := [task.required("id") for task in tasks if task.flag("continueOnFailure")]:
        condition = {
            "type": "operator",
            "operator": "CONTINUE_ON_FAILURE",
            "phase": phase_id,
            "tasks": tolerated,
        }
        converted["next"] = [_transition(successor) | {"condition": condition}, _transition(None)]
    elif successor:
        converted["next"] = [_transition(successor)]
    return converted


def _transition(goto: str | None) -> Document:
    return {"id": str(uuid.uuid4()), "goto": goto}


def _task(task: Fields) -> Document:
    job = task.object("task")
    if job.text("mode", "run") != "run":
        raise ApiError(400, f'the task "{task.required("id")}" has the mode "{job.text("mode")}"')
    converted = job.values | job.given("configId") | {"type": "job", "mode": "run"}
    return without(task.values, "continueOnFailure") | task.given("id", "phase") | {"task": converted}
