"""Evaluates Keboola's condition trees, and keeps what each operand was."""

from collections.abc import Iterable

import jmespath
from jmespath.exceptions import JMESPathError

from kbc_iac.flows.prepare_job import ids_in
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.flows.simulator.compare_values import equal, greater
from kbc_iac.flows.simulator.php_dates import php_date
from kbc_iac.flows.simulator.run_results import Evaluation, Reading, TaskRun, Visit
from kbc_iac.flows.simulator.run_state import State
from kbc_iac.model.json_values import Json, JsonObject, serialized

_MALFORMED = "it is malformed; `kbc-iac validate` says how"


def evaluate_condition(tree: Json, state: State) -> Evaluation:
    return _evaluate(tree, state, is_condition=True)


def evaluate_source(tree: Json, state: State) -> Evaluation:
    return _evaluate(tree, state, is_condition=False)


def _evaluate(tree: Json, state: State, *, is_condition: bool) -> Evaluation:
    evaluator = _Evaluator(state)
    try:
        value = evaluator.truth(tree, None) if is_condition else evaluator.value(tree, None)
    except _NoValueError as problem:
        return Evaluation(None, tuple(evaluator.readings.values()), str(problem))
    return Evaluation(value, tuple(evaluator.readings.values()))


class _NoValueError(Exception):
    pass


class _Evaluator:
    """`each` is the id of the task that `*` stands for."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._assumed = state.run.assumptions
        self.readings: dict[str, Reading] = {}

    def truth(self, node: Json, each: str | None) -> bool:
        value = self.value(node, each)
        if not isinstance(value, bool):
            raise self._wrong_operand("a condition must be true or false")
        return value

    def value(self, node: Json, each: str | None) -> Json:
        match node:
            case {"type": "const" | "constant", "value": value}:
                return value
            case {"type": "array", "operands": list(operands)}:
                return [self.value(operand, each) for operand in operands]
            case {"type": "operator"}:
                return self._operator(node, each)
            case {"type": "task", "task": "*"} if each is not None:
                return self.value({**node, "task": each}, None)
        value = self._read(node, each)
        self.readings[serialized(node)] = Reading(node, value)
        return value

    def _read(self, node: Json, each: str | None) -> Json:
        match node:
            case {"type": "variable", "value": str(name)}:
                if name not in self._state.run.variables:
                    raise _NoValueError(f'the variable "{name}" has not been set')
                return self._state.run.variables[name]
            case {"type": "phase", "phase": phase, "value": str(path)}:
                return _search(path, {"phaseId": str(phase), "status": self._visit(phase).status})
            case {"type": "task", "task": task, "value": str(path)}:
                return _search(path, self._task_context(str(task), path))
            case {"type": "function", "function": "COUNT", "operands": [operand]}:
                return len(self._list(operand, each, "count() needs a list"))
            case {"type": "function", "function": "DATE", "operands": [operand]}:
                return self._date(self._text(operand, each, "date() needs text"))
            case {"type": "function", "function": str(name)} if name not in ("COUNT", "DATE"):
                raise _NoValueError(f"Keboola has not published what the function {name} does")
        raise _NoValueError(_MALFORMED)

    def _operator(self, node: JsonObject, each: str | None) -> bool:
        match node:
            case {"operator": "AND" | "OR" as word, "operands": [_, *_] as operands}:
                return self._settled(((operand, each) for operand in operands), by=word == "OR")
            case {"operator": "ALL_TASKS_IN_PHASE", "phase": phase, "operands": [test]}:
                return self._settled(((test, run.task.id) for run in self._visit(phase).tasks), by=False)
            case {"operator": "ANY_TASKS_IN_PHASE", "phase": phase, "operands": [test]}:
                return self._settled(((test, run.task.id) for run in self._visit(phase).tasks), by=True)
            case {"operator": "ANY_TASKS_IN_ANY_PHASE", "operands": [test]}:
                return self._settled(((test, task_id) for task_id in self._state.tasks), by=True)
            case {"operator": "CONTINUE_ON_FAILURE", "phase": phase, "tasks": tolerated}:
                needed = [run for run in self._visit(phase).tasks if run.task.id not in ids_in(tolerated)]
                return {self._status(run) for run in needed} <= {"success"}
            case {"operator": operator, "operands": [left, right]}:
                return self._compare(operator, left, right, each)
        raise _NoValueError(_MALFORMED)

    def _compare(self, operator: Json, left: Json, right: Json, each: str | None) -> bool:
        match operator:
            case "EQUALS":
                return equal(self.value(left, each), self.value(right, each), self._assumed)
            case "NOT_EQUALS":
                return not equal(self.value(left, each), self.value(right, each), self._assumed)
            case "GREATER_THAN":
                return greater(self.value(left, each), self.value(right, each), self._assumed)
            case "LESS_THAN":
                smaller = self.value(left, each)
                return greater(self.value(right, each), smaller, self._assumed)
            case "INCLUDES":
                needle, items = self.value(left, each), self._list(right, each, "`in` needs a list after it")
                return any(equal(needle, item, self._assumed) for item in items)
            case "CONTAINS":
                whole, part = (self._text(side, each, "contains() needs text") for side in (left, right))
                return part.lower() in whole.lower()
        raise _NoValueError(_MALFORMED)

    def _settled(self, tests: Iterable[tuple[Json, str | None]], *, by: bool) -> bool:
        """`by` if one test gives that. The rest are read too, to show them, but cannot spoil the answer."""
        is_settled = False
        for test, each in tests:
            try:
                is_settled |= self.truth(test, each) is by
            except _NoValueError:
                if not is_settled:
                    raise
                self._assumed.add(Assumption.SHORT_CIRCUIT)
        return by if is_settled else not by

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
        context = {"taskId": task_id, "phaseId": run.task.phase, "status": run.status}
        return context if run.job is None else {**context, "job": run.job}

    def _date(self, pattern: str) -> str:
        self._state.run.reads_date = True
        if pattern != "U":
            self._assumed.add(Assumption.TIME_ZONE)
        if self._state.has_repeated_delays:
            self._assumed.add(Assumption.STEADY_DELAY)
        return php_date(pattern, self._state.moment(self._state.elapsed))

    def _list(self, node: Json, each: str | None, complaint: str) -> list[Json]:
        if isinstance(value := self.value(node, each), list):
            return value
        raise self._wrong_operand(complaint)

    def _text(self, node: Json, each: str | None, complaint: str) -> str:
        if isinstance(value := self.value(node, each), str):
            return value
        raise self._wrong_operand(complaint)

    def _wrong_operand(self, complaint: str) -> _NoValueError:
        self._assumed.add(Assumption.WRONG_OPERAND)
        return _NoValueError(complaint)


def _search(path: str, context: JsonObject) -> Json:
    try:
        return jmespath.search(path, context)
    # The library lets Python's own errors through where it orders mixed types or slices by zero.
    except (JMESPathError, TypeError, ValueError, OverflowError, RecursionError) as problem:
        raise _NoValueError(f"the path `{path}` fails: {problem}") from None
