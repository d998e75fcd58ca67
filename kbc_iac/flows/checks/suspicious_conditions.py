"""Warns of conditions that are legal but almost surely wrong, such as a test for a status that does not exist."""

from kbc_iac.flows.checks.flow_schema import NUMERIC
from kbc_iac.flows.flow_graph import ConditionNode, Flow, as_id, nodes_under
from kbc_iac.model.check_findings import Findings, quoted, warning_at
from kbc_iac.model.json_values import Json, dig

_STATUSES = {
    "status": ("success", "user_error", "application_error", "terminated"),
    "job.status": ("success", "warning", "error", "terminated", "cancelled"),
}
_TEXT_PATHS = (*_STATUSES, "taskId", "phaseId", "job.componentId", "job.result.message")


def check_conditions(flow: Flow) -> Findings:
    for node in flow.nodes:
        if problem := _type_problem(flow, node.tree):
            yield warning_at("operand-type", *problem, node.path)
        match node.tree:
            case {"operator": "EQUALS" | "NOT_EQUALS" | "INCLUDES", "operands": [left, right]}:
                yield from _check_status(left, right, node)
                yield from _check_status(right, left, node)
            case {"operator": "CONTINUE_ON_FAILURE", "tasks": list(tasks)}:
                yield from _check_continue_on_failure(flow, tasks, node)
            case {"operator": "OR", "operands": list(operands)}:
                yield from _check_old_continue_on_failure(flow, operands, node)


def _type_problem(flow: Flow, tree: Json) -> tuple[str, str] | None:
    match tree:
        case {"operator": "INCLUDES", "operands": [_, whole]} if _type_of(flow, whole) not in (list, None):
            return "`in` needs a list on its right", "write `x in [a, b]`, or contains(text, part)"
        case {"function": "COUNT", "operands": [items]} if _type_of(flow, items) not in (list, None):
            return "count() is given something that is not a list", "give it a path to a list"
        case {"function": "DATE", "operands": [pattern]} if _type_of(flow, pattern) not in (str, None):
            return "date() is given something that is not text", 'give it a PHP format: date("Y-m-d")'
        case {"operator": "GREATER_THAN" | "LESS_THAN", "operands": list(sides)} if any(map(_is_word, sides)):
            return "Keboola has not documented `<` and `>` for non-numeric text", "compare numbers"
    return None


def _type_of(flow: Flow, tree: Json) -> type | None:
    """Returns the type of an expression's result, such as int for `count(...)`, or None if only a run can show it."""
    match tree:
        case {"type": "const" | "constant", "value": value}:
            return type(value)
        case {"type": "array"}:
            return list
        case {"function": "COUNT"} | {"type": "task", "value": "job.duration"}:
            return int
        case {"function": "DATE"}:
            return str
        case {"type": "phase" | "task", "value": path} if path in _TEXT_PATHS:
            return str
        case {"type": "variable", "value": str(name)} if name in flow.setters:
            return str if all("value" in task.spec for task in flow.setters[name]) else None
    return None


def _is_word(tree: Json) -> bool:
    match tree:
        case {"type": "const" | "constant", "value": str(text)}:
            return not NUMERIC.fullmatch(text)
    return _status_path(tree) is not None


def _status_path(tree: Json) -> str | None:
    match tree:
        case {"type": "phase" | "task", "value": str(path)} if path in _STATUSES:
            return path
    return None


def _constants(tree: Json) -> list[Json]:
    match tree:
        case {"type": "const" | "constant", "value": value}:
            return value if isinstance(value, list) else [value]
        case {"type": "array", "operands": list(items)}:
            return [value for item in items for value in _constants(item)]
    return []


def _check_status(operand: Json, compared: Json, node: ConditionNode) -> Findings:
    if path := _status_path(operand):
        for value in _constants(compared):
            if value not in _STATUSES[path]:
                hint = f'it is one of {quoted(_STATUSES[path])}; for any failure, write `!= "success"`'
                yield warning_at("impossible-status", f'`{path}` is never "{value}"', hint, node.path)


def _check_continue_on_failure(flow: Flow, tasks: list[Json], node: ConditionNode) -> Findings:
    phase = as_id(node.tree.get("phase"))
    if phase not in flow.tasks_in:
        return
    task_ids = {task.id for task in flow.tasks_in[phase]}
    for index, task in enumerate(map(as_id, tasks)):
        if task is not None and task not in task_ids:
            message = f'"{flow.names.task_key(task)}" is not a task of "{flow.names.phase_key(phase)}"'
            hint = "Keboola ignores it; list only that phase's tasks"
            yield warning_at("tolerated-task-elsewhere", message, hint, (*node.path, "tasks", index))


def _check_old_continue_on_failure(flow: Flow, operands: list[Json], node: ConditionNode) -> Findings:
    """Warns of the condition "all tasks succeeded, or task X failed", which is also true if X and another task fail.

    Early migrations of legacy flows wrote this condition in place of `continueOnFailure`.
    """
    all_task_tests = (operand for operand in operands if dig(operand, "operator") == "ALL_TASKS_IN_PHASE")
    phase = as_id(dig(next(all_task_tests, None), "phase"))
    if phase not in flow.tasks_in:
        return
    task_ids = {task.id for task in flow.tasks_in[phase] if task.enabled}
    tolerated = task_ids & {_failing_task(inner.tree) for inner in nodes_under(node)}
    if tolerated and tolerated != task_ids:
        keys = quoted(sorted(map(flow.names.task_key, tolerated)))
        message = f"this also passes when another task fails together with {keys}"
        hint = f'write continue_on_failure("{flow.names.phase_key(phase)}", [{keys}])'
        yield warning_at("old-continue-on-failure", message, hint, node.path)


def _failing_task(tree: Json) -> str | None:
    """Returns the id of the task that a condition tests for failure: "x" for `task("x").status != "success"`."""
    match tree:
        case {"operator": "EQUALS" | "NOT_EQUALS" | "INCLUDES" as operator, "operands": [operand, compared]}:
            if _status_path(operand) and ("success" in _constants(compared)) == (operator == "NOT_EQUALS"):
                return as_id(operand.get("task"))
    return None
