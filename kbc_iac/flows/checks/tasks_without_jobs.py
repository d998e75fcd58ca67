"""Warns when a condition over a phase's tasks reads `job`, which its notification and variable tasks lack."""

from kbc_iac.flows.checks.path_fields import reads_job
from kbc_iac.flows.flow_graph import Flow, as_id
from kbc_iac.model.check_findings import Findings, quoted, warning_at
from kbc_iac.model.json_values import Json

_NO_JOB = ("notification", "variable")
# For each operator: its name in a file, and the answer from one task that settles it.
_SETTLED_BY = {
    "ALL_TASKS_IN_PHASE": ("all_tasks_in_phase", False),
    "ANY_TASKS_IN_PHASE": ("any_tasks_in_phase", True),
    "ANY_TASKS_IN_ANY_PHASE": ("any_tasks_in_any_phase", True),
}


def check_tasks_without_jobs(flow: Flow) -> Findings:
    for node in flow.nodes:
        match node.tree:
            case {"operator": str(operator), "operands": [test]} if operator in _SETTLED_BY:
                # any_tasks_in_any_phase() names no phase, and only the condition's own is sure to have run.
                phase = node.tree.get("phase", node.phase)
                function, answer = _SETTLED_BY[operator]
                tasks = (task for task in flow.tasks_in.get(as_id(phase) or "", ()) if task.enabled)
                keys = [flow.names.task_key(task.id) for task in tasks if task.kind in _NO_JOB]
                if keys and _answer_without_job(test) is answer:
                    verdict = "always" if answer else "never"
                    message = f"`job` is null for {quoted(keys)}, so {function}() is {verdict} true"
                    hint = 'only a job task has a `job`; read task("*").status, or name each job task'
                    yield warning_at("wildcard-without-job", message, hint, node.path)


def _answer_without_job(test: Json) -> bool | None:
    """Says whether a condition holds for a task that has no job. Returns None if only a run can show it."""
    match test:
        case {"operator": "AND" | "OR" as word, "operands": [_, *_] as operands}:
            answers = set(map(_answer_without_job, operands))
            decisive = bool(word == "OR")  # one true operand settles an OR, and one false operand an AND
            if decisive in answers:
                return decisive
            return None if None in answers else not decisive
        case {"operator": operator, "operands": [left, right]} if _needs_job(left) != _needs_job(right):
            return bool(operator == "NOT_EQUALS")
    return None


def _needs_job(value: Json) -> bool:
    """Says whether a value comes from `task("*").job` with no fallback, such as `job.status || 'success'`."""
    import jmespath  # imported here because it is slow to load, and many flows have no condition

    match value:
        case {"function": "COUNT", "operands": [items]}:
            return _needs_job(items)
        case {"type": "task", "task": "*", "value": str(expression)}:
            try:
                path = jmespath.compile(expression)
            except ValueError:  # it is reported as invalid-jmespath
                return False
            try:
                found = path.search(dict.fromkeys(("taskId", "phaseId", "status"), "success"))
            except (ValueError, TypeError, OverflowError):  # such as sum() of null
                found = None
            return found is None and reads_job(path.parsed)
    return False
