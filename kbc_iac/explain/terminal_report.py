"""Where the values of a configuration or a flow come from, in words."""

from collections.abc import Callable, Iterable, Iterator

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.explain.explanation import Explanation
from kbc_iac.explain.job_bodies import Body, row_address
from kbc_iac.explain.placeholder_values import Substitution
from kbc_iac.explain.task_variables import Route, Start
from kbc_iac.flows.checks import Flow, Task
from kbc_iac.flows.code_in_configuration import codes_in
from kbc_iac.flows.expressions import expression_or_json
from kbc_iac.flows.prepare_job import Job, as_text, ids_in, variable_values_in
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.flows.simulator.run_results import recipients_of
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.component_ids import SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonPath, dig, leaves
from kbc_iac.model.secrets import is_cipher
from kbc_iac.render.indented_lines import Line, at, deeper, transition_label
from kbc_iac.syntax.form_errors import dotted
from kbc_iac.syntax.printable_text import as_json

_HOW = {
    "name": "by name",
    "variableOverrides": "through variableOverrides",
    "variableValuesData": "by the task's variableValuesData",
    "variableValuesId": "by the task's variableValuesId",
    "blocked": "kept out by variableOverrides",
    "unseen": "perhaps: these files do not say which variables it takes",
}
_USES = {
    "task": "runs it",
    "schedule": "starts it",
    "variables": "takes its variables from it",
    "shared-code": "inserts its code",
}


def explanation_lines(found: Explanation, masker: Masker) -> Iterator[Line]:
    config = found.resource.content
    identity = f"row {found.row.id} of {config.key}" if found.row else str(config.key)
    yield Line(f"{found.address} in the environment {found.environment}", style="bold")
    yield Line(f"{as_json((found.row or config).name)}, {identity}, in {at(found.place)}", 1, "dim")
    yield from _section("Filled in by kbc-iac", _substitutions(found.substitutions))
    if found.flow:
        yield from _section("Phases", _phases(found.flow, found.starts))
        yield from _section("Flow variables", _flow_variables(found.flow, found.resource, found.starts))
    else:
        yield from _section("Schedule", _schedule(config))
        yield from _section("Rows", _stored_rows(found))
        yield from _section("Filled in by Keboola when a job runs", _per_row(found, _variables))
        yield from _section("Code, as it would run with the defaults", _per_row(found, _code))
        yield from _section(
            "Run by", (line for start in found.starts for line in _start(start, found, masker))
        )
    users = (Line(f"{user.address} {_USES[user.kind]} ({at(user.place)})") for user in found.users)
    yield from _section("Used by", users)


def _section(title: str, lines: Iterable[Line]) -> list[Line]:
    body = list(deeper(lines))
    return [Line(), Line(f"{title}:", style="bold"), *body] if body else []


def _shown(value: Json) -> str:
    return "(encrypted)" if is_cipher(value) else as_json(value)


def _substitutions(found: Iterable[Substitution]) -> Iterator[Line]:
    for one in found:
        value = "" if one.value is None else f" = {_shown(one.value)}"
        yield Line(f"{one.placeholder}{value}" + (f", {one.source}" if one.source else ""))
        yield Line(f"used at {', '.join(map(at, one.places))}", 1, "dim")


def _schedule(config: Config) -> Iterator[Line]:
    if config.key.component == SCHEDULER:
        for path, value in leaves(config.configuration):
            yield Line(f"{dotted(path)} = {_shown(value)}")


def _stored_rows(found: Explanation) -> Iterator[Line]:
    """Sets of values, and snippets of shared code."""
    config = found.resource.content
    for row in [found.row] if found.row else config.rows:
        if config.key.component == VARIABLES:
            yield Line(row_address(found.resource, row.id))
            yield from (
                Line(f"{name} = {_shown(text)}", 1)
                for name, text in variable_values_in(row.configuration).items()
            )
        elif config.key.component == SHARED_CODE:
            yield Line(row_address(found.resource, row.id))
            yield from (Line(as_text(code), 1) for _, code in leaves(row.configuration.get("code_content")))


def _per_row(found: Explanation, describe: Callable[[Body], Iterator[Line]]) -> Iterator[Line]:
    for body in found.bodies:
        lines = list(describe(body))
        if lines and body.row and not found.row:
            lines = [Line(row_address(found.resource, body.row)), *deeper(lines)]
        yield from lines


def _variables(body: Body) -> Iterator[Line]:
    for name, places in body.uses.items():
        yield Line(f"{{{{ {name} }}}}{_default(name, body)}")
        yield Line(f"used at {', '.join(map(at, dict.fromkeys(places)))}" if places else "not used", 1, "dim")
    if body.failure:
        yield Line(f"with the defaults, the job fails: {body.failure}", style="red")


def _default(name: str, body: Body) -> str:
    if name.startswith("vault."):
        return ", from the project's vault"
    if body.job.declared is None:
        return " stays as it is written, because no variables are declared"
    if name not in body.job.values:
        return " has no default in these files"
    return f" = {_shown(body.job.values[name].text)} by default, from {body.values_from}"


def _code(body: Body) -> Iterator[Line]:
    for code in codes_in(body.job.rendered()):
        yield Line(code.title, style="cyan")
        yield Line(code.text, 1)


