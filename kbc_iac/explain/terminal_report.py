"""Formats an `Explanation` as the lines that `kbc-iac explain` prints."""

from collections.abc import Callable, Iterable, Iterator

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.explain.default_jobs import DefaultJob, row_address
from kbc_iac.explain.explanation import Explanation, Referrer
from kbc_iac.explain.placeholder_values import Substitution
from kbc_iac.explain.task_variables import JobTask, Route
from kbc_iac.flows.code_in_configuration import codes_in
from kbc_iac.flows.describe_retries import describe_delay, describe_retry
from kbc_iac.flows.expressions import expression_or_json
from kbc_iac.flows.flow_graph import Flow, Task
from kbc_iac.flows.prepare_job import Job, as_text, variable_values_in
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.flows.simulator.run_results import recipients_of
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.component_ids import SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.diagnostics import location
from kbc_iac.model.json_values import Json, JsonPath, dig, leaves
from kbc_iac.model.secrets import is_cipher
from kbc_iac.render.indented_lines import Line, indent, transition_label
from kbc_iac.syntax.printable_text import as_json
from kbc_iac.syntax.schema_errors import dotted

_HOW = {
    "name": "by name",
    "variableOverrides": "through variableOverrides",
    "variableValuesData": "by the task's variableValuesData",
    "variableValuesId": "by the task's variableValuesId",
    "blocked": "kept out by variableOverrides",
    "unseen": "perhaps: the files do not say which variables the job declares",
}
_USES = {
    "task": "runs it",
    "schedule": "starts it",
    "variables": "takes its variables from it",
    "shared-code": "inserts its code",
}


def explanation_lines(explained: Explanation, masker: Masker) -> Iterator[Line]:
    config = explained.resource.content
    identity = f"row {explained.row.id} of {config.key}" if explained.row else str(config.key)
    yield Line(f"{explained.address} in the environment {explained.environment}", style="bold")
    name = as_json((explained.row or config).name)
    yield Line(f"{name}, {identity}, in {location(explained.place)}", 1, "dim")
    yield from _section("Filled in by kbc-iac", _substitutions(explained.substitutions))
    if explained.flow:
        yield from _section("Phases", _phases(explained.flow, explained.job_tasks))
        variables = _flow_variables(explained.flow, explained.resource, explained.job_tasks)
        yield from _section("Flow variables", variables)
    else:
        schedule = leaves(config.configuration) if config.key.component == SCHEDULER else ()
        yield from _section("Schedule", (Line(f"{dotted(path)} = {_shown(item)}") for path, item in schedule))
        yield from _section("Rows", _stored_rows(explained))
        yield from _section("Filled in by Keboola when a job runs", _per_row(explained, _variables))
        yield from _section("Code, as it would run with the defaults", _per_row(explained, _code))
        run_by = (line for job_task in explained.job_tasks for line in _run_by(job_task, explained, masker))
        yield from _section("Run by", run_by)
    yield from _section("Used by", map(_referrer_line, explained.referrers))


def _referrer_line(referrer: Referrer) -> Line:
    return Line(f"{referrer.address} {_USES[referrer.purpose]} ({location(referrer.place)})")


def _section(title: str, lines: Iterable[Line]) -> list[Line]:
    body = list(indent(lines))
    return [Line(), Line(f"{title}:", style="bold"), *body] if body else []


def _shown(value: Json) -> str:
    return "(encrypted)" if is_cipher(value) else as_json(value)


def _substitutions(substitutions: Iterable[Substitution]) -> Iterator[Line]:
    for item in substitutions:
        value = "" if item.value is None else f" = {_shown(item.value)}"
        yield Line(f"{item.placeholder}{value}" + (f", {item.source}" if item.source else ""))
        yield Line(f"used at {', '.join(map(location, item.places))}", 1, "dim")
        yield from indent(_substitutions(item.made_of))


