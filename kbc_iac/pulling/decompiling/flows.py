"""Keboola's two lists, `phases` and `tasks`, as a flow's short form."""

import re
from collections.abc import Mapping

from kbc_iac.flows.expressions import FlowNames, format_expression
from kbc_iac.model.component_ids import FLOWS, LEGACY_FLOW
from kbc_iac.model.configuration import Config
from kbc_iac.model.derived_ids import derived_id
from kbc_iac.model.json_values import Json, JsonObject, dig, item_ids
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.decompiling.tasks import VERBS, short_task, without_keys
from kbc_iac.pulling.drafts import Either, Fields, Ref, named_after, unless
from kbc_iac.pulling.names import part_keys

_READABLE_ID = re.compile(r"[a-z]+(?:[-_](?:[a-z]+|[0-9]{1,2}))*")
# Keys that mean something else in the short form.
_OURS_IN_A_PHASE = frozenset({"key", "tasks", "depends_on"})
_OURS_IN_A_TASK = frozenset({"key", "continue_on_failure", "value", "from", "title", "message", *VERBS})


def fits_flow(config: Config) -> bool:
    phases, tasks = config.configuration.get("phases"), config.configuration.get("tasks")
    if config.key.component not in FLOWS or config.rows:
        return False
    legacy = config.key.component == LEGACY_FLOW
    if not _are_named(phases, legacy=legacy) or not _are_named(tasks, legacy=legacy):
        return False
    ids = [phase["id"] for phase in phases or ()]
    return all(_fits_phase(phase, legacy=legacy) for phase in phases or ()) and all(
        task.get("phase") in ids and _fits_task(task) for task in tasks or ()
    )


def draft_phases(config: Config, body: Fields, catalog: Catalog) -> list[Fields]:
    known = catalog.resources.get(config.key)
    names = FlowNames(
        _keys(body["phases"], known.phase_ids if known else {}, "phase"),
        _keys([_named(task) for task in body["tasks"]], known.task_ids if known else {}, "task"),
    )
    drafter = _FlowDrafter(names, catalog, legacy=config.key.component == LEGACY_FLOW)
    tasks: dict[Json, list[Either]] = {phase["id"]: [] for phase in body["phases"]}
    for task in body["tasks"]:
        tasks[task["phase"]].append(drafter.task(task))
    return [drafter.phase(phase, tasks[phase["id"]]) for phase in body["phases"]]


class _FlowDrafter:
    def __init__(self, names: FlowNames, catalog: Catalog, *, legacy: bool) -> None:
        self._names = names
        self._catalog = catalog
        self._legacy = legacy

    def phase(self, phase: Fields, tasks: list[Either]) -> Fields:
        fields = _identity(phase, self._names.phase_key(phase["id"]))
        if self._legacy:
            earlier = phase.get("dependsOn")
            fields["depends_on"] = unless([], earlier and list(map(self._earlier, earlier)))
            return {**fields, **without_keys(phase, "id", "name", "dependsOn"), "tasks": unless([], tasks)}
        transitions = [self._transition(one, phase["id"]) for one in phase.get("next", ())]
        others = without_keys(phase, "id", "name", "next")
        return {**fields, **others, "tasks": unless([], tasks), "next": unless([], transitions)}

    def task(self, wrapper: Fields) -> Either:
        head = _identity(wrapper, self._names.task_key(wrapper["id"]))
        head["name"] = named_after(head["name"], wrapper["task"].get("configId"))
        flags = {"enabled": unless(True, wrapper.get("enabled", True))}
        if self._legacy:
            flags["continue_on_failure"] = unless(False, wrapper.get("continueOnFailure"))
        elif "continueOnFailure" in wrapper:
            flags["continueOnFailure"] = wrapper["continueOnFailure"]
        others = without_keys(wrapper, "id", "name", "phase", "enabled", "continueOnFailure", "task")
        short = (
            None if others else short_task(wrapper["task"], self._names, self._catalog, legacy=self._legacy)
        )
        raw = {**head, **flags, **others, "task": wrapper["task"]}
        return Either(short and {**head, **short, **flags}, raw, VERBS)

    def _earlier(self, phase_id: str | int) -> str | int:
        key = self._names.phase_key(phase_id)
        return key if key in self._names.phases else phase_id

    def _transition(self, transition: Fields, phase_id: str) -> Either:
        goto, condition = transition["goto"], transition.get("condition")
        usual_id = derived_id(phase_id, "to" if condition is None else "if", goto or "end")
        head = {
            "id": unless(usual_id, transition["id"]),
            **without_keys(transition, "id", "condition", "goto"),
        }
        end = {"goto": goto and self._names.phase_key(goto)}
        raw = {**head, **{key: value for key, value in transition.items() if key == "condition"}, **end}
        if not isinstance(condition, dict):
            return Either(raw, raw, ("if", "goto"))
        is_test = condition.get("type") == "operator"
        written = (is_test and format_expression(condition, self._names)) or condition
        return Either({**head, "if": written, **end}, raw, ("if",))


def _identity(part: Fields, key: str) -> Fields:
    return {"key": key, "id": unless(derived_id(key), part["id"]), "name": unless(key, part["name"])}


def _named(task: Fields) -> Fields:
    """Keboola's UI names a task after ids. The name of what it runs says more."""
    target = task["task"].get("configId")
    if isinstance(target, Ref) and task["name"] == f"{task['task']['componentId']}-{target.id}":
        return {**task, "name": target.address.partition(".")[2]}
    return task


def _keys(parts: list[Fields], known: Mapping[str, str], noun: str) -> dict[str, str | int]:
    """An id that a person chose makes a better key than the name does."""
    ids = {str(part["id"]): part for part in parts}
    named = ((text, text if _READABLE_ID.fullmatch(text) else part["name"]) for text, part in ids.items())
    return {key: ids[text]["id"] for text, key in part_keys(named, known, noun).items()}


def _are_named(parts: Json, *, legacy: bool) -> bool:
    return (
        isinstance(parts, list)
        and item_ids(parts) is not None
        and all(_is_id(part["id"], legacy=legacy) and isinstance(part.get("name"), str) for part in parts)
    )


def _is_id(value: Json, *, legacy: bool = False) -> bool:
    return (isinstance(value, str) and value != "") or (legacy and type(value) is int)


def _fits_phase(phase: JsonObject, *, legacy: bool) -> bool:
    if not _OURS_IN_A_PHASE.isdisjoint(phase) or not isinstance(phase.get("description"), str | None):
        return False
    listed = phase.get("dependsOn" if legacy else "next", [])
    if not isinstance(listed, list):
        return False
    if legacy:
        return "next" not in phase and all(_is_id(earlier, legacy=True) for earlier in listed)
    return all(
        _is_id(dig(one, "id"))
        and "if" not in one
        and (one.get("goto", "") is None or _is_id(one.get("goto")))
        for one in listed
    )


def _fits_task(wrapper: JsonObject) -> bool:
    flags = (wrapper.get(flag, False) for flag in ("enabled", "continueOnFailure"))
    return (
        isinstance(wrapper.get("task"), dict)
        and _OURS_IN_A_TASK.isdisjoint(wrapper)
        and all(isinstance(flag, bool) for flag in flags)
    )
