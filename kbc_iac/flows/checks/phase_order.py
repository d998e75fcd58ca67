"""Checks the ids of phases and tasks, and the transitions (in a legacy flow, `dependsOn`) that order the phases."""

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from kbc_iac.flows.flow_graph import Flow, Phase, Task, Transition, as_id
from kbc_iac.model.check_findings import Finding, Findings, error_at, quoted, warning_at
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import JsonPath, dig

_Item = TypeVar("_Item", Phase, Task, Transition)


def check_ids(flow: Flow) -> Findings:
    hint = "give each its own key or id"
    for phase in _with_repeated_id(flow.phases):
        yield error_at("duplicate-phase", "another phase has the same id", hint, (*phase.path, "id"))
    for task in _with_repeated_id(flow.tasks):
        yield error_at("duplicate-task", "another task has the same id", hint, (*task.path, "id"))
    for task in flow.tasks:
        if task.phase is not None and task.phase not in flow.tasks_in:
            yield unknown_phase(flow, task.phase, (*task.path, "phase"))


def check_transitions(flow: Flow) -> Findings:
    for phase in flow.phases:
        yield from _check_default(phase.transitions)
    for transition in flow.transitions:
        if transition.goto is not None and transition.goto not in flow.tasks_in:
            yield unknown_phase(flow, transition.goto, (*transition.path, "goto"))
    for transition in _with_repeated_id(flow.transitions):
        message = f'another transition has the id "{transition.id}"'
        yield warning_at("duplicate-transition", message, "give each its own id", (*transition.path, "id"))
    if flow.phases:
        yield from _check_start_and_end(flow)
    yield from _check_loops(flow)


def check_dependencies(flow: Flow) -> Findings:
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for phase in flow.phases:
        listed = dig(flow.body, *phase.path, "dependsOn")
        for index, earlier in enumerate(map(as_id, listed if isinstance(listed, list) else ())):
            if earlier in flow.tasks_in:
                sorter.add(phase.id, earlier)
            elif earlier is not None:
                yield unknown_phase(flow, earlier, (*phase.path, "dependsOn", index))
    try:
        sorter.prepare()
    except CycleError as problem:
        cycle = problem.args[1]
        first = next(phase for phase in flow.phases if phase.id == cycle[0])
        message = f"phases wait for each other: {' -> '.join(map(flow.names.phase_key, cycle))}"
        yield error_at("dependency-cycle", message, "remove one dependency", (*first.path, "dependsOn"))


def unknown_phase(flow: Flow, phase: str, path: JsonPath) -> Finding:
    keys = [flow.names.phase_key(known) for known in flow.tasks_in]
    hint = did_you_mean(phase, keys, f"the phases are {quoted(keys)}" if keys else "add the phase")
    return error_at("unknown-phase", f'there is no phase "{phase}"', hint, path)


def _with_repeated_id(items: Iterable[_Item]) -> Iterator[_Item]:
    seen = set()
    for item in items:
        if item.id is not None and item.id in seen:
            yield item
        seen.add(item.id)


def _check_default(transitions: list[Transition]) -> Findings:
    defaults = [index for index, transition in enumerate(transitions) if not transition.condition]
    if defaults:
        message = "this transition follows one with no condition, so it is never taken"
        hint = "phases never run side by side: give the earlier transition a condition, or move it last"
        for transition in transitions[defaults[0] + 1 :]:
            yield error_at("transition-after-default", message, hint, transition.path)
    elif transitions:
        message = "every transition has a condition, so a run may match none of them"
        hint = "end the list with a transition that has no condition, such as `goto: null`"
        yield error_at("no-default-transition", message, hint, transitions[-1].path)


def _check_start_and_end(flow: Flow) -> Findings:
    if not flow.start_phases:
        message = "every phase has a transition that leads to it, so the flow has no start"
        yield error_at("no-entry-phase", message, "put a phase before the loop", ("phases",))
        return
    if len(flow.start_phases) > 1:
        second = next(phase for phase in flow.phases if phase.id == flow.start_phases[1])
        keys = quoted(map(flow.names.phase_key, flow.start_phases))
        message = f"a flow has one start, but no transition leads to any of {keys}"
        hint = "phases do not run in the order written: name each later phase in another phase's `next`"
        yield error_at("several-entry-phases", message, hint, second.path)
    reachable = flow.reachable_phases()
    for phase in flow.phases:
        if phase.id not in reachable:
            hint = "add a transition to it, or remove it"
            yield warning_at("unreachable-phase", "no run can reach this phase", hint, phase.path)
    if not any(_can_end(phase) for phase in flow.phases if phase.id in reachable):
        hint = "add `goto: null`, or a phase with no `next`"
        yield warning_at("endless-flow", "no run of this flow can finish", hint, ("phases",))


def _can_end(phase: Phase) -> bool:
    return not phase.transitions or any(transition.goto is None for transition in phase.transitions)


def _check_loops(flow: Flow) -> Findings:
    """Warns of each loop in a flow. The warning points at the transition that goes back."""
    phases_so_far = set()
    for phase in flow.phases:
        phases_so_far.add(phase.id)
        for transition in phase.transitions:
            if transition.goto in phases_so_far and flow.leads_to(transition.goto, phase.id):
                message = f'going to "{flow.names.phase_key(transition.goto)}" makes a loop'
                hint = "Keboola allows it; make sure that a condition ends it"
                yield warning_at("phase-loop", message, hint, (*transition.path, "goto"))
