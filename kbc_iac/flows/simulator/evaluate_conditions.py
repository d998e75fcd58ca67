"""Evaluates a flow's conditions and computed variables, and keeps each value that they read for the test report."""

from collections.abc import Iterable
from typing import TypeVar

import jmespath
from jmespath.exceptions import JMESPathError

from kbc_iac.flows.prepare_job import ids_in, variable_values_in
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.flows.simulator.compare_values import equal, greater
from kbc_iac.flows.simulator.php_dates import php_date
from kbc_iac.flows.simulator.run_results import Evaluation, Operand, TaskRun, Visit
from kbc_iac.flows.simulator.run_state import RunState
from kbc_iac.model.json_values import Json, JsonObject, dig, serialized

_Value = TypeVar("_Value")
_MALFORMED = "it is malformed; `kbc-iac validate` says how"


def evaluate(tree: Json, state: RunState, *, is_condition: bool = False) -> Evaluation:
    evaluator = _Evaluator(state)
    try:
        value = evaluator.truth(tree, None) if is_condition else evaluator.value(tree, None)
    except _NoValueError as problem:
        return Evaluation(None, tuple(evaluator.operands.values()), str(problem))
    return Evaluation(value, tuple(evaluator.operands.values()))


class _NoValueError(Exception):
    pass


