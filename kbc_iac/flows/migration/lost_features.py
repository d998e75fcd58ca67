"""Finds what a legacy flow has that no conditional flow can have, or is not known to have."""

from collections.abc import Iterator

from kbc_iac.flows.flow_graph import Flow
from kbc_iac.flows.migration.same_terms import ORDINARY_BEHAVIOR
from kbc_iac.flows.simulator.run_values import value_fields
from kbc_iac.model.json_values import dig


def lost_features(legacy: Flow) -> Iterator[str]:
    """Yields each, with what the nearest form does instead."""
    if value_fields(legacy.body):
        yield "it has values for the whole run; each task would get a copy, which a caller cannot replace"
    if dig(legacy.body, "variables_id"):
        yield "it has variables of its own, and Keboola has not said that those reach a conditional flow's jobs"
    if dig(legacy.body, "runtime"):
        yield "it has a `runtime`, and Keboola has not said that it applies to a conditional flow's jobs"
    for phase in legacy.phases:
        name = f'the phase "{legacy.names.phase_key(phase.id)}"'
        if dig(legacy.body, *phase.path, "behavior") not in (None, {}, [], ORDINARY_BEHAVIOR):
            yield f"{name} would lose its `behavior`"
        if dig(legacy.body, *phase.path, "retry") is not None:
            yield f"{name} has a `retry`, which would begin to take effect, also for tasks that join it"
    for task in legacy.tasks:
        name = f'the task "{legacy.names.task_key(task.id)}"'
        if (mode := task.spec.get("mode")) not in (None, "run"):
            yield f"{name} would have the mode run, and not {mode}"
        if task.spec.get("previousJobId") is not None:
            yield f"{name} would lose its `previousJobId`"
        if not task.spec.keys() & {"configId", "configData"}:
            yield f"{name} names no configuration, and would get an empty `configData`"
        if task.spec.get("retry") is not None:
            yield f"{name} has a `retry`, which would begin to take effect"