def _stored_rows(explained: Explanation) -> Iterator[Line]:
    """Formats the rows of a variables or shared code configuration: each row's address, then its values or code."""
    config = explained.resource.content
    for row in [explained.row] if explained.row else config.rows:
        if config.key.component == VARIABLES:
            yield Line(row_address(explained.resource, row.id))
            for name, text in variable_values_in(row.configuration).items():
                yield Line(f"{name} = {_shown(text)}", 1)
        elif config.key.component == SHARED_CODE:
            yield Line(row_address(explained.resource, row.id))
            yield from (Line(as_text(code), 1) for _, code in leaves(row.configuration.get("code_content")))


def _per_row(explained: Explanation, describe: Callable[[DefaultJob], Iterator[Line]]) -> Iterator[Line]:
    for default in explained.jobs:
        lines = list(describe(default))
        if lines and default.row and not explained.row:
            lines = [Line(row_address(explained.resource, default.row)), *indent(lines)]
        yield from lines


def _variables(default: DefaultJob) -> Iterator[Line]:
    for name, places in default.uses.items():
        yield Line(f"{{{{ {name} }}}}{_default_value(name, default)}")
        locations = ", ".join(map(location, dict.fromkeys(places)))
        yield Line(f"used at {locations}" if places else "not used", 1, "dim")
    if default.failure:
        yield Line(f"with the defaults, the job fails: {default.failure}", style="red")


def _default_value(name: str, default: DefaultJob) -> str:
    if name.startswith("vault."):
        return ", from the project's vault"
    if default.job.declared is None:
        return " stays as it is written, because no variables are declared"
    if name not in default.job.values:
        return " has no default in these files"
    return f" = {_shown(default.job.values[name].text)} by default, from {default.values_from}"


def _code(default: DefaultJob) -> Iterator[Line]:
    for code in codes_in(default.job.rendered()):
        yield Line(code.title, style="cyan")
        yield Line(code.text, 1)


def _run_by(job_task: JobTask, explained: Explanation, masker: Masker) -> Iterator[Line]:
    key = job_task.flow.names.task_key(job_task.task.id)
    yield Line(f"{job_task.address}, task {key} ({location(job_task.place)})")
    if job_task.task.spec.get("configData"):
        yield Line("the task has its own configData, so this configuration is not used", 1)
        return
    yield from _delay_and_retry(job_task.task, job_task.flow)
    routes = [route for route in job_task.routes if route.how != "undeclared"]
    yield from (_route_line(route, job_task.flow) for route in routes)
    names = [route.name for route in routes if route.how != "blocked"]
    if len(set(names)) < len(names):
        yield Line(f"assumed, as Keboola has not published it: {Assumption.FLOW_VARIABLE_WINS.value}", 1)
    yield from (Line(f"the job fails: {failure}", 1, "red") for failure in job_task.failures)
    defaults = (default for default in explained.jobs if default.row in job_task.jobs)
    pairs = [(default.job, job_task.jobs[default.row]) for default in defaults]
    if changes := dict.fromkeys(text for pair in pairs for text in _changes(*pair, masker)):
        yield Line("it then runs with:", 1)
        yield from (Line(text, 2) for text in changes)


def _route_line(route: Route, flow: Flow) -> Line:
    if not route.setters:
        return Line(f"{route.name}: {_shown(route.text)}, {_HOW[route.how]}", 1)
    values = " or ".join(
        f"{_value_set_by(task, flow)} (task {flow.names.task_key(task.id)})" for task in route.setters
    )
    return Line(f"{route.name}: the flow variable {values}, {_how_it_reaches(route)}", 1)


def _how_it_reaches(route: Route) -> str:
    is_sometimes = not route.is_certain and route.how in ("name", "variableOverrides")
    return _HOW[route.how] + (", on the runs that set it" if is_sometimes else "")


def _value_set_by(setter: Task, flow: Flow) -> str:
    source = setter.spec.get("source")
    return _shown(setter.spec.get("value")) if source is None else expression_or_json(source, flow.names)


def _changes(default: Job, from_flow: Job, masker: Masker) -> Iterator[str]:
    """Yields the code lines and values that change when a flow runs a configuration, compared with running it alone."""
    before = dict(leaves(default.rendered()))
    body = from_flow.rendered()
    scripts = {code.path for code in codes_in(body)}
    for path, value in leaves(body):
        if path in scripts or path[:-1] in scripts:
            # Mask before splitting into lines, since a sensitive value may span several.
            old, new = (masker.text(as_text(code)).split("\n") for code in (before.get(path), value))
            yield from (line.strip() for line in new if line not in old)
        elif before.get(path) != value:
            yield f"{dotted(path)} = {_shown(value)}"