def _start(start: Start, found: Explanation, masker: Masker) -> Iterator[Line]:
    yield Line(f"{start.address}, task {start.flow.names.task_key(start.task.id)} ({at(start.place)})")
    if start.task.spec.get("configData"):
        yield Line("it brings a body of its own in configData, so this one is not read", 1)
        return
    routes = [route for route in start.routes if route.how != "undeclared"]
    yield from (Line(f"{route.name}: {_route(route, start.flow)}", 1) for route in routes)
    names = [route.name for route in routes if route.how != "blocked"]
    if len(set(names)) < len(names):
        yield Line(f"assumed, as Keboola has not published it: {Assumption.FLOW_VARIABLE_WINS.value}", 1)
    yield from (Line(f"the job fails: {failure}", 1, "red") for failure in start.failures)
    pairs = [(body.job, start.jobs[body.row]) for body in found.bodies if body.row in start.jobs]
    if changes := dict.fromkeys(text for pair in pairs for text in _changes(*pair, masker)):
        yield Line("it then runs with:", 1)
        yield from (Line(text, 2) for text in changes)


def _route(route: Route, flow: Flow) -> str:
    if not route.setters:
        return f"{_shown(route.text)}, {_HOW[route.how]}"
    values = " or ".join(
        f"{_assigned(task, flow)} (task {flow.names.task_key(task.id)})" for task in route.setters
    )
    return f"the flow variable {values}, {_reach(route)}"


def _reach(route: Route) -> str:
    is_sometimes = not route.is_certain and route.how in ("name", "variableOverrides")
    return _HOW[route.how] + (", on the runs that set it" if is_sometimes else "")


def _assigned(setter: Task, flow: Flow) -> str:
    source = setter.spec.get("source")
    return _shown(setter.spec.get("value")) if source is None else expression_or_json(source, flow.names)


def _changes(default: Job, started: Job, masker: Masker) -> Iterator[str]:
    """The lines of code, and the other values, that differ from those of a job with the defaults."""
    before = dict(leaves(default.rendered()))
    body = started.rendered()
    scripts = {code.path for code in codes_in(body)}
    for path, value in leaves(body):
        if path in scripts or path[:-1] in scripts:
            # Masked before it is cut up, as a sensitive value may span lines.
            old, new = (masker.text(as_text(code)).split("\n") for code in (before.get(path), value))
            yield from (line.strip() for line in new if line not in old)
        elif before.get(path) != value:
            yield f"{dotted(path)} = {_shown(value)}"


def _phases(flow: Flow, starts: list[Start]) -> Iterator[Line]:
    jobs = {start.task.id: start for start in starts}
    for phase in flow.phases:
        earlier = ", ".join(map(flow.names.phase_key, ids_in(dig(flow.body, *phase.path, "dependsOn"))))
        role = (
            ", the start"
            if not flow.legacy and phase.id in flow.start_phases
            else earlier and f", after {earlier}"
        )
        yield Line(f"{flow.names.phase_key(phase.id)}{role}", style="cyan")
        for task in flow.tasks_in[phase.id]:
            yield from deeper(_task(task, flow, jobs.get(task.id)))
        yield from (Line(transition_label(transition, flow.names), 1) for transition in phase.transitions)


def _task(task: Task, flow: Flow, start: Start | None) -> Iterator[Line]:
    title = f"task {flow.names.task_key(task.id)}"
    if not task.enabled:
        yield Line(f"{title} is disabled", style="dim")
    elif start:
        yield Line(f"{title} runs {start.target}")
        yield from (Line(f"{one.name}: {_route(one, flow)}", 1) for one in start.routes if not one.setters)
        yield from (Line(f"the job fails: {failure}", 1, "red") for failure in start.failures)
    elif task.kind == "variable":
        yield Line(f"{title} sets {task.spec.get('name')} to {_assigned(task, flow)}")
    elif task.kind == "notification":
        yield Line(f"{title} sends {as_json(task.spec.get('title'))} to {', '.join(recipients_of(task))}")
    else:
        yield Line(f"{title} is of no known type", style="red")


def _flow_variables(flow: Flow, resource: ConfigResource, starts: list[Start]) -> Iterator[Line]:
    def written(path: JsonPath) -> str:
        return at(resource.place(("configuration", *path)))

    for name, setters in flow.setters.items():
        yield Line(name, style="cyan")
        for task in setters:
            key = flow.names.task_key(task.id)
            yield Line(f"set to {_assigned(task, flow)} by task {key} ({written(task.path)})", 1)
        if places := dict.fromkeys(written(node.path) for node in flow.readers(name)):
            yield Line(f"read at {', '.join(places)}", 1)
        yield from deeper(_jobs_reached(name, flow, starts))


def _jobs_reached(name: str, flow: Flow, starts: list[Start]) -> Iterator[Line]:
    ignoring = []
    for start in starts:
        key = flow.names.task_key(start.task.id)
        for route in start.routes:
            if route.name == name and route.how == "undeclared":
                ignoring.append(key)
            elif route.name == name and route.setters:
                verb = "does not reach" if route.how == "blocked" else "reaches"
                yield Line(f"{verb} task {key} ({start.target}), {_reach(route)}")
    if ignoring:
        yield Line(f"ignored by the jobs that do not declare it: {', '.join(ignoring)}", style="dim")
