"""Simulates a legacy flow: each phase waits for its `dependsOn`, and a failure stops the phases that wait for it."""

from collections.abc import Iterator
from graphlib import TopologicalSorter

from kbc_iac.flows.checks.phase_order import check_dependencies, check_ids
from kbc_iac.flows.flow_graph import Flow, Phase
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.flows.simulator.run_jobs import run_jobs
from kbc_iac.flows.simulator.run_results import Visit
from kbc_iac.flows.simulator.run_state import RunState
from kbc_iac.model.json_values import dig


def reasons_to_refuse(flow: Flow) -> Iterator[str]:
    for finding in (*check_ids(flow), *check_dependencies(flow)):
        yield flow.with_phase_or_task_key(finding).message


def run_phases(state: RunState) -> None:
    flow = state.flow
    stopped: set[str] = set()
    started = state.elapsed
    ended: dict[str, float] = {}
    for phase in _in_order(flow):
        if stopped.intersection(flow.depends_on(phase)):
            stopped.add(phase.id)
            continue
        if stopped:
            state.assume(Assumption.LEGACY_BRANCHES)
        # Phases that do not wait for each other run side by side.
        state.elapsed = max((ended[earlier] for earlier in flow.depends_on(phase)), default=started)
        visit = state.finish_phase(phase, run_jobs(phase, state))
        ended[phase.id] = state.elapsed
        if not state.run.is_complete:
            break
        if _stops_later_phases(visit, state):
            stopped.add(phase.id)
    state.elapsed = max(ended.values(), default=started)


def _stops_later_phases(visit: Visit, state: RunState) -> bool:
    body = state.flow.body
    failed = [run.task for run in visit.tasks if run.status != "success"]
    if failed and dig(body, *visit.phase.path, "behavior", "onError") not in (None, "stop"):
        state.assume(Assumption.LEGACY_BEHAVIOR)
    if any(dig(body, *task.path, "continueOnFailure") is not True for task in failed):
        state.fail_at(visit)
        return True
    if failed and state.run.status == "success":
        state.run.fail("a task with `continueOnFailure` failed", "warning")
    return False


def _in_order(flow: Flow) -> Iterator[Phase]:
    """Yields the phases in dependency order. Phases that could run in parallel come in the order written."""
    sorter = TopologicalSorter({phase.id: flow.depends_on(phase) for phase in flow.phases})
    sorter.prepare()
    while ready := sorter.get_ready():
        yield from (phase for phase in flow.phases if phase.id in ready)
        sorter.done(*ready)
