"""Turns Keboola's two lists, `phases` and `tasks`, into a flow's short form."""

import re
from collections.abc import Iterable, Mapping

from kbc_iac.engine.pull.decompiled import Fields, Reference, ShortOrRaw, omit_if, without_markers
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.engine.pull.safe_unique_names import choose_part_keys
from kbc_iac.flows.expressions import FlowNames, format_expression
from kbc_iac.kinds.configuration.load.flow_tasks import generated_name
from kbc_iac.kinds.configuration.pull.decompile.common import with_id_as_reference
from kbc_iac.kinds.configuration.pull.decompile.flow_tasks import VERBS, short_task
from kbc_iac.kinds.configuration.pull.readable_keys import component_key
from kbc_iac.model.component_ids import FLOWS, LEGACY_FLOW
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.derived_ids import derived_id
from kbc_iac.model.json_values import Json, JsonObject, dig, item_ids, without_keys

_READABLE_ID = re.compile(r"[a-z]+(?:[-_](?:[a-z]+|[0-9]{1,2}))*")
# A generated name stays as it was when its flow is copied to other ids, or its component is replaced.
_ONCE_GENERATED = re.compile(r"(?:[\w-]+\.[\w-]+|ex-generic-v2)-(?:[0-9]+|[0-9a-z]{26})")
# Keys that mean something else in the short form.
_RESERVED_IN_PHASE = frozenset({"key", "tasks", "depends_on"})
_RESERVED_IN_TASK = frozenset({"key", "continue_on_failure", "value", "from", "title", "message", *VERBS})


def fits_flow(config: Config) -> bool:
    """Says whether a configuration can be written as `kind: flow` without losing anything."""
    if config.key.component not in FLOWS or config.rows:
        return False
    body = config.configuration
    legacy = config.key.component == LEGACY_FLOW
    if not all(_have_ids_and_names(body.get(group), legacy=legacy) for group in ("phases", "tasks")):
        return False
    ids = [phase["id"] for phase in body["phases"]]
    phases_fit = all(_fits_phase(phase, legacy=legacy) for phase in body["phases"])
    return phases_fit and all(task.get("phase") in ids and _fits_task(task) for task in body["tasks"])


def decompile_flow(key: ResourceKey, body: Fields, index: ResourceIndex) -> Fields:
    """Returns the fields of a flow's file that replace `phases` and `tasks`."""
    in_file = index.in_files.get(key)
    legacy = key.component == LEGACY_FLOW
    generate = in_file.generate_task_names if in_file else any(map(_has_generated_name, body["tasks"]))
    names = FlowNames(
        _choose_keys(body["phases"], in_file.phase_ids if in_file else {}, "phase"),
        _choose_keys(map(_named_after_target, body["tasks"]), in_file.task_ids if in_file else {}, "task"),
    )
    tasks: dict[Json, list[ShortOrRaw]] = {phase["id"]: [] for phase in body["phases"]}
    for task in body["tasks"]:
        tasks[task["phase"]].append(_task(task, names, index, legacy=legacy, generate_name=generate))
    phases = [_phase(phase, tasks[phase["id"]], names, legacy=legacy) for phase in body["phases"]]
    return {"generate_task_names": omit_if(False, generate), "phases": phases}


def _phase(phase: Fields, tasks: list[ShortOrRaw], names: FlowNames, *, legacy: bool) -> Fields:
    head = _key_id_and_name(phase, names.phase_key(phase["id"]))
    if legacy:
        earlier = phase.get("dependsOn")
        keys = [key if (key := names.phase_key(name)) in names.phases else name for name in earlier or ()]
        others = without_keys(phase, "id", "name", "dependsOn")
        return {**head, "depends_on": omit_if([], earlier and keys), **others, "tasks": omit_if([], tasks)}
    transitions = [_transition(transition, phase["id"], names) for transition in phase.get("next", ())]
    others = without_keys(phase, "id", "name", "next")
    return {**head, **others, "tasks": omit_if([], tasks), "next": omit_if([], transitions)}


