"""A conditional flow: one phase at a time, and then the first transition that matches."""

from collections.abc import Iterator

from kbc_iac.flows.checks.phase_order import check_ids
from kbc_iac.flows.flow_graph import Flow, Phase, Task
from kbc_iac.flows.prepare_job import Configs, as_text
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.flows.simulator.evaluate_conditions import evaluate_condition, evaluate_source
from kbc_iac.flows.simulator.run_jobs import run_jobs
from kbc_iac.flows.simulator.run_results import Decision, Evaluation, Run, TaskRun, Visit
from kbc_iac.flows.simulator.run_state import State
from kbc_iac.flows.simulator.scenario import Scenario

MAX_VISITS = 100  # of one phase


def run_conditional(flow: Flow, configs: Configs, scenario: Scenario) -> Run:
    state = State(flow, configs, scenario)
    if refusal := next(_refusals(flow), None):
        state.run.abandon(f"Keboola would refuse the run: {refusal}")
        return state.run
    phases = {phase.id: phase for phase in flow.phases}
    phase_id: str | None = flow.entries[0]
    while phase_id is not None:
        if state.visit_counts[phase_id] == MAX_VISITS:
            key = flow.names.phase_key(phase_id)
            state.run.abandon(f'the flow does not end: it came to the phase "{key}" {MAX_VISITS} times')
            break
        if state.visit_counts[phase_id]:
            state.assume(Assumption.LOOP)
        visit = _visit(phases[phase_id], state)
        phase_id = _leave(visit, state) if state.run.is_complete else None
    if state.run.status == "success" and any(visit.status != "success" for visit in state.run.visits):
        state.assume(Assumption.HANDLED_FAILURE)
    return state.run


def _refusals(flow: Flow) -> Iterator[str]:
    yield from (flow.with_phase_or_task_key(found).message for found in check_ids(flow))
    for transition in (transition for phase in flow.phases for transition in phase.transitions):
        if transition.goto is not None and transition.goto not in flow.tasks_in:
            yield f'a transition leads to "{transition.goto}", which is no phase'
    if len(flow.entries) != 1:
        yield "Flow must have exactly one first step"
    for task in flow.tasks:
        if task.enabled and task.kind not in ("job", "notification", "variable"):
            yield f'the task "{flow.names.task_key(task.id)}" is of no known type'


def _visit(phase: Phase, state: State) -> Visit:
    runs = []
    for kind, carry_out in (("notification", _notify), ("variable", _set_variable)):
        for task in state.flow.tasks_in[phase.id]:
            if task.enabled and task.kind == kind:
                state.tasks[task.id] = carry_out(task, state)
                runs.append(state.tasks[task.id])
    return state.finish(phase, [*runs, *run_jobs(phase, state)])


def _notify(task: Task, state: State) -> TaskRun:
    title, message = (as_text(task.spec.get(field)) for field in ("title", "message"))
    if "${" in title or "${" in message:
        state.assume(Assumption.PLAIN_MESSAGE)
    return TaskRun(task, message=message)


def _set_variable(task: Task, state: State) -> TaskRun:
    source = task.spec.get("source")
    evaluation = Evaluation(task.spec.get("value")) if source is None else evaluate_source(source, state)
    if evaluation.problem:
        state.assume(Assumption.FAILED_VARIABLE)
        return TaskRun(task, "user_error", evaluation.problem, evaluation)
    name = as_text(task.spec.get("name"))
    state.run.variables[name] = evaluation.value
    state.set_in_this_phase.add(name)
    return TaskRun(task, evaluation=evaluation)


def _leave(visit: Visit, state: State) -> str | None:
    """The id of the next phase. None ends the run, whose status then says how."""
    succeeded, key = visit.status == "success", state.flow.names.phase_key(visit.phase.id)
    for transition in visit.phase.transitions:
        evaluation = evaluate_condition(transition.condition, state) if transition.condition else None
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
