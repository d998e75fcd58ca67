"""Pairs the phases, tasks and transitions of two flows.

Their ids are only labels. A wrong guess loses nothing: it shows as differences, like any other.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from kbc_iac.kinds.configuration.load.flow_step_ids import step_addresses
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.address import Address
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, dig, item_ids, serialized

# What a step has in common with its twin. It is given the ids that its phases have in the twin.
_Trait: TypeAlias = Callable[[JsonObject, Mapping[str, str]], Json]


def step_ids(flow: ConfigResource, twin: Config, pinned: Mapping[str, str]) -> dict[str, str]:
    """New entries for `ids`."""
    ours, theirs = flow.content.configuration, twin.configuration
    phases = _paired(ours.get("phases"), theirs.get("phases"), {}, _named_and_numbered, _name, _id, _anything)
    phase_ids = {str(one["id"]): str(other["id"]) for one, other in phases}
    traits = (_same_job_and_name, _same_job, _name, _id, _same_kind)
    tasks = _paired(ours.get("tasks"), theirs.get("tasks"), phase_ids, *traits)
    phase_addresses = step_addresses(flow, "phases")
    ids = dict(_changed(phases, phase_addresses)) | dict(_changed(tasks, step_addresses(flow, "tasks")))
    for phase, other in phases:
        transitions = _paired(phase.get("next"), other.get("next"), phase_ids, _same_way, _id)
        start = Address(phase_addresses[str(phase["id"])]).part("next", "")
        # Its address holds the id that the file gives it, which an earlier entry may have replaced.
        addresses = {str(one["id"]): f"{start}{one['id']}" for one, _ in transitions}
        addresses |= {one: address for address, one in pinned.items() if address.startswith(start)}
        ids |= _changed(transitions, addresses)
    return ids


def _paired(
    ours: Json, theirs: Json, phase_ids: Mapping[str, str], *traits: _Trait
) -> list[tuple[JsonObject, JsonObject]]:
    """By each trait in turn, and in their order where several share one."""
    if not all(isinstance(steps, list) and item_ids(steps) for steps in (ours, theirs)):
        return []
    pairs, left, free = [], list(ours), list(theirs)
    for trait in traits:
        waiting: dict[str, list[JsonObject]] = {}
        for step in free:
            waiting.setdefault(serialized(trait(step, {})), []).append(step)
        for step in list(left):
            if others := waiting.get(serialized(trait(step, phase_ids))):
                pairs.append((step, others.pop(0)))
                left.remove(step)
                free.remove(pairs[-1][1])
    taken = {str(other["id"]) for _, other in pairs}
    return pairs if taken.isdisjoint(str(step["id"]) for step in left) else []  # or two would have one id


def _changed(
    pairs: list[tuple[JsonObject, JsonObject]], addresses: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    for one, other in pairs:
        if str(one["id"]) != str(other["id"]):
            yield addresses[str(one["id"])], str(other["id"])


def _id(step: JsonObject, _: Mapping[str, str]) -> Json:
    return str(step["id"])


def _name(step: JsonObject, _: Mapping[str, str]) -> Json:
    return step.get("name")


def _named_and_numbered(step: JsonObject, _: Mapping[str, str]) -> Json:
    return [step.get("name"), str(step["id"])]


def _anything(_step: JsonObject, _: Mapping[str, str]) -> Json:
    return None


def _same_kind(task: JsonObject, phase_ids: Mapping[str, str]) -> Json:
    phase = str(task.get("phase"))
    return [phase_ids.get(phase, phase), dig(task, "task", "type"), dig(task, "task", "componentId")]


def _same_job(task: JsonObject, phase_ids: Mapping[str, str]) -> Json:
    return [_same_kind(task, phase_ids), dig(task, "task", "configId")]


def _same_job_and_name(task: JsonObject, phase_ids: Mapping[str, str]) -> Json:
    return [_same_job(task, phase_ids), task.get("name")]


def _same_way(transition: JsonObject, phase_ids: Mapping[str, str]) -> Json:
    goto = str(transition.get("goto"))
    return [phase_ids.get(goto, goto), "condition" in transition]