def _phases(flow: Flow, job_tasks: list[JobTask]) -> Iterator[Line]:
    jobs = {job_task.task.id: job_task for job_task in job_tasks}
    for phase in flow.phases:
        earlier = ", ".join(map(flow.names.phase_key, flow.depends_on(phase)))
        is_start = not flow.legacy and phase.id in flow.start_phases
        role = ", the start" if is_start else earlier and f", after {earlier}"
        yield Line(f"{flow.names.phase_key(phase.id)}{role}", style="cyan")
        if (retry := _phase_retry(phase.id, flow)) is not None:
            yield Line(f"for its jobs: {describe_retry(retry, in_full=True)}", 1)
        for task in flow.tasks_in[phase.id]:
            yield from indent(_task(task, flow, jobs.get(task.id)))
        yield from (Line(transition_label(transition, flow.names), 1) for transition in phase.transitions)


def _task(task: Task, flow: Flow, job_task: JobTask | None) -> Iterator[Line]:
    title = f"task {flow.names.task_key(task.id)}"
    if not task.enabled:
        yield Line(f"{title} is disabled", style="dim")
    elif job_task:
        yield Line(f"{title} runs {job_task.target}")
        yield from _delay_and_retry(task, flow)
        yield from (_route_line(route, flow) for route in job_task.routes if not route.setters)
        yield from (Line(f"the job fails: {failure}", 1, "red") for failure in job_task.failures)
    elif task.kind == "variable":
        yield Line(f"{title} sets {task.spec.get('name')} to {_value_set_by(task, flow)}")
    elif task.kind == "notification":
        yield Line(f"{title} sends {as_json(task.spec.get('title'))} to {', '.join(recipients_of(task))}")
    else:
        yield Line(f"{title} is of no known type", style="red")


def _delay_and_retry(task: Task, flow: Flow) -> Iterator[Line]:
    if flow.legacy:
        return
    if delay := describe_delay(task.spec.get("delay")):
        yield Line(f"{delay} before it starts", 1)
    own, of_phase = task.spec.get("retry"), _phase_retry(task.phase, flow)
    if own is not None:
        origin = "" if of_phase is None else "in place of the phase's: "
        yield Line(origin + describe_retry(own, in_full=True), 1)
    elif of_phase is not None:
        yield Line(f"from the phase: {describe_retry(of_phase, in_full=True)}", 1)


def _phase_retry(phase_id: str | None, flow: Flow) -> Json:
    phases = (phase for phase in flow.phases if phase.id == phase_id and not flow.legacy)
    return next((dig(flow.body, *phase.path, "retry") for phase in phases), None)


def _flow_variables(flow: Flow, resource: ConfigResource, job_tasks: list[JobTask]) -> Iterator[Line]:
    def written(path: JsonPath) -> str:
        return location(resource.place(("configuration", *path)))

    for name, setters in flow.setters.items():
        yield Line(name, style="cyan")
        for task in setters:
            key = flow.names.task_key(task.id)
            yield Line(f"set to {_value_set_by(task, flow)} by task {key} ({written(task.path)})", 1)
        if places := dict.fromkeys(written(node.path) for node in flow.readers(name)):
            yield Line(f"read at {', '.join(places)}", 1)
        yield from indent(_jobs_reached(name, flow, job_tasks))


def _jobs_reached(name: str, flow: Flow, job_tasks: list[JobTask]) -> Iterator[Line]:
    ignoring = []
    for job_task in job_tasks:
        key = flow.names.task_key(job_task.task.id)
        for route in job_task.routes:
            if route.name == name and route.how == "undeclared":
                ignoring.append(key)
            elif route.name == name and route.setters:
                verb = "does not reach" if route.how == "blocked" else "reaches"
                yield Line(f"{verb} task {key} ({job_task.target}), {_how_it_reaches(route)}")
    if ignoring:
        yield Line(f"ignored by the jobs that do not declare it: {', '.join(ignoring)}", style="dim")
