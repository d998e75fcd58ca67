"""Finds why a legacy file cannot be rewritten, or why the result is wrong. The user cannot accept either."""

from collections.abc import Iterator, Sequence

from kbc_iac.compare.equality import same
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.flows.checks import check_flow
from kbc_iac.flows.flow_graph import Task
from kbc_iac.flows.simulator.legacy_flow import reasons_to_refuse
from kbc_iac.flows.simulator.run_values import RunValues, value_fields
from kbc_iac.kinds.configuration.migrate.legacy_files import LegacyFile, LegacyFlow, flow_of
from kbc_iac.kinds.configuration.migrate.repoint_callers import calls_in
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.component_ids import FLOW, LEGACY_FLOW, other_form
from kbc_iac.model.json_values import Json, JsonObject, dig, map_leaves, objects_in
from kbc_iac.model.triggers_and_notifications import WARNING_EVENTS

_MAY_CHANGE = ("type", "mode", "previousJobId")  # `lost_features` reports where that matters


def obstacles(file: LegacyFile, directory: Directory) -> Iterator[str]:
    module = directory.sources.modules.get(directory.sources.module_of(file.document.file) or "")
    if module and module.download:
        yield "its module is a copy from git, which an update would replace; migrate it at its source"
    for legacy in file.flows:
        yield from (f"Keboola would refuse to run it: {reason}" for reason in reasons_to_refuse(legacy.flow))
        if not _is_written_out(legacy):
            yield "its phases and tasks are not all written out in the file, each with an id"


def wrong_results(
    files: Sequence[LegacyFile], before: Directory, after: Directory
) -> Iterator[tuple[LegacyFile, str]]:
    """Compares the project in one environment before and after the rewriting."""
    name, resources = before.environment_name, after.desired.resources
    here = {old.key: (file, old) for file in files for old in file.flows if old.environment == name}
    for key, (file, legacy) in here.items():
        if new := resources.get(other_form(key)):
            yield from ((file, f"rewritten, {mistake} in {name}") for mistake in _mistakes(legacy, new))
        else:
            yield file, "a variable or an override that cannot be rewritten makes it a legacy flow"
    started = {link.target for _, link in calls_in(before)}
    for caller, link in calls_in(after):
        if link.target in here:
            yield here[link.target][0], f"{caller.address} names {LEGACY_FLOW} through a variable"
        elif link.target not in started and link.target not in resources:
            reason = f"the line by which {caller.address} starts it also starts {other_form(link.target)}"
            yield from ((here[key][0], reason) for key in here.keys() & started)


def _is_written_out(legacy: LegacyFlow) -> bool:
    phases = [phase for _, phase in objects_in(legacy.written_phases)]
    written = len(phases), sum(1 for phase in phases for _ in objects_in(phase.get("tasks")))
    compiled = tuple(len(dig(legacy.flow.body, group) or ()) for group in ("phases", "tasks"))
    return written == compiled == (len(legacy.flow.phases), len(legacy.flow.tasks))


def _mistakes(legacy: LegacyFlow, resource: ConfigResource) -> Iterator[str]:
    old, new = legacy.flow, flow_of(resource)
    for finding in check_flow(new):
        if finding.severity == "error" or finding.code in ("legacy-field", "unreachable-phase"):
            yield f"it would have the mistake ({finding.message})"
    of_run = RunValues(value_fields(old.body))
    before = {task.id: _job(task, of_run.laid_over(task.spec)) for task in old.tasks}
    after = {task.id: _job(task, task.spec) for task in new.tasks if task.kind == "job"}
    for task in before | after:
        if not same(before.get(task), after.get(task)):
            yield f'the task "{old.names.task_key(task)}" would change'
    had = {(item["event"], item["to"]) for item in legacy.resource.content.notifications}
    has = {(item["event"], item["to"]) for item in resource.content.notifications}
    if has != {(event, to) for event, to in had if event not in WARNING_EVENTS}:
        yield "its `notifications` would be wrong"


def _job(task: Task, spec: JsonObject) -> Json:
    fields = {key: value for key, value in spec.items() if key not in _MAY_CHANGE and value != {}}
    return [task.enabled, map_leaves(fields, lambda leaf: FLOW if leaf == LEGACY_FLOW else leaf)]
