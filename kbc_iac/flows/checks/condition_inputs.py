"""What conditions and computed variables read: it must exist, and be there in time."""

from collections.abc import Iterator, Set

from kbc_iac.flows.checks.phase_order import unknown_phase
from kbc_iac.flows.flow_graph import Flow, Node, Task, as_id
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.findings import Findings, error, quoted, warning
from kbc_iac.model.json_values import Json, JsonPath

_ROOTS = {"phase": ("phaseId", "status"), "task": ("taskId", "phaseId", "status", "job")}
_JOB_FIELDS = ("id", "componentId", "configId", "status", "result", "startTime", "endTime", "duration")
# JMESPath nodes whose later children look at the first one's result, not at the root.
_CHAINS = (
    "subexpression",
    "index_expression",
    "projection",
    "value_projection",
    "filter_projection",
    "pipe",
)


def check_readings(flow: Flow, inherited: Set[str]) -> Findings:
    # Where a run cannot come, or the start is unclear, there is no "before" to judge by.
    visited = flow.visited() if len(flow.entries) == 1 else set()
    for node in flow.nodes:
        timed = node.phase in visited
        match node.tree:
            case {"type": "phase" | "task" as kind, "value": str(expression)}:
                yield from _check_expression(flow, node, kind, expression)
        match node.tree:
            case {"type": "phase" | "operator", "phase": str(phase) | int(phase)}:
                yield from _check_phase(flow, node, str(phase), timed)
            case {"type": "task", "task": str(task) | int(task)}:
                yield from _check_task(flow, node, str(task), timed)
            case {"type": "variable", "value": str(name)} if timed or name not in flow.setters:
                yield from _check_variable(flow, node, name, inherited)


def _check_phase(flow: Flow, node: Node, phase: str, timed: bool) -> Findings:
    if phase not in flow.tasks_in:
        yield unknown_phase(flow, phase, (*node.path, "phase"))
    elif timed and (node.setter or phase != node.phase):
        yield from _check_finished(flow, node, phase, f'phase "{flow.names.phase_key(phase)}"')


def _check_task(flow: Flow, node: Node, task_id: str, timed: bool) -> Findings:
    path, subject = (*node.path, "task"), f'task "{flow.names.task_key(task_id)}"'
    task = flow.tasks_by_id.get(task_id)
    if task_id == "*":
        if not node.in_aggregate:
            hint = "name a task, or put the test inside all_tasks_in_phase() or any_tasks_in_phase()"
            yield error("misplaced-wildcard", 'task "*" means nothing here', hint, path)
    elif task is None:
        hint = did_you_mean(task_id, map(flow.names.task_key, flow.tasks_by_id), "name a task by its key")
        yield error("unknown-task", f"there is no {subject}", hint, path)
    elif not task.enabled:
        yield warning("reads-disabled-task", f"{subject} is disabled", "enable it, or do not read it", path)
    elif timed and not _done_in_own_phase(task, node):
        yield from _check_finished(flow, node, task.phase, subject)


def _done_in_own_phase(task: Task, node: Node) -> bool:
    """A phase runs its notifications, then its variables in order, then its jobs, then its transitions."""
    if task.phase != node.phase:
        return False
    if node.setter is None or task.kind == "notification":
        return True
    return task.kind == "variable" and task.path < node.setter.path


def _check_finished(flow: Flow, node: Node, phase: str | None, subject: str) -> Findings:
    if not flow.leads_to(phase, node.phase):
        hint = "read it in a later phase" + ("; variables are set before jobs start" if node.setter else "")
        yield error("reads-too-early", f"{subject} cannot have finished by now", hint, node.path)
    elif node.phase in flow.visited(stopping_at={phase}):
        hint = "read it only on the branch where it runs"
        yield warning("reads-skipped-phase", f"some runs come here without {subject}", hint, node.path)


def _check_variable(flow: Flow, node: Node, name: str, inherited: Set[str]) -> Findings:
    setters = flow.setters.get(name, [])
    if any(_done_in_own_phase(task, node) for task in setters):
        return
    phases = {task.phase for task in setters if flow.leads_to(task.phase, node.phase)}
    hint = "set it in a phase that every run passes first"
    if phases:
        if node.phase in flow.visited(stopping_at=phases):
            yield warning(
                "variable-maybe-unset", f'some runs come here with "{name}" not set', hint, node.path
            )
    elif name in inherited:
        message = f'only a flow that runs this one sets "{name}", and it may not be passed down'
        yield warning("variable-maybe-unset", message, hint, node.path)
    else:
        hint = did_you_mean(name, flow.setters.keys() - {name}, hint)
        yield error("variable-not-set", f'no enabled task sets "{name}" before it is read', hint, node.path)


def _check_expression(flow: Flow, node: Node, kind: str, expression: str) -> Findings:
    import jmespath  # only flows with conditions pay for it

    path = (*node.path, "value")
    try:
        parsed = jmespath.compile(expression).parsed
    except ValueError:
        hint = "in JMESPath, text goes in 'single quotes' and numbers in `backticks`"
        yield error("invalid-jmespath", f'"{expression}" is not valid JMESPath', hint, path)
        return
    yield from _check_functions(parsed, path)
    roots = dict.fromkeys(_roots(parsed))
    for root in roots:
        if root not in _ROOTS[kind]:
            hint = did_you_mean(root, _ROOTS[kind], f"a path starts with one of {quoted(_ROOTS[kind])}")
            yield warning("unknown-path", f'a {kind} has no "{root}", so this gives null', hint, path)
    for field in _job_fields(parsed):
        if field not in _JOB_FIELDS:
            hint = did_you_mean(field, _JOB_FIELDS, f"a job has {quoted(_JOB_FIELDS)}")
            yield warning("unknown-path", f'a job is not known to have "{field}"', hint, path)
    task = flow.tasks_by_id.get(as_id(node.tree.get("task")) or "")
    if "job" in roots and task and task.kind in ("notification", "variable"):
        message = f'task "{flow.names.task_key(task.id)}" starts no job, so this gives null'
        yield warning("unknown-path", message, "read its `status`", path)


def _check_functions(parsed: Json, path: JsonPath) -> Findings:
    """A function is looked up only when it is called, so parsing lets any name through."""
    from jmespath.functions import Functions

    if parsed["type"] == "function_expression" and parsed["value"] not in Functions.FUNCTION_TABLE:
        hint = did_you_mean(
            parsed["value"], Functions.FUNCTION_TABLE, "it has length(), sum(), min() and others"
        )
        yield warning("unknown-function", f"JMESPath has no {parsed['value']}()", hint, path)
    for child in () if parsed["type"] == "slice" else parsed["children"]:
        yield from _check_functions(child, path)


def _roots(parsed: Json) -> Iterator[str]:
    """The keys that a parsed JMESPath looks up at the top."""
    return (node["value"] for node in _at_the_top(parsed) if node["type"] == "field")


def _job_fields(parsed: Json) -> Iterator[str]:
    for node in _at_the_top(parsed):
        match node:
            case {"type": "subexpression", "children": [{"type": "field", "value": "job"}, below, *_]}:
                yield from _roots(below)


def _at_the_top(parsed: Json) -> Iterator[Json]:
    yield parsed
    if parsed["type"] not in ("expref", "slice"):
        for child in parsed["children"][: 1 if parsed["type"] in _CHAINS else None]:
            yield from _at_the_top(child)
