"""Checks a flow against the configurations that it runs. flows/checks/ has the checks that need only the flow."""

from dataclasses import dataclass, replace

from kbc_iac.flows.checks import check_flow
from kbc_iac.flows.flow_graph import NO_OP, Flow, Task
from kbc_iac.flows.prepare_job import Job, accepts_flow_variable, bodies_to_run, id_at, ids_in, prepare_job
from kbc_iac.kinds.configuration.check.job_placeholders import check_job
from kbc_iac.kinds.configuration.check.job_runner_rules import check_root_keys
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply, target_of
from kbc_iac.kinds.configuration.check.scripts import check_scripts_in
from kbc_iac.kinds.configuration.check.table_mappings import check_storage
from kbc_iac.model.check_findings import Findings, error_at, quoted, warning_at
from kbc_iac.model.component_ids import FLOWS, VARIABLES, default_bucket
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import dig, objects_in
from kbc_iac.model.storage_ids import bucket_of


@dataclass(frozen=True)
class _Step:
    """An enabled task that starts jobs, with the configuration that it runs and the jobs that it would start."""

    task: Task
    target: ResourceKey | None
    jobs: list[Job]
    declared: set[str] | None  # the names of the variables that its jobs declare, or None if that is unknown


def check_flow_in_project(config: Config, project: ProjectAfterApply) -> Findings:
    flow = project.flow(config.key)
    own_findings = check_flow(flow, project.inherited_variables.get(config.key, frozenset()))
    for finding in (*own_findings, *map(flow.with_phase_or_task_key, _check_targets(config, flow, project))):
        yield replace(finding, path=("configuration", *finding.path))


def _check_targets(config: Config, flow: Flow, project: ProjectAfterApply) -> Findings:
    steps = [_step_for(task, project) for task in flow.jobs]
    for step in steps:
        yield from _check_target(config, step, project)
        yield from _check_inline_body(step, project)
        if step.declared is not None:
            yield from _check_variable_values(flow, step)
            yield from _check_overrides(flow, step.task, step.declared)
    yield from _check_table_races(flow, steps)
    if not flow.legacy:
        yield from _check_variables_are_used(flow, steps)


def _step_for(task: Task, project: ProjectAfterApply) -> _Step:
    target = target_of(task)
    bodies = bodies_to_run(project.configs.get(target) if target else None, task.spec).values()
    jobs = [prepare_job(body, project.configs, task.spec) for body in bodies]
    declarations = filter(None, (id_at(body, "variables_id") for body in bodies))
    are_found = all(ResourceKey(VARIABLES, declaration) in project.configs for declaration in declarations)
    is_known = bool(jobs) and id_at(task.spec, "componentId") not in FLOWS and are_found
    declared = {name for job in jobs for name in job.declared or ()}
    return _Step(task, target, jobs, declared if is_known else None)


def _check_target(config: Config, step: _Step, project: ProjectAfterApply) -> Findings:
    if step.target is None or step.target not in project.configs:
        return
    name = project.name(step.target)
    path = step.task.at("configId")
    forced = step.task.spec.get("mode") == "forceRun"
    if project.configs[step.target].disabled and not (config.disabled or forced):
        message = f"{name} is disabled, so Keboola refuses the job"
        yield error_at("disabled-target", message, "enable it, or disable the task too", path)
    if step.target.component in FLOWS and config.key in project.flows_under(step.target):
        message = f"running {name} leads back to this flow, which would wait for itself"
        yield error_at("recursive-flow", message, "remove one of the tasks on the way", path)


def _check_inline_body(step: _Step, project: ProjectAfterApply) -> Findings:
    task = step.task
    body, component = task.spec.get("configData"), id_at(task.spec, "componentId")
    if body and isinstance(body, dict) and component not in FLOWS:
        for finding in (
            *check_root_keys(body, ()),
            *check_storage(body, component or ""),
            *check_scripts_in(body, component or "", ()),
            *check_job(step.jobs[0], component, project),
        ):
            yield replace(finding, path=task.at("configData", *finding.path))


