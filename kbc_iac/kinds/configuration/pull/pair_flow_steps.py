"""Matches the phases, tasks and transitions of a flow's file to those of the same flow in Keboola.

Their ids are only labels, so a wrong match loses nothing: it shows up as an ordinary difference.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from kbc_iac.kinds.configuration.load.flow_step_ids import step_addresses
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, dig, item_ids, serialized

# Lists what a step has in common with its twin, the most telling first. It gets the twin's id for each phase.
_Traits: TypeAlias = Callable[[JsonObject, Mapping[str, str]], list[Json]]
_Pairs: TypeAlias = list[tuple[JsonObject, JsonObject]]


def pair_flow_steps(flow: ConfigResource, twin: Config, pinned: Mapping[str, str]) -> dict[str, str]:
    """Matches a flow's phases, tasks and transitions to the live flow's. Returns the ids that differ, by address."""
    own, live = flow.content.configuration, twin.configuration
    phases = _pair(own.get("phases"), live.get("phases"), {}, _phase_traits)
    phase_ids = {str(phase["id"]): str(live_phase["id"]) for phase, live_phase in phases}
    tasks = _pair(own.get("tasks"), live.get("tasks"), phase_ids, _task_traits)
    phase_addresses = step_addresses(flow, "phases")
    ids = _differing_ids(phases, phase_addresses) | _differing_ids(tasks, step_addresses(flow, "tasks"))
    for phase, live_phase in phases:
        transitions = _pair(phase.get("next"), live_phase.get("next"), phase_ids, _transition_traits)
        start = phase_addresses[str(phase["id"])].part("next", "")
        # A transition's address has the id that the file gives it, which an earlier entry may have replaced.
        addresses = {str(step["id"]): f"{start}{step['id']}" for step, _ in transitions}
        addresses |= {step_id: address for address, step_id in pinned.items() if address.startswith(start)}
        ids |= _differing_ids(transitions, addresses)
    return ids


def _pair(own: Json, live: Json, phase_ids: Mapping[str, str], traits: _Traits) -> _Pairs:
    """Matches a file's flow steps to live steps, by one trait after another. Ties are matched in order."""
    if not all(isinstance(steps, list) and item_ids(steps) for steps in (own, live)):
        return []
    pairs = []
    unpaired, free = list(own), list(live)
    for rank in range(len(traits(own[0], phase_ids))):
        by_trait: dict[str, list[JsonObject]] = {}
        for step in free:
            by_trait.setdefault(serialized(traits(step, {})[rank]), []).append(step)
        for step in list(unpaired):
            if candidates := by_trait.get(serialized(traits(step, phase_ids)[rank])):
                twin = candidates.pop(0)
                pairs.append((step, twin))
                unpaired.remove(step)
                free.remove(twin)
    taken = {str(twin["id"]) for _, twin in pairs}
    return pairs if taken.isdisjoint(str(step["id"]) for step in unpaired) else []  # or two would have one id


def _differing_ids(pairs: _Pairs, addresses: Mapping[str, str]) -> dict[str, str]:
    ids = ((str(step["id"]), str(twin["id"])) for step, twin in pairs)
    return {addresses[own]: live for own, live in ids if own != live}


def _phase_traits(phase: JsonObject, _: Mapping[str, str]) -> list[Json]:
    return [[phase.get("name"), str(phase["id"])], phase.get("name"), str(phase["id"]), None]


def _task_traits(task: JsonObject, phase_ids: Mapping[str, str]) -> list[Json]:
    phase = str(task.get("phase"))
    kind = [phase_ids.get(phase, phase), dig(task, "task", "type"), dig(task, "task", "componentId")]
    job = [kind, dig(task, "task", "configId")]
    return [[job, task.get("name")], job, task.get("name"), str(task["id"]), kind]


def _transition_traits(transition: JsonObject, phase_ids: Mapping[str, str]) -> list[Json]:
    goto = str(transition.get("goto"))
    return [[phase_ids.get(goto, goto), "condition" in transition], str(transition["id"])]
