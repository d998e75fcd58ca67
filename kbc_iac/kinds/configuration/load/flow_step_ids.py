"""Applies the `ids` setting to a flow's phases, tasks and transitions, whose ids differ between projects."""

import re
from collections.abc import Mapping
from dataclasses import replace

from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.address import Address
from kbc_iac.model.component_ids import FLOWS, LEGACY_FLOW
from kbc_iac.model.json_values import Json, JsonObject, Pointer, objects_in

STEPS = ("phases", "tasks")
_NUMBER = re.compile("0|[1-9][0-9]{0,17}")


def step_addresses(flow: ConfigResource, group: str) -> dict[str, Address]:
    """Maps the id of each phase or task in a flow to its address. The address uses the id if there is no key."""
    keys = flow.item_keys[group]
    ids = (str(step.get("id")) for _, step in objects_in(flow.content.configuration.get(group)))
    return {step_id: flow.address.part(group, keys.get(step_id, step_id)) for step_id in ids}


def with_step_ids(resource: ConfigResource, pinned: Mapping[str, str]) -> ConfigResource:
    """Gives a flow's phases, tasks and transitions the ids from the `ids` setting, wherever its JSON uses them."""
    is_pinned_flow = pinned and resource.content.key.component in FLOWS
    return _IdReplacer(resource, pinned).flow() if is_pinned_flow else resource


class _IdReplacer:
    def __init__(self, flow: ConfigResource, pinned: Mapping[str, str]) -> None:
        self._flow = flow
        self._pinned = pinned
        self._addresses = {group: step_addresses(flow, group) for group in STEPS}

    def flow(self) -> ConfigResource:
        flow = self._flow
        body = dict(flow.content.configuration)
        for group, convert in zip(STEPS, (self._phase, self._task), strict=True):
            if isinstance(body.get(group), list):
                body[group] = [convert(item) if isinstance(item, dict) else item for item in body[group]]
        return replace(
            flow,
            content=replace(flow.content, configuration=body),
            ignore=tuple(map(self._pointer, flow.ignore)),
            phase_ids={key: str(self._id("phases", item)) for key, item in flow.phase_ids.items()},
            task_ids={key: str(self._id("tasks", item)) for key, item in flow.task_ids.items()},
        )

    def _phase(self, phase: JsonObject) -> JsonObject:
        result = self._with_ids(phase, id="phases")
        if isinstance(phase.get("dependsOn"), list):
            result["dependsOn"] = [self._id("phases", item) for item in phase["dependsOn"]]
        if isinstance(phase.get("next"), list):
            address = self._addresses["phases"][str(phase.get("id"))]
            result["next"] = [self._transition(item, address) for item in phase["next"]]
        return result

    def _transition(self, transition: Json, phase: Address) -> Json:
        if not isinstance(transition, dict):
            return transition
        result = self._with_tree(self._with_ids(transition, goto="phases"), "condition")
        pinned = self._pinned.get(phase.part("next", str(transition.get("id"))))
        return {**result, "id": pinned} if pinned else result

    def _task(self, wrapper: JsonObject) -> JsonObject:
        result = self._with_ids(wrapper, id="tasks", phase="phases")
        if isinstance(wrapper.get("task"), dict):
            result["task"] = self._with_tree(wrapper["task"], "source")
        return result

    def _with_tree(self, parent: JsonObject, field: str) -> JsonObject:
        return {**parent, field: self._tree(parent[field])} if field in parent else parent

    def _tree(self, node: Json) -> Json:
        if isinstance(node, list):
            return list(map(self._tree, node))
        if not isinstance(node, dict):
            return node
        result = self._with_tree(self._with_ids(node, phase="phases", task="tasks"), "operands")
        if isinstance(node.get("tasks"), list):  # those that continue_on_failure() lets fail
            result["tasks"] = [self._id("tasks", task) for task in node["tasks"]]
        return result

    def _with_ids(self, parent: JsonObject, **groups: str) -> JsonObject:
        return parent | {name: self._id(groups[name], parent[name]) for name in groups.keys() & parent.keys()}

    def _pointer(self, pointer: Pointer) -> Pointer:
        match pointer:
            case ("configuration", "phases" | "tasks" as group, step, *rest):
                return ("configuration", group, str(self._id(group, step)), *rest)
        return pointer

    def _id(self, group: str, written: Json) -> Json:
        pinned = self._pinned.get(self._addresses[group].get(str(written), ""))
        if pinned is None:
            return written
        # A legacy flow's ids are numbers, unless its file writes them in quotes.
        is_quoted = isinstance(written, str) and written.isdigit()
        is_text = is_quoted or self._flow.content.key.component != LEGACY_FLOW
        return pinned if is_text or not _NUMBER.fullmatch(pinned) else int(pinned)
