"""A flow task that starts a job, and the routes by which it gives that job its variables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from kbc_iac.flows.checks import Flow, Task
from kbc_iac.flows.prepare_job import (
    Job,
    accepts_flow_variable,
    as_text,
    bodies_to_run,
    id_at,
    prepare_job,
    variables_config_of,
)
from kbc_iac.flows.simulator.job_start_errors import job_start_error
from kbc_iac.kinds.configuration.check.project_after_apply import Project, target_of
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.component_ids import FLOWS
from kbc_iac.model.diagnostics import Place

How: TypeAlias = Literal[
    "name",
    "variableOverrides",
    "variableValuesData",
    "variableValuesId",
    "blocked",  # by variableOverrides
    "undeclared",
    "unseen",  # the job is a flow, or its declaration is not in the files
]


class Route(NamedTuple):
    name: str
    how: How
    text: str = ""  # what a task's own parameter gives
    setters: tuple[Task, ...] = ()  # the variable tasks that may have run before
    is_certain: bool = True  # whether every run passes one of them


@dataclass(frozen=True)
class Start:
    address: str  # of the flow
    flow: Flow
    task: Task
    place: Place
    target: str
    routes: tuple[Route, ...]
    jobs: dict[str | None, Job]  # by row id, with every flow variable that may reach them
    failures: tuple[str, ...]


def start_of(task: Task, resource: ConfigResource, project: Project) -> Start:
    flow, target = project.flow(resource.content.key), target_of(task)
    setters = {name: _setters_before(task, name, flow) for name in flow.variables_at(task)}
    variables = {name: _value(name, tasks) for name, tasks in setters.items()}
    is_flow = id_at(task.spec, "componentId") in FLOWS
    bodies = {} if is_flow else bodies_to_run(project.configs.get(target) if target else None, task.spec)
    jobs = {row: prepare_job(body, project.configs, task.spec, variables) for row, body in bodies.items()}
    routes = list(dict.fromkeys(_parameter_routes(jobs.values())))
    for name, tasks in setters.items():
        phases = {setter.phase for setter in tasks}
        is_certain = task.phase in phases or task.phase not in flow.reachable_phases(stopping_at=phases)
        routes.append(Route(name, _how(name, task, list(jobs.values()), project), "", tasks, is_certain))
    failures = filter(None, (job_start_error(job, task.spec, project.configs) for job in jobs.values()))
    return Start(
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
    """A value that the job's own phase sets replaces every earlier one."""
    own = [task for task in flow.setters[name] if task.phase == job.phase]
    return tuple(own[-1:] or (task for task in flow.setters[name] if flow.leads_to(task.phase, job.phase)))


def _value(name: str, setters: tuple[Task, ...]) -> str:
    """The value if it is known before the run, else a stand-in that names the variable."""
    is_known = len(setters) == 1 and "source" not in setters[0].spec
    return as_text(setters[0].spec.get("value")) if is_known else f"<flow variable {name}>"


def _parameter_routes(jobs: Iterable[Job]) -> Iterator[Route]:
    for job in jobs:
        for name, value in job.values.items():
            own = value.replaces if value.origin == "flow" else value
            if own and (own.origin == "variableValuesData" or own.origin == "variableValuesId"):
                yield Route(name, own.origin, own.text)


def _how(name: str, task: Task, jobs: list[Job], project: Project) -> How:
    is_seen = jobs and all(job.declared is None or variables_config_of(job, project.configs) for job in jobs)
    if is_seen and not any(name in (job.declared or ()) for job in jobs):
        return "undeclared"
    if not accepts_flow_variable(task.spec, name):
        return "blocked"
    if not is_seen:
        return "unseen"
    return "variableOverrides" if isinstance(task.spec.get("variableOverrides"), list) else "name"