def _check_variable_values(flow: Flow, step: _Step) -> Findings:
    task = step.task
    from_flow = {name for name in flow.variables_at(task) if accepts_flow_variable(task.spec, name)}
    inline = bool(dig(task.spec, "variableValuesData", "values"))
    for job in step.jobs:
        names_a_set = id_at(task.spec, "variableValuesId") or id_at(job.body, "variables_values_id")
        missing = [name for name in job.declared or () if name not in job.values and name not in from_flow]
        if not missing or (names_a_set and not inline):  # `check_variables` covers a stored set
            continue
        hint = "give every declared variable a value: the defaults do not fill the gaps"
        path = task.at("variableValuesData") if inline else task.at()
        message = f"the job gets no value for {quoted(missing)}"
        finding = error_at("incomplete-variable-values", message, hint, path)
        # The job may still work: flow variables can bring in the defaults, and a legacy flow passes on its values.
        uncertain = from_flow.intersection(job.declared or ()) or (flow.legacy and not inline)
        yield replace(finding, severity="warning") if uncertain else finding


def _check_overrides(flow: Flow, task: Task, declared: set[str]) -> Findings:
    overrides = () if flow.legacy else ids_in(task.spec.get("variableOverrides"))
    for index, name in enumerate(overrides):
        if name not in declared:
            message = f'the configuration does not declare "{name}", so Keboola ignores it silently'
            hint = did_you_mean(name, declared, "declare it under the configuration's `variables`")
            yield warning_at("override-not-declared", message, hint, task.at("variableOverrides", index))
    for field in ("variableValuesId", "variableValuesData"):
        if not declared and task.spec.get(field):
            message = f"the configuration declares no variables, so `{field}` may be ignored"
            hint = "declare them under its `variables`"
            yield warning_at("override-not-declared", message, hint, task.at(field))


def _check_variables_are_used(flow: Flow, steps: list[_Step]) -> Findings:
    notifications = (task.spec for task in flow.tasks if task.kind == "notification")
    texts = [text for spec in notifications for text in (spec.get("title"), spec.get("message"))]
    for name, setters in flow.setters.items():
        is_in_notification = any(isinstance(text, str) and f"${{{name}}}" in text for text in texts)
        if name == NO_OP or is_in_notification or flow.readers(name):
            continue
        accepting = (step for step in steps if accepts_flow_variable(step.task.spec, name))
        reached = [step.declared for step in accepting if name in flow.variables_at(step.task)]
        if all(declared is not None and name not in declared for declared in reached):
            message = f'nothing reads "{name}" and no job that it reaches declares it, so Keboola ignores it'
            known = sorted(variable for declared in reached for variable in declared or ())
            hint = did_you_mean(name, known, "declare it under a later job's `variables`, or remove the task")
            yield warning_at("unused-flow-variable", message, hint, setters[0].at("name"))


def _check_table_races(flow: Flow, steps: list[_Step]) -> Findings:
    """Warns when a task reads a table that another task of the same phase writes."""
    writers: dict[tuple[str | None, str], Task] = {}  # by phase, and table or default bucket
    for step in steps:
        buckets = [default_bucket(step.target)] if step.target else []
        for written in (*_tables(step, "output", "destination"), *buckets):
            writers.setdefault((step.task.phase, written), step.task)
    for step in steps:
        task = step.task
        for table in _tables(step, "input", "source"):
            writer = writers.get((task.phase, table)) or writers.get((task.phase, bucket_of(table)))
            if writer and target_of(writer) != step.target:
                message = f'it reads {table} while "{flow.names.task_key(writer.id)}" may be writing it'
                hint = "the jobs of a phase run at once; move the reader to a later phase"
                yield warning_at("table-race", message, hint, task.path)


def _tables(step: _Step, side: str, field: str) -> list[str]:
    tables = (table for job in step.jobs for _, table in objects_in(dig(job.body, "storage", side, "tables")))
    return [table[field] for table in tables if isinstance(table.get(field), str)]
