"""How phases follow one another: by transitions, or in a legacy flow by dependencies."""

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from kbc_iac.flows.flow_graph import Flow, Phase, Task, Transition, as_id
from kbc_iac.model.diagnostics import Finding, did_you_mean
from kbc_iac.model.findings import Findings, error, quoted, warning
from kbc_iac.model.json_values import JsonPath, dig

_Part = TypeVar("_Part", Phase, Task, Transition)


def check_ids(flow: Flow) -> Findings:
    hint = "give each its own key or id"
    for phase in _repeated(flow.phases):
        yield error("duplicate-phase", "another phase has the same id", hint, (*phase.path, "id"))
    for task in _repeated(flow.tasks):
        yield error("duplicate-task", "another task has the same id", hint, (*task.path, "id"))
    for task in flow.tasks:
        if task.phase is not None and task.phase not in flow.tasks_in:
            yield unknown_phase(flow, task.phase, (*task.path, "phase"))


def check_transitions(flow: Flow) -> Findings:
    for phase in flow.phases:
        yield from _check_default(phase.transitions)
    transitions = [transition for phase in flow.phases for transition in phase.transitions]
    for transition in transitions:
        if transition.goto is not None and transition.goto not in flow.tasks_in:
            yield unknown_phase(flow, transition.goto, (*transition.path, "goto"))
    for transition in _repeated(transitions):
        message = f'another transition has the id "{transition.id}"'
        yield warning("duplicate-transition", message, "give each its own id", (*transition.path, "id"))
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
        yield error("dependency-cycle", message, "remove one dependency", (*first.path, "dependsOn"))


def unknown_phase(flow: Flow, phase: str, path: JsonPath) -> Finding:
    keys = [flow.names.phase_key(known) for known in flow.tasks_in]
    hint = did_you_mean(phase, keys, f"the phases are {quoted(keys)}" if keys else "add the phase")
    return error("unknown-phase", f'there is no phase "{phase}"', hint, path)


def _repeated(parts: Iterable[_Part]) -> Iterator[_Part]:
    seen = set()
    for part in parts:
        if part.id is not None and part.id in seen:
            yield part
        seen.add(part.id)


def _check_default(transitions: list[Transition]) -> Findings:
    defaults = [index for index, transition in enumerate(transitions) if not transition.condition]
    if transitions and not defaults:
        message = "every transition has a condition, so the run may find no way on"
        hint = "end the list with one that has none, such as `goto: null`"
        yield error("no-default-transition", message, hint, transitions[-1].path)
    for transition in transitions[defaults[0] + 1 :] if defaults else ():
        message = "this transition follows one with no condition, so it is never taken"
        hint = "phases never run side by side: give the earlier transition a condition, or move it last"
        yield error("transition-after-default", message, hint, transition.path)


def _check_start_and_end(flow: Flow) -> Findings:
    if not flow.entries:
        message = "every phase has a transition that leads to it, so the flow has no start"
        yield error("no-entry-phase", message, "put a phase before the loop", ("phases",))
        return
    if len(flow.entries) > 1:
        second = next(phase for phase in flow.phases if phase.id == flow.entries[1])
        keys = quoted(map(flow.names.phase_key, flow.entries))
        message = f"a flow has one start, but no transition leads to any of {keys}"
        hint = "phases do not follow in the order written: lead to each from another's `next`"
        yield error("several-entry-phases", message, hint, second.path)
    visited = flow.visited()
    for phase in flow.phases:
        if phase.id not in visited:
            yield warning("unreachable-phase", "no run can come here", "lead to it, or remove it", phase.path)
    if not any(_can_end(phase) for phase in flow.phases if phase.id in visited):
        hint = "add `goto: null`, or a phase with no `next`"
        yield warning("endless-flow", "no run of this flow can finish", hint, ("phases",))


def _can_end(phase: Phase) -> bool:
    return not phase.transitions or any(transition.goto is None for transition in phase.transitions)


def _check_loops(flow: Flow) -> Findings:
    """Every loop has a transition that does not lead down the list, and that one is reported."""
    passed = set()
    for phase in flow.phases:
        passed.add(phase.id)
        for transition in phase.transitions:
            if transition.goto in passed and flow.leads_to(transition.goto, phase.id):
                message = f'going to "{flow.names.phase_key(transition.goto)}" makes a loop'
                hint = "Keboola allows it; make sure that a condition ends it"
                yield warning("phase-loop", message, hint, (*transition.path, "goto"))
