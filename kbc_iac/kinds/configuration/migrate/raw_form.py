"""Lets a flow that is written as Keboola's raw JSON be edited like the short form, with its tasks under its phases."""

from kbc_iac.flows.expressions import FlowNames, parse_condition
from kbc_iac.model.derived_ids import derived_id
from kbc_iac.model.json_values import Json, JsonObject, dig, objects_in, without_keys
from kbc_iac.model.triggers_and_notifications import channel_of


def nested_phases(body: Json) -> Json:
    phases, tasks = dig(body, "phases"), dig(body, "tasks") or []
    if not all(isinstance(items, list) for items in (phases, tasks)):
        return None

    def tasks_in(phase: JsonObject) -> list[JsonObject]:
        return [task for _, task in objects_in(tasks) if str(task.get("phase")) == str(phase.get("id"))]

    return [{**phase, "tasks": tasks_in(phase)} for _, phase in objects_in(phases)]


def flattened(body: JsonObject, phases: list[JsonObject]) -> JsonObject:
    """Undoes `nested_phases`, and writes out what was added in the short form. The tasks keep their order."""
    tasks = [_task(task, _id(phase)) for phase in phases for task in phase.get("tasks", ())]
    position = {str(task.get("id")): index for index, task in objects_in(body.get("tasks"))}
    tasks.sort(key=lambda task: position.get(task["id"], len(position)))
    return {**body, "phases": list(map(_phase, phases)), "tasks": tasks}


def _id(step: JsonObject) -> str:
    return str(step.get("key", step.get("id")))


def _phase(phase: JsonObject) -> JsonObject:
    fields = without_keys(phase, "key", "tasks")
    fields = {"id": "", "name": _id(phase), **fields} | {"id": _id(phase)}
    if "next" in phase:
        fields["next"] = [_transition(transition, _id(phase)) for transition in phase["next"]]
    return fields


def _transition(transition: JsonObject, phase: str) -> JsonObject:
    goto, condition = transition["goto"], transition.get("if")
    fields: JsonObject = {"id": derived_id(phase, "if" if condition else "to", goto or "end")}
    if condition:
        fields["condition"] = parse_condition(condition, FlowNames())
    return {**fields, "goto": goto}


def _task(task: JsonObject, phase: str) -> JsonObject:
    if "key" not in task:
        return {**task, "id": _id(task), "name": task.get("name", _id(task)), "phase": phase}
    if "set" in task:
        inner = {"type": "variable", "name": task["set"], "value": task["value"]}
    else:
        listed = task["notify"] if isinstance(task["notify"], list) else [task["notify"]]
        recipients = [{"channel": channel_of(address), "address": address} for address in listed]
        inner = {
            "type": "notification",
            "title": task["title"],
            "message": task["message"],
            "recipients": recipients,
        }
    return {"id": _id(task), "name": _id(task), "phase": phase, "task": inner}
