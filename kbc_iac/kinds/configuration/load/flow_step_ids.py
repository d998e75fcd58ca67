"""`ids` for a flow's phases, tasks and transitions, which Keboola's UI numbers anew in each project."""

import re
from collections.abc import Mapping
from dataclasses import replace

from kbc_iac.kinds.configuration.load.file_forms import part_address
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.component_ids import FLOWS, LEGACY_FLOW
from kbc_iac.model.json_values import Json, JsonObject, Pointer, objects_in

STEPS = ("phases", "tasks")
_NUMBER = re.compile("0|[1-9][0-9]{0,17}")


def step_addresses(flow: ConfigResource, group: str) -> dict[str, str]:
    """By id. A step that has no key goes by its id."""
    keys = {str(one): key for key, one in (flow.phase_ids if group == "phases" else flow.task_ids).items()}
    ids = (str(step.get("id")) for _, step in objects_in(flow.content.configuration.get(group)))
    return {one: part_address(flow.address, group, keys.get(one, one)) for one in ids}


def with_step_ids(resource: ConfigResource, pinned: Mapping[str, str]) -> ConfigResource:
    """It works on the compiled JSON, so raw flows and conditions that are written as trees follow too."""
    is_pinned_flow = pinned and resource.content.key.component in FLOWS
    return _Relabeller(resource, pinned).flow() if is_pinned_flow else resource


class _Relabeller:
    def __init__(self, flow: ConfigResource, pinned: Mapping[str, str]) -> None:
        self._flow = flow
        self._pinned = pinned
        self._addresses = {group: step_addresses(flow, group) for group in STEPS}

    def flow(self) -> ConfigResource:
        flow, body = self._flow, dict(self._flow.content.configuration)
        for group, relabel in zip(STEPS, (self._phase, self._task), strict=True):
            if isinstance(body.get(group), list):
                body[group] = [relabel(one) if isinstance(one, dict) else one for one in body[group]]
        return replace(
            flow,
            content=replace(flow.content, configuration=body),
            ignore=tuple(map(self._pointer, flow.ignore)),
            phase_ids={key: str(self._id("phases", one)) for key, one in flow.phase_ids.items()},
            task_ids={key: str(self._id("tasks", one)) for key, one in flow.task_ids.items()},
        )

    def _phase(self, phase: JsonObject) -> JsonObject:
        result = self._with_ids(phase, id="phases")
        if isinstance(phase.get("dependsOn"), list):
            result["dependsOn"] = [self._id("phases", one) for one in phase["dependsOn"]]
        if isinstance(phase.get("next"), list):
            address = self._addresses["phases"][str(phase.get("id"))]
            result["next"] = [self._transition(one, address) for one in phase["next"]]
        return result

    def _transition(self, transition: Json, phase: str) -> Json:
        if not isinstance(transition, dict):
            return transition
        result = self._with_tree(self._with_ids(transition, goto="phases"), "condition")
        pinned = self._pinned.get(part_address(phase, "next", str(transition.get("id"))))
        return {**result, "id": pinned} if pinned else result

    def _task(self, wrapper: JsonObject) -> JsonObject:
        result = self._with_ids(wrapper, id="tasks", phase="phases")
        if isinstance(wrapper.get("task"), dict):
            result["task"] = self._with_tree(wrapper["task"], "source")
        return result

    def _with_tree(self, holder: JsonObject, field: str) -> JsonObject:
        return {**holder, field: self._tree(holder[field])} if field in holder else holder

    def _tree(self, node: Json) -> Json:
        if isinstance(node, list):
            return list(map(self._tree, node))
        if not isinstance(node, dict):
            return node
        return self._with_tree(self._with_ids(node, phase="phases", task="tasks"), "operands")

    def _with_ids(self, holder: JsonObject, **groups: str) -> JsonObject:
        return holder | {name: self._id(groups[name], holder[name]) for name in groups.keys() & holder.keys()}

    def _pointer(self, pointer: Pointer) -> Pointer:
        match pointer:
            case ("configuration", "phases" | "tasks" as group, step, *rest):
                return ("configuration", group, str(self._id(group, step)), *rest)
        return pointer

    def _id(self, group: str, written: Json) -> Json:
        pinned = self._pinned.get(self._addresses[group].get(str(written), ""))
        if pinned is None:
            return written
        # A legacy flow's ids are numbers, unless its file shows that they are digits in a text.
        is_text = self._flow.content.key.component != LEGACY_FLOW or (
            isinstance(written, str) and written.isdigit()
        )
        return pinned if is_text or not _NUMBER.fullmatch(pinned) else int(pinned)
