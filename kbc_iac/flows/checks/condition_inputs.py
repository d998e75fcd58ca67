"""Checks that everything a condition reads (a phase, task, variable or path) exists and has a value in time."""

from collections.abc import Set

from kbc_iac.flows.checks.path_fields import FieldRead, fields_read, reads_job
from kbc_iac.flows.checks.phase_order import unknown_phase
from kbc_iac.flows.flow_graph import ConditionNode, Flow, Task, as_id
from kbc_iac.model.check_findings import Finding, Findings, error_at, quoted, warning_at
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import Json, JsonPath


def check_condition_inputs(flow: Flow, inherited: Set[str]) -> Findings:
    # Order can be checked only in phases that a run reaches, and only if the flow has a single start.
    reachable = flow.reachable_phases() if len(flow.start_phases) == 1 else set()
    for node in flow.nodes:
        check_order = node.phase in reachable
        match node.tree:
            case {"type": "phase" | "task" as kind, "value": str(expression)}:
                yield from _check_jmespath(flow, node, kind, expression)
        match node.tree:
            case {"type": "phase" | "operator", "phase": str(phase) | int(phase)}:
                yield from _check_phase(flow, node, str(phase), check_order)
            case {"type": "task", "task": str(task) | int(task)}:
                yield from _check_task(flow, node, str(task), check_order)
            case {"type": "variable", "value": str(name)} if check_order or name not in flow.setters:
                yield from _check_variable(flow, node, name, inherited)


def _check_phase(flow: Flow, node: ConditionNode, phase: str, check_order: bool) -> Findings:
    if phase not in flow.tasks_in:
        yield unknown_phase(flow, phase, (*node.path, "phase"))
    elif check_order and (node.variable_task or phase != node.phase):
        yield from _check_finished(flow, node, phase, f'phase "{flow.names.phase_key(phase)}"')


def _check_task(flow: Flow, node: ConditionNode, task_id: str, check_order: bool) -> Findings:
    path = (*node.path, "task")
    label = f'task "{flow.names.task_key(task_id)}"'
    task = flow.tasks_by_id.get(task_id)
    if task_id == "*":
        if not node.allows_wildcard:
            hint = "name a task, or put the test inside all_tasks_in_phase() or any_tasks_in_phase()"
            yield error_at("misplaced-wildcard", 'task "*" means nothing here', hint, path)
    elif task is None:
        hint = did_you_mean(task_id, map(flow.names.task_key, flow.tasks_by_id), "name a task by its key")
        yield error_at("unknown-task", f"there is no {label}", hint, path)
    elif not task.enabled:
        yield warning_at("reads-disabled-task", f"{label} is disabled", "enable it, or do not read it", path)
    elif check_order and not _ran_earlier_in_same_phase(task, node):
        yield from _check_finished(flow, node, task.phase, label)


def _ran_earlier_in_same_phase(task: Task, node: ConditionNode) -> bool:
    """Says whether a task is in the same phase as a condition, and finishes before the condition is evaluated.

    A phase runs its notifications, then its variable tasks in order, then its jobs, then its transitions.
    """
    if task.phase != node.phase:
        return False
    if node.variable_task is None or task.kind == "notification":
        return True
    return task.kind == "variable" and task.path < node.variable_task.path


def _check_finished(flow: Flow, node: ConditionNode, phase: str | None, label: str) -> Findings:
    if not flow.leads_to(phase, node.phase):
        note = "; variables are set before jobs start" if node.variable_task else ""
        hint = f"read it in a later phase{note}"
        yield error_at("reads-too-early", f"{label} cannot have finished by now", hint, node.path)
    elif node.phase in flow.reachable_phases(stopping_at={phase}):
        hint = "read it only on the branch where it runs"
        message = f"some runs skip {label} before they get here"
        yield warning_at("reads-skipped-phase", message, hint, node.path)


def _check_variable(flow: Flow, node: ConditionNode, name: str, inherited: Set[str]) -> Findings:
    setters = flow.setters.get(name, [])
    if any(_ran_earlier_in_same_phase(task, node) for task in setters):
        return
    phases = {task.phase for task in setters if flow.leads_to(task.phase, node.phase)}
    hint = "set it in a phase that every run passes first"
    if phases:
        if node.phase in flow.reachable_phases(stopping_at=phases):
            message = f'some runs get here with "{name}" not set'
            yield warning_at("variable-maybe-unset", message, hint, node.path)
    elif name in inherited:
        message = f'"{name}" is set only by a parent flow, and Keboola may not pass it down'
        yield warning_at("variable-maybe-unset", message, hint, node.path)
    else:
        hint = did_you_mean(name, flow.setters, hint)
        message = f'no enabled task sets "{name}" before it is read'
        yield error_at("variable-not-set", message, hint, node.path)


def _check_jmespath(flow: Flow, node: ConditionNode, kind: str, expression: str) -> Findings:
    import jmespath  # imported here because it is slow to load, and many flows have no condition

    path = (*node.path, "value")
    try:
        parsed = jmespath.compile(expression).parsed
    except ValueError:
        hint = "in JMESPath, text goes in 'single quotes' and numbers in `backticks`"
        yield error_at("invalid-jmespath", f'"{expression}" is not valid JMESPath', hint, path)
        return
    yield from _check_functions(parsed, path)
    yield from (_unknown_field(read, kind, path) for read in fields_read(parsed, kind) if not read.is_known)
    task = flow.tasks_by_id.get(as_id(node.tree.get("task")) or "")
    if task and task.kind in ("notification", "variable") and reads_job(parsed):
        message = f'task "{flow.names.task_key(task.id)}" starts no job, so this gives null'
        yield warning_at("unknown-path", message, "read its `status`", path)


def _unknown_field(read: FieldRead, kind: str, path: JsonPath) -> Finding:
    owner, name = read
    if not owner.path:
        hint = did_you_mean(name, owner.shape, f"a path starts with one of {quoted(owner.shape)}")
        return warning_at("unknown-path", f'a {kind} has no "{name}", so this gives null', hint, path)
    if owner.path == "job":
        hint = did_you_mean(name, owner.shape, f"a job has {quoted(owner.shape)}")
        return warning_at("unknown-path", f'a job is not known to have "{name}"', hint, path)
    if isinstance(owner.shape, list):
        message = f'`{owner.path}` is a list, so its "{name}" is null'
        hint = f"write `{owner.path}[0].{name}` for the first item, or `{owner.path}[].{name}` for all"
    else:
        message = f'`{owner.path}` is not known to have "{name}"'
        hint = f"it has {quoted(owner.shape)}" if owner.shape else "it is a single value; end the path there"
        deeper = next((below for below in owner.paths_below() if below.endswith(f".{name}")), None)
        hint = did_you_mean(name, owner.shape, f'did you mean "{deeper}"?' if deeper else hint)
    return warning_at("unknown-result-field", message, hint, path)


def _check_functions(parsed: Json, path: JsonPath) -> Findings:
    """Warns of unknown JMESPath functions, which the parser accepts and which fail only when called."""
    from jmespath.functions import Functions

    if parsed["type"] == "function_expression" and (name := parsed["value"]) not in Functions.FUNCTION_TABLE:
        hint = did_you_mean(name, Functions.FUNCTION_TABLE, "it has length(), sum(), min() and others")
        yield warning_at("unknown-function", f"JMESPath has no {name}()", hint, path)
    if parsed["type"] != "slice":  # whose children are numbers
        for child in parsed["children"]:
            yield from _check_functions(child, path)