class _Evaluator:
    """Evaluates one condition or expression. `task("*")` is tried for each task in turn, and `star` is its id."""

    def __init__(self, state: RunState) -> None:
        self._state = state
        self._assumed = state.run.assumptions
        self.operands: dict[str, Operand] = {}

    def truth(self, node: Json, star: str | None) -> bool:
        return self._typed(bool, node, star, "a condition must be true or false")

    def value(self, node: Json, star: str | None) -> Json:
        match node:
            case {"type": "const" | "constant", "value": value}:
                return value
            case {"type": "array", "operands": list(operands)}:
                return [self.value(operand, star) for operand in operands]
            case {"type": "operator"}:
                return self._operator(node, star)
            case {"type": "task", "task": "*"} if star is not None:
                return self.value({**node, "task": star}, None)
        value = self._read(node, star)
        self.operands[serialized(node)] = Operand(node, value)
        return value

    def _read(self, node: Json, star: str | None) -> Json:
        match node:
            case {"type": "variable", "value": str(name)}:
                if name not in self._state.run.variables:
                    if name in variable_values_in(self._state.values.fields.get("variableValuesData")):
                        self._assumed.add(Assumption.RUN_VALUES_UNREAD)
                    raise _NoValueError(f'the variable "{name}" has not been set')
                return self._state.run.variables[name]
            case {"type": "phase", "phase": phase, "value": str(path)}:
                return _search(path, {"phaseId": str(phase), "status": self._visit(phase).status})
            case {"type": "task", "task": task, "value": str(path)}:
                return _search(path, self._task_context(str(task), path))
            case {"type": "function", "function": "COUNT", "operands": [operand]}:
                return len(self._typed(list, operand, star, "count() needs a list"))
            case {"type": "function", "function": "DATE", "operands": [operand]}:
                return self._date(self._typed(str, operand, star, "date() needs text"))
            case {"type": "function", "function": str(name)} if name not in ("COUNT", "DATE"):
                raise _NoValueError(f"Keboola has not published what the function {name} does")
        raise _NoValueError(_MALFORMED)

    def _operator(self, node: JsonObject, star: str | None) -> bool:
        match node:
            case {"operator": "AND" | "OR" as word, "operands": [_, *_] as operands}:
                tests = ((operand, star) for operand in operands)
                return self._any_is(True, tests) if word == "OR" else not self._any_is(False, tests)
            case {"operator": "ALL_TASKS_IN_PHASE", "phase": phase, "operands": [test]}:
                return not self._any_is(False, ((test, run.task.id) for run in self._visit(phase).tasks))
            case {"operator": "ANY_TASKS_IN_PHASE", "phase": phase, "operands": [test]}:
                return self._any_is(True, ((test, run.task.id) for run in self._visit(phase).tasks))
            case {"operator": "ANY_TASKS_IN_ANY_PHASE", "operands": [test]}:
                return self._any_is(True, ((test, task_id) for task_id in self._state.tasks))
            case {"operator": "CONTINUE_ON_FAILURE", "phase": phase, "tasks": tolerated}:
                needed = [run for run in self._visit(phase).tasks if run.task.id not in ids_in(tolerated)]
                return {self._status(run) for run in needed} <= {"success"}
            case {"operator": operator, "operands": [left, right]}:
                return self._compare(operator, left, right, star)
        raise _NoValueError(_MALFORMED)

    def _compare(self, operator: Json, left: Json, right: Json, star: str | None) -> bool:
        match operator:
            case "EQUALS":
                return equal(self.value(left, star), self.value(right, star), self._assumed)
            case "NOT_EQUALS":
                return not equal(self.value(left, star), self.value(right, star), self._assumed)
            case "GREATER_THAN":
                return greater(self.value(left, star), self.value(right, star), self._assumed)
            case "LESS_THAN":
                smaller = self.value(left, star)
                return greater(self.value(right, star), smaller, self._assumed)
            case "INCLUDES":
                needle = self.value(left, star)
                items = self._typed(list, right, star, "`in` needs a list after it")
                return any(equal(needle, item, self._assumed) for item in items)
            case "CONTAINS":
                whole = self._typed(str, left, star, "contains() needs text")
                part = self._typed(str, right, star, "contains() needs text")
                return part.lower() in whole.lower()
        raise _NoValueError(_MALFORMED)

    def _any_is(self, wanted: bool, tests: Iterable[tuple[Json, str | None]]) -> bool:
        """Says whether any of the conditions has the wanted result. Errors after the first match are ignored."""
        is_settled = False
        for test, star in tests:  # all are evaluated, so that the test report can show their values
            try:
                is_settled |= self.truth(test, star) is wanted
            except _NoValueError:
                if not is_settled:
                    raise
                self._assumed.add(Assumption.SHORT_CIRCUIT)
        return is_settled

    def _status(self, run: TaskRun) -> Json:
        return self.value({"type": "task", "task": run.task.id, "value": "status"}, None)

    def _visit(self, phase: Json) -> Visit:
        if str(phase) not in self._state.phases:
            raise _NoValueError(f'the phase "{self._state.flow.names.phase_key(phase)}" has not finished')
        return self._state.phases[str(phase)]

    def _task_context(self, task_id: str, path: str) -> JsonObject:
        if task_id not in self._state.tasks:
            raise _NoValueError(f'the task "{self._state.flow.names.task_key(task_id)}" has not run')
        run = self._state.tasks[task_id]
        if run.task.kind == "job" and run.job is None and path != "status":
            self._assumed.add(Assumption.UNCREATED_JOB)
        if run.last_nested_run and "result" in path:
            self._assumed.add(Assumption.NESTED_RESULT)
        if "errorMessage" in path and dig(run.job, "result", "errorMessage") is not None:
            self._assumed.add(Assumption.ERROR_MESSAGE)
        context = {"taskId": task_id, "phaseId": run.task.phase, "status": run.status}
        return context if run.job is None else {**context, "job": run.job}

    def _date(self, pattern: str) -> str:
        self._state.run.reads_date = True
        if pattern != "U":
            self._assumed.add(Assumption.TIME_ZONE)
        if self._state.has_repeated_delays:
            self._assumed.add(Assumption.STEADY_DELAY)
        return php_date(pattern, self._state.moment(self._state.elapsed))

    def _typed(self, expected: type[_Value], node: Json, star: str | None, message: str) -> _Value:
        if isinstance(value := self.value(node, star), expected):
            return value
        self._assumed.add(Assumption.WRONG_OPERAND)
        raise _NoValueError(message)


def _search(path: str, context: JsonObject) -> Json:
    try:
        return jmespath.search(path, context)
    # jmespath raises plain Python errors when it sorts mixed types or slices with a step of zero.
    except (JMESPathError, TypeError, ValueError, OverflowError, RecursionError) as problem:
        raise _NoValueError(f"the path `{path}` fails: {problem}") from None