def _task(
    wrapper: Fields, names: FlowNames, index: ResourceIndex, *, legacy: bool, generate_name: bool
) -> ShortOrRaw:
    default_name = _generated_name(wrapper) if generate_name else None
    head = _key_id_and_name(wrapper, names.task_key(wrapper["id"]), default_name)
    head["name"] = with_id_as_reference(head["name"], wrapper["task"].get("configId"))
    flags = {"enabled": omit_if(True, wrapper.get("enabled", True))}
    if legacy:
        flags["continue_on_failure"] = omit_if(False, wrapper.get("continueOnFailure"))
    elif "continueOnFailure" in wrapper:
        flags["continueOnFailure"] = wrapper["continueOnFailure"]
    others = without_keys(wrapper, "id", "name", "phase", "enabled", "continueOnFailure", "task")
    short = None if others else short_task(wrapper["task"], names, index, legacy=legacy)
    raw = {**head, **flags, **others, "task": wrapper["task"]}
    return ShortOrRaw(short and {**head, **short, **flags}, raw, VERBS, f"task {head['key']}")


def _transition(transition: Fields, phase_id: str, names: FlowNames) -> ShortOrRaw:
    goto, condition = transition["goto"], transition.get("condition")
    usual_id = derived_id(phase_id, "to" if condition is None else "if", goto or "end")
    head = {"id": omit_if(usual_id, transition["id"]), **without_keys(transition, "id", "condition", "goto")}
    end = {"goto": goto and names.phase_key(goto)}
    raw = {**head, **({"condition": condition} if "condition" in transition else {}), **end}
    if not isinstance(condition, dict):
        return ShortOrRaw(raw, raw, ("if", "goto"))
    expression = condition.get("type") == "operator" and format_expression(condition, names)
    return ShortOrRaw({**head, "if": expression or condition, **end}, raw, ("if",))


def _key_id_and_name(step: Fields, key: str, default_name: str | None = None) -> Fields:
    name = omit_if(default_name or key, step["name"])
    return {"key": key, "id": omit_if(derived_id(key), step["id"]), "name": name}


def _generated_name(wrapper: Fields) -> str | None:
    return generated_name(without_markers(wrapper["task"]))


def _has_generated_name(wrapper: Fields) -> bool:
    return bool(wrapper["name"] == _generated_name(wrapper))


def _named_after_target(task: Fields) -> Fields:
    """Replaces a task name that Keboola's UI generated from ids with the key, or the component, of what it runs."""
    looks_generated = _has_generated_name(task) or _ONCE_GENERATED.fullmatch(task["name"])
    if not looks_generated or not _generated_name(task):
        return task
    component, target = task["task"]["componentId"], task["task"]["configId"]
    return {**task, "name": target.address.key if isinstance(target, Reference) else component_key(component)}


def _choose_keys(steps: Iterable[Fields], known: Mapping[str, str], fallback: str) -> dict[str, str | int]:
    """Chooses a key for each phase or task, from its id if readable or else its name. Returns the ids by key."""
    by_id = {str(step["id"]): step for step in steps}
    names = {text: text if _READABLE_ID.fullmatch(text) else step["name"] for text, step in by_id.items()}
    return {key: by_id[text]["id"] for text, key in choose_part_keys(names, known, fallback).items()}


def _have_ids_and_names(steps: Json, *, legacy: bool) -> bool:
    if not isinstance(steps, list) or item_ids(steps) is None:
        return False
    return all(_is_id(step["id"], legacy=legacy) and isinstance(step.get("name"), str) for step in steps)


def _is_id(value: Json, *, legacy: bool = False) -> bool:
    return (isinstance(value, str) and value != "") or (legacy and type(value) is int)


def _fits_phase(phase: JsonObject, *, legacy: bool) -> bool:
    if not _RESERVED_IN_PHASE.isdisjoint(phase) or not isinstance(phase.get("description"), str | None):
        return False
    items = phase.get("dependsOn" if legacy else "next", [])
    if not isinstance(items, list):
        return False
    if legacy:
        return "next" not in phase and all(_is_id(earlier, legacy=True) for earlier in items)
    return all(map(_fits_transition, items))


def _fits_transition(transition: Json) -> bool:
    if not _is_id(dig(transition, "id")) or "if" in transition or "goto" not in transition:
        return False
    return transition["goto"] is None or _is_id(transition["goto"])


def _fits_task(wrapper: JsonObject) -> bool:
    has_flags = all(isinstance(wrapper.get(flag, False), bool) for flag in ("enabled", "continueOnFailure"))
    return has_flags and isinstance(wrapper.get("task"), dict) and _RESERVED_IN_TASK.isdisjoint(wrapper)
