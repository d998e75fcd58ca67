"""A flow together with the configurations that it runs."""

from dataclasses import dataclass, replace

from kbc_iac.flows.checks import Flow, Task, check_flow
from kbc_iac.flows.prepare_job import Job, accepts_flow_variable, bodies_to_run, id_at, ids_in, prepare_job
from kbc_iac.kinds.configuration.check.job_bodies import check_root_keys
from kbc_iac.kinds.configuration.check.job_placeholders import check_job
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply, target_of
from kbc_iac.kinds.configuration.check.script_statements import check_scripts
from kbc_iac.kinds.configuration.check.table_mappings import check_tables
from kbc_iac.model.component_ids import FLOWS, VARIABLES, default_bucket
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.findings import Findings, error_at, quoted, warning_at
from kbc_iac.model.json_values import JsonPath, dig, objects_in


@dataclass(frozen=True)
class _Launch:
    """An enabled job task, and what it starts."""

    task: Task
    target: ResourceKey | None
    jobs: list[Job]
    declared: set[str] | None  # None where we cannot see which variables it takes


def check_flow_in_project(config: Config, project: ProjectAfterApply) -> Findings:
    flow = project.flow(config.key)
    alone = check_flow(flow, project.inherited_variables.get(config.key, frozenset()))
    for found in (*alone, *map(flow.with_phase_or_task_key, _check_targets(config, flow, project))):
        yield replace(found, path=("configuration", *found.path))


def _check_targets(config: Config, flow: Flow, project: ProjectAfterApply) -> Findings:
    launches = [_launch(task, project) for task in flow.jobs]
    for launch in launches:
        yield from _check_target(config, launch, project)
        yield from _check_inline_body(launch, project)
        if launch.declared is not None:
            yield from _check_values(flow, launch)
            yield from _check_names(flow, launch.task, launch.declared)
    yield from _check_tables(flow, launches)
    if not flow.legacy:
        yield from _check_variables_are_used(flow, launches)


def _launch(task: Task, project: ProjectAfterApply) -> _Launch:
    target = target_of(task)
    bodies = bodies_to_run(project.configs.get(target) if target else None, task.spec).values()
    jobs = [prepare_job(body, project.configs, task.spec) for body in bodies]
    declarations = filter(None, (id_at(body, "variables_id") for body in bodies))
    visible = (
        bool(jobs)
        and id_at(task.spec, "componentId") not in FLOWS
        and all(ResourceKey(VARIABLES, declaration) in project.configs for declaration in declarations)
    )
    declared = {name for job in jobs for name in job.declared or ()}
    return _Launch(task, target, jobs, declared if visible else None)


def _check_target(config: Config, launch: _Launch, project: ProjectAfterApply) -> Findings:
    if launch.target is None or launch.target not in project.configs:
        return
    name, path = project.name(launch.target), launch.task.at("configId")
    forced = launch.task.spec.get("mode") == "forceRun"
    if project.configs[launch.target].disabled and not (config.disabled or forced):
        message = f"{name} is disabled, so Keboola refuses the job"
        yield error_at("disabled-target", message, "enable it, or disable the task too", path)
    if launch.target.component in FLOWS and config.key in project.flows_under(launch.target):
        message = f"running {name} leads back to this flow, which would wait for itself"
        yield error_at("recursive-flow", message, "remove one of the tasks on the way", path)


def _check_inline_body(launch: _Launch, project: ProjectAfterApply) -> Findings:
    task = launch.task
    body, component = task.spec.get("configData"), id_at(task.spec, "componentId")
    if body and isinstance(body, dict) and component not in FLOWS:
        for found in (
            *check_root_keys(body, ()),
            *check_tables(body, component or "", ()),
            *check_scripts(body, component or "", ()),
            *check_job(launch.jobs[0], component, project),
        ):
            yield replace(found, path=task.at("configData", *found.path))


