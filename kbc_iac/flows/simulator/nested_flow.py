"""Simulates the flow that a task runs, and turns that run into the outcome of the task's job."""

from dataclasses import replace

from kbc_iac.flows.flow_graph import Task
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.flows.simulator.run_results import FlowStatus, Run
from kbc_iac.flows.simulator.run_state import CENTURY, RunState
from kbc_iac.flows.simulator.scenario import JobOutcome, NestedFlow, OutcomeStatus

MAX_JOBS = 10_000  # loops and retries multiply with each level of nesting

_JOB_STATUSES: dict[FlowStatus, OutcomeStatus] = {
    "success": "success",
    "warning": "warning",
    "error": "user_error",
    "terminated": "terminated",
}


def run_nested_flow(
    task: Task, nested: NestedFlow, outcome: JobOutcome, parent: RunState, started: float
) -> tuple[JobOutcome, Run]:
    """Returns `outcome` with the nested run's status and duration, and that run."""
    started = min(started, CENTURY)
    state = parent.nested(nested, task, started)
    run = state.run
    if nested.flow in parent.running_flows:
        run.abandon("it is already running, and would wait for itself")
    elif state.jobs_created > MAX_JOBS:
        run.abandon(f"the run has not ended after {MAX_JOBS:,} jobs")
    else:
        parent.run_flow(state)
    parent.jobs_created = state.jobs_created
    parent.has_repeated_delays = state.has_repeated_delays
    parent.run.reads_date |= run.reads_date
    parent.run.assumptions |= run.assumptions
    if not run.is_complete:
        parent.run.abandon(f'inside "{parent.flow.names.task_key(task.id)}": {run.reason}')
    elif run.status == "error":
        parent.assume(Assumption.NESTED_FAILURE)
    seconds = float(min(state.elapsed, CENTURY) - started)
    duration = int(seconds) if seconds.is_integer() else seconds
    return replace(outcome, status=_JOB_STATUSES[run.status], duration=duration), run
