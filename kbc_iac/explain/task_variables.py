"""Works out which variables a flow's job task passes to its job, and by which route each one gets there."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from kbc_iac.flows.flow_graph import Flow, Task
from kbc_iac.flows.prepare_job import Job, accepts_flow_variable, as_text, task_jobs, variables_config_of
from kbc_iac.flows.simulator.job_start_errors import job_start_error
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply, target_of
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.diagnostics import Place

RouteKind: TypeAlias = Literal[
    "name",  # a flow variable reaches a job that declares the same name
    "variableOverrides",
    "variableValuesData",
    "variableValuesId",
    "blocked",  # variableOverrides does not list the flow variable
    "undeclared",  # the job declares no variable of that name
    "unseen",  # the task runs a flow, or the files do not say which variables its job declares
]


class Route(NamedTuple):
    name: str
    how: RouteKind
    text: str = ""  # the value, if it comes from the task's variableValuesData or variableValuesId
    setters: tuple[Task, ...] = ()  # for a flow variable, the tasks that may have set it
    is_certain: bool = True  # whether one of the setters runs before the job in every run


@dataclass(frozen=True)
class JobTask:
    address: str  # the flow's address
    flow: Flow
    task: Task
    place: Place
    target: str
    routes: tuple[Route, ...]
    jobs: dict[str | None, Job]  # by row id, with every flow variable that may reach them
    failures: tuple[str, ...]


def explain_job_task(task: Task, resource: ConfigResource, project: ProjectAfterApply) -> JobTask:
    flow, target = project.flow(resource.content.key), target_of(task)
    setters = {name: _setters_before(task, name, flow) for name in flow.variables_at(task)}
    variables = {name: _value_or_label(name, tasks) for name, tasks in setters.items()}
    jobs = task_jobs(task.spec, project.configs, variables)
    routes = list(dict.fromkeys(_parameter_routes(jobs.values())))
    for name, tasks in setters.items():
        phases = {setter.phase for setter in tasks}
        is_certain = task.phase in phases or task.phase not in flow.reachable_phases(stopping_at=phases)
        how = _route_kind(name, task, list(jobs.values()), project)
        routes.append(Route(name, how, "", tasks, is_certain))
    failures = filter(None, (job_start_error(job, task.spec, project.configs) for job in jobs.values()))
    return JobTask(
        resource.address,
        flow,
        task,
        resource.place(("configuration", *task.path)),
        project.name(target) if target else as_text(task.spec.get("componentId")),
        tuple(routes),
        jobs,
        tuple(dict.fromkeys(failures)),
    )


def _setters_before(job: Task, name: str, flow: Flow) -> tuple[Task, ...]:
    """Finds the tasks that may have set a flow variable when a job starts. The last one in the job's phase wins."""
    own = [task for task in flow.setters[name] if task.phase == job.phase]
    return tuple(own[-1:] or (task for task in flow.setters[name] if flow.leads_to(task.phase, job.phase)))


def _value_or_label(name: str, setters: tuple[Task, ...]) -> str:
    """Returns a flow variable's value if it is known before the run, or else `<flow variable NAME>`."""
    is_known = len(setters) == 1 and "source" not in setters[0].spec
    return as_text(setters[0].spec.get("value")) if is_known else f"<flow variable {name}>"


def _parameter_routes(jobs: Iterable[Job]) -> Iterator[Route]:
    for job in jobs:
        for name, value in job.values.items():
            own = value.replaces if value.origin == "flow" else value
            if own and (own.origin == "variableValuesData" or own.origin == "variableValuesId"):
                yield Route(name, own.origin, own.text)


def _route_kind(name: str, task: Task, jobs: list[Job], project: ProjectAfterApply) -> RouteKind:
    is_known = jobs and all(job.declared is None or variables_config_of(job, project.configs) for job in jobs)
    if is_known and not any(name in (job.declared or ()) for job in jobs):
        return "undeclared"
    if not accepts_flow_variable(task.spec, name):
        return "blocked"
    if not is_known:
        return "unseen"
    return "variableOverrides" if isinstance(task.spec.get("variableOverrides"), list) else "name"