def _check_values(flow: Flow, launch: _Launch) -> Findings:
    task = launch.task
    from_flow = {name for name in flow.variables_at(task) if accepts_flow_variable(task.spec, name)}
    inline = bool(dig(task.spec, "variableValuesData", "values"))
    for job in launch.jobs:
        names_a_set = id_at(task.spec, "variableValuesId") or id_at(job.body, "variables_values_id")
        absent = [name for name in job.declared or () if name not in job.values and name not in from_flow]
        if not absent or (names_a_set and not inline):  # a stored set is checked where it is stored
            continue
        hint = "give every declared variable a value: the defaults do not fill the gaps"
        path = task.at("variableValuesData") if inline else task.at()
        found = error_at(
            "incomplete-variable-values", f"the job gets no value for {quoted(absent)}", hint, path
        )
        # Merging flow variables may bring the defaults in, and a legacy flow passes on values of its own.
        uncertain = from_flow.intersection(job.declared or ()) or (flow.legacy and not inline)
        yield replace(found, severity="warning") if uncertain else found


def _check_names(flow: Flow, task: Task, declared: set[str]) -> Findings:
    overrides = () if flow.legacy else ids_in(task.spec.get("variableOverrides"))
    for index, name in enumerate(overrides):
        if name not in declared:
            message = f'the configuration does not declare "{name}", so Keboola ignores it silently'
            hint = did_you_mean(name, declared, "declare it under the configuration's `variables`")
            yield warning_at("override-not-declared", message, hint, task.at("variableOverrides", index))
    for field in ("variableValuesId", "variableValuesData"):
        if not declared and task.spec.get(field):
            message = f"the configuration declares no variables, so `{field}` may be ignored"
            yield warning_at(
                "override-not-declared", message, "declare them under its `variables`", task.at(field)
            )


def _check_variables_are_used(flow: Flow, launches: list[_Launch]) -> Findings:
    notifications = (task.spec for task in flow.tasks if task.kind == "notification")
    texts = [text for spec in notifications for text in (spec.get("title"), spec.get("message"))]
    for name, setters in flow.setters.items():
        if flow.readers(name) or any(isinstance(text, str) and f"${{{name}}}" in text for text in texts):
            continue
        reached = [
            launch.declared
            for launch in launches
            if accepts_flow_variable(launch.task.spec, name) and name in flow.variables_at(launch.task)
        ]
        if all(declared is not None and name not in declared for declared in reached):
            message = f'nothing reads "{name}" and no job that it reaches declares it, so Keboola ignores it'
            near = sorted(other for declared in reached for other in declared or ())
            hint = did_you_mean(name, near, "declare it under a later job's `variables`, or remove the task")
            yield warning_at("unused-flow-variable", message, hint, setters[0].at("name"))


def _check_tables(flow: Flow, launches: list[_Launch]) -> Findings:
    writers: dict[tuple[str | None, str], Task] = {}  # by phase, and table or default bucket
    for launch in launches:
        buckets = [default_bucket(launch.target)] if launch.target else []
        for written in (*_tables(launch, ("output", "tables"), "destination"), *buckets):
            writers.setdefault((launch.task.phase, written), launch.task)
    for launch in launches:
        task = launch.task
        for table in _tables(launch, ("input", "tables"), "source"):
            writer = writers.get((task.phase, table)) or writers.get((task.phase, table.rpartition(".")[0]))
            if writer and target_of(writer) != launch.target:
                message = f'it reads {table} while "{flow.names.task_key(writer.id)}" may be writing it'
                hint = "the jobs of a phase run at once; move the reader to a later phase"
                yield warning_at("table-race", message, hint, task.path)


def _tables(launch: _Launch, mapping: JsonPath, field: str) -> list[str]:
    tables = (table for job in launch.jobs for _, table in objects_in(dig(job.body, "storage", *mapping)))
    return [table[field] for table in tables if isinstance(table.get(field), str)]
