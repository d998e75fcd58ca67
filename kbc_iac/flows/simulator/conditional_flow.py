"""Simulates a conditional flow: runs one phase, takes the first transition that matches, and repeats."""

from collections.abc import Iterator

from kbc_iac.flows.checks.phase_order import check_ids
from kbc_iac.flows.flow_graph import Flow, Phase, Task
from kbc_iac.flows.prepare_job import as_text
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.flows.simulator.evaluate_conditions import evaluate
from kbc_iac.flows.simulator.run_jobs import run_jobs
from kbc_iac.flows.simulator.run_results import Decision, Evaluation, TaskRun, Visit
from kbc_iac.flows.simulator.run_state import RunState

MAX_VISITS = 100  # a run that enters one phase this often is taken to be endless


def run_phases(state: RunState) -> None:
    flow = state.flow
    phases = {phase.id: phase for phase in flow.phases}
    phase_id: str | None = flow.start_phases[0]
    while phase_id is not None:
        if state.visit_counts[phase_id] == MAX_VISITS:
            key = flow.names.phase_key(phase_id)
            state.run.abandon(f'the flow does not end: it came to the phase "{key}" {MAX_VISITS} times')
            break
        if state.visit_counts[phase_id]:
            state.assume(Assumption.LOOP)
        visit = _run_phase(phases[phase_id], state)
        phase_id = _choose_next_phase(visit, state) if state.run.is_complete else None
    if state.run.status == "success" and any(visit.status != "success" for visit in state.run.visits):
        state.assume(Assumption.HANDLED_FAILURE)


def reasons_to_refuse(flow: Flow) -> Iterator[str]:
    yield from (flow.with_phase_or_task_key(finding).message for finding in check_ids(flow))
    for transition in flow.transitions:
        if transition.goto is not None and transition.goto not in flow.tasks_in:
            yield f'a transition leads to "{transition.goto}", which is not a phase'
    if len(flow.start_phases) != 1:
        yield "Flow must have exactly one first step"
    for task in flow.tasks:
        if task.enabled and task.kind not in ("job", "notification", "variable"):
            yield f'the task "{flow.names.task_key(task.id)}" is of no known type'


def _run_phase(phase: Phase, state: RunState) -> Visit:
    runs = []
    for kind, run_task in (("notification", _notify), ("variable", _set_variable)):
        for task in state.flow.enabled_tasks(phase, kind):
            state.tasks[task.id] = run_task(task, state)
            runs.append(state.tasks[task.id])
    return state.finish_phase(phase, [*runs, *run_jobs(phase, state)])


def _notify(task: Task, state: RunState) -> TaskRun:
    title, message = (as_text(task.spec.get(field)) for field in ("title", "message"))
    if "${" in title or "${" in message:
        state.assume(Assumption.PLAIN_MESSAGE)
    return TaskRun(task, message=message)


def _set_variable(task: Task, state: RunState) -> TaskRun:
    source = task.spec.get("source")
    evaluation = Evaluation(task.spec.get("value")) if source is None else evaluate(source, state)
    if evaluation.problem:
        state.assume(Assumption.FAILED_VARIABLE)
        return TaskRun(task, "user_error", evaluation.problem, evaluation)
    name = as_text(task.spec.get("name"))
    state.run.variables[name] = evaluation.value
    state.set_in_this_phase.add(name)
    return TaskRun(task, evaluation=evaluation)


def _choose_next_phase(visit: Visit, state: RunState) -> str | None:
    """Tries a finished phase's transitions in order, and returns the next phase's id, or None if the run ends here."""
    succeeded, key = visit.status == "success", state.flow.names.phase_key(visit.phase.id)
    for transition in visit.phase.transitions:
        condition = transition.condition
        evaluation = evaluate(condition, state, is_condition=True) if condition else None
        taken = succeeded if evaluation is None else evaluation.value is True
        visit.decisions.append(Decision(transition, evaluation, taken))
        if taken:
            return transition.goto
        if evaluation is None:
            if transition.goto is not None:
                state.assume(Assumption.NO_DEFAULT_AFTER_FAILURE)
            break
        if evaluation.problem:
            state.assume(Assumption.BROKEN_CONDITION)
            state.run.fail(f'a condition of the phase "{key}" cannot be evaluated')
            return None
    if not succeeded:
        state.fail_at(visit)
    elif visit.phase.transitions:
        state.assume(Assumption.NO_WAY_ON)
        state.run.fail(f'no transition of the phase "{key}" matches')
    return None
