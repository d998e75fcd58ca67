"""Checks each task's settings, and the set of tasks in each phase: none, too many, or the same job twice."""

import re

from kbc_iac.flows.flow_graph import Flow, Task
from kbc_iac.flows.prepare_job import id_at, ids_in
from kbc_iac.model.check_findings import Findings, error_at, warning_at
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import dig, leaves, objects_in
from kbc_iac.model.secrets import is_plaintext

ADVISED_JOBS = 10
_ADDRESS_PATTERNS = {
    "email": (re.compile(r"[^@\s]+@[^@\s]+"), "one e-mail address"),
    "webhook": (re.compile(r"https?://[^\s/]\S*", re.IGNORECASE), "an http or https URL"),
}


def check_tasks(flow: Flow) -> Findings:
    for task in flow.tasks:
        if task.kind == "notification":
            yield from _check_recipients(task)
        elif task.kind == "job":
            yield from _check_job(task)
        elif task.kind == "variable" and task.enabled:
            yield from _check_variable(task)
    if not flow.legacy:
        for job in flow.jobs:
            yield from _check_overrides(flow, job)


def check_phase_contents(flow: Flow) -> Findings:
    for phase in flow.phases:
        tasks, jobs = flow.tasks_in[phase.id], flow.enabled_tasks(phase, "job")
        yield from _check_repeated_jobs(flow, jobs)
        if len(jobs) > ADVISED_JOBS:
            message = f"{len(jobs)} jobs start at once; Keboola advises {ADVISED_JOBS} at most"
            yield warning_at("crowded-phase", message, "split the phase", phase.path)
        if flow.legacy or any(task.enabled for task in tasks):
            continue
        if tasks:
            message = "every task is disabled, and a phase needs an enabled one"
            yield error_at("no-enabled-task", message, "enable a task, or skip the phase", phase.path)
        else:
            yield warning_at("empty-phase", "it has no task, which Keboola may refuse", "add one", phase.path)


def _check_recipients(task: Task) -> Findings:
    for index, recipient in objects_in(task.spec.get("recipients")):
        match recipient:
            case {"channel": "email" | "webhook" as channel, "address": str(address)}:
                pattern, expected = _ADDRESS_PATTERNS[channel]
                if not pattern.fullmatch(address):
                    # A webhook's URL is often a secret, so the address stays out of the message.
                    message = f"the address is not valid for the channel {channel}"
                    path = task.at("recipients", index, "address")
                    yield error_at("invalid-recipient", message, f"write {expected}", path)


def _check_variable(task: Task) -> Findings:
    match task.spec:
        case {"name": str(name)} if not name.strip():
            message = "the variable has no name, so nothing can read it"
            yield warning_at("empty-flow-variable", message, "give it a name", task.at("name"))
        case {"value": ""} | {"source": {"type": "const" | "constant", "value": ""}}:
            message = (
                "the variable is set to empty text, and Keboola refuses a job that is given an empty value"
            )
            hint = "give it a value, or remove the task; a single space will do"
            field = "value" if "value" in task.spec else "source"
            yield warning_at("empty-flow-variable", message, hint, task.at(field))


def _check_job(task: Task) -> Findings:
    if id_at(task.spec, "variableValuesId") and dig(task.spec, "variableValuesData", "values"):
        message = "Keboola refuses a job with both `variableValuesId` and `variableValuesData`"
        yield error_at("conflicting-variable-values", message, "keep one", task.at("variableValuesData"))
    for path, value in leaves(task.spec.get("configData"), task.at("configData")):
        if str(path[-1]).startswith("#") and is_plaintext(value):
            yield error_at("plaintext-secret", f"`{path[-1]}` holds plaintext", "write ${secret.NAME}", path)


def _check_overrides(flow: Flow, job: Task) -> Findings:
    if not (listed := ids_in(job.spec.get("variableOverrides"))):
        return
    available = flow.variables_at(job)
    for index, name in enumerate(listed):
        if name not in available:
            message = f'`variableOverrides` names "{name}", which no task sets before this job'
            hint = did_you_mean(name, available, "set it in this phase or an earlier one")
            yield warning_at("override-never-set", message, hint, job.at("variableOverrides", index))


def _check_repeated_jobs(flow: Flow, jobs: list[Task]) -> Findings:
    first_job: dict[tuple[str | None, str], Task] = {}
    for job in jobs:
        if config_id := id_at(job.spec, "configId"):
            earlier = first_job.setdefault((id_at(job.spec, "componentId"), config_id), job)
            if earlier is not job:
                message = f'"{flow.names.task_key(earlier.id)}" runs the same configuration in the same phase'
                hint = "one will wait for the other, in no set order; move it to a phase of its own"
                yield warning_at("repeated-job", message, hint, job.at("configId"))
