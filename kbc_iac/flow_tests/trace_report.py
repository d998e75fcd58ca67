"""Formats a simulated run step by step, with the reason why each transition was or was not taken."""

from collections.abc import Iterator

from kbc_iac.flows.expressions import FlowNames, expression_or_json
from kbc_iac.flows.prepare_job import VariableValue
from kbc_iac.flows.simulator.run_results import Decision, Evaluation, Run, TaskRun, Visit, recipients_of
from kbc_iac.render.indented_lines import Line, indent, transition_label
from kbc_iac.syntax.printable_text import as_json, counted

_PER_END = 10  # of a long list of visits or attempts, only this many are shown at each end
_ORIGINS = {
    "default": "the default",
    "flow": "a flow variable",
    "variableValuesId": "from variableValuesId",
    "variableValuesData": "from variableValuesData",
}


def trace_lines(run: Run) -> Iterator[Line]:
    yield from _abridged([list(_visit(visit, run.flow.names)) for visit in run.visits], "visit")
    because = f", as {run.reason}" if run.reason else ""
    yield Line(f"the flow ends: {run.status}{because}" if run.is_complete else run.reason)


def _abridged(items: list[list[Line]], noun: str) -> Iterator[Line]:
    if len(items) > 2 * _PER_END:
        gap = Line(f"... {counted(len(items) - 2 * _PER_END, f'more {noun}')}", style="dim")
        items = [*items[:_PER_END], [gap], *items[-_PER_END:]]
    return (line for item in items for line in item)


def _visit(visit: Visit, names: FlowNames) -> Iterator[Line]:
    yield Line(f"phase {names.phase_key(visit.phase.id)}: {visit.status}", style="bold")
    for run in visit.tasks:
        yield from indent(_task(run, names))
    for decision in visit.decisions:
        yield from indent(_decision(decision, names))


def _task(run: TaskRun, names: FlowNames) -> Iterator[Line]:
    key, spec = names.task_key(run.task.id), run.task.spec
    if run.task.kind == "notification":
        yield Line(f"task {key}: sends {as_json(spec.get('title'))} to {', '.join(recipients_of(run.task))}")
    elif run.evaluation:
        value = "" if run.evaluation.problem else f" to {as_json(run.evaluation.value)}"
        yield Line(f"task {key}: {'sets' if value else 'cannot set'} {spec.get('name')}{value}")
        yield from indent(_operands(run.evaluation, names))
    else:
        yield from _job(key, run)


def _job(key: str, run: TaskRun) -> Iterator[Line]:
    outcome = run.status if run.job else f"{run.status}, as its job cannot be created"
    yield Line(f"task {key}: {_with_message(outcome, run.message)}")
    received = (_received(*pair, run) for job in run.bodies.values() for pair in job.values.items())
    yield from (Line(text, 1) for text in dict.fromkeys(received))
    if len(run.attempts) > 1:
        attempts = [list(_attempt(index, run)) for index in range(len(run.attempts))]
        yield from indent(_abridged(attempts, "attempt"))
    elif run.nested_runs:
        yield from indent(trace_lines(run.nested_runs[0]))


def _received(name: str, value: VariableValue, run: TaskRun) -> str:
    is_of_the_run = run.has_run_values and value.origin != "flow"
    origin = "a value of the run" if is_of_the_run else _ORIGINS[value.origin]
    return f"receives {name} = {as_json(value.text)} ({origin})"


def _attempt(index: int, run: TaskRun) -> Iterator[Line]:
    ending = run.attempts[index]
    yield Line(f"attempt {index + 1}: {_with_message(ending.status, ending.message)}")
    if index in run.nested_runs:
        yield from indent(trace_lines(run.nested_runs[index]))


def _with_message(outcome: str, message: str) -> str:
    return f"{outcome}: {message}" if message else outcome


def _decision(decision: Decision, names: FlowNames) -> Iterator[Line]:
    evaluation = decision.evaluation
    if evaluation is None:
        verdict = "taken" if decision.taken else "not taken, as the phase failed"
    else:
        verdict = "no answer" if evaluation.problem else "true, taken" if decision.taken else "false"
    yield Line(f"{transition_label(decision.transition, names)}: {verdict}", style="cyan")
    if evaluation:
        yield from indent(_operands(evaluation, names))


def _operands(evaluation: Evaluation, names: FlowNames) -> Iterator[Line]:
    for node, value in evaluation.operands:
        yield Line(f"{expression_or_json(node, names)} is {as_json(value)}")
    if evaluation.problem:
        yield Line(evaluation.problem, style="red")
