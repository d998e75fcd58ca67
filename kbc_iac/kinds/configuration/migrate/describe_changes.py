"""Tells the user how a migrated flow looks and ends differently, although the same jobs run."""

from collections.abc import Callable, Iterable, Iterator

from kbc_iac.flows.flow_graph import Task
from kbc_iac.flows.migration.compare_runs import tolerated_jobs
from kbc_iac.kinds.configuration.migrate.convert_files import Conversion
from kbc_iac.kinds.configuration.migrate.legacy_files import LegacyFile, LegacyFlow, written_key
from kbc_iac.kinds.configuration.migrate.new_steps import phase_filters
from kbc_iac.model.check_findings import quoted
from kbc_iac.model.json_values import objects_in
from kbc_iac.model.secrets import is_cipher, secret_name
from kbc_iac.model.triggers_and_notifications import WARNING_EVENTS


def notes_on(file: LegacyFile, conversion: Conversion) -> list[str]:
    on_flows = (note for legacy in file.flows for note in _on_flow(legacy, conversion))
    return list(dict.fromkeys([*_on_tasks(file), *on_flows, *_on_phases(file, conversion)]))


def _on_tasks(file: LegacyFile) -> Iterator[str]:
    def keys(tasks_of: Callable[[LegacyFlow], Iterable[Task]]) -> list[str]:
        found = (legacy.flow.names.task_key(task.id) for legacy in file.flows for task in tasks_of(legacy))
        return list(dict.fromkeys(found))

    if tolerated := keys(_tolerated):
        names = " or ".join(quoted([key]) for key in tolerated)
        yield f"If {names} fails, it ends as success, where it ended as warning."
    if keys(lambda legacy: filter(legacy.is_copy, _tolerated(legacy))):
        yield "If you add a copy to a `for_each`, list it in `continue_on_failure(...)`, or its failure stops the flow."
    if fixed := keys(lambda legacy: legacy.tasks_with_variable("continue_on_failure", "continueOnFailure")):
        yield f"A variable no longer decides whether {quoted(fixed)} may fail. Its present value is written in."
    if delayed := keys(lambda legacy: (task for task in legacy.flow.tasks if task.spec.get("delay"))):
        yield f"The `delay` of {quoted(delayed)} takes effect. A legacy flow may have ignored it."


def _tolerated(legacy: LegacyFlow) -> list[Task]:
    return [legacy.flow.tasks_by_id[task] for task in tolerated_jobs(legacy.flow)]


def _on_flow(legacy: LegacyFlow, conversion: Conversion) -> Iterator[str]:
    content = legacy.resource.content
    if any(subscription["event"] in WARNING_EVENTS for subscription in content.notifications):
        if any(task.kind == "notification" for task in conversion.conditional(legacy).tasks):
            yield "`notify` tasks now send its warnings: earlier, once for each phase, and in manual runs too."
        else:
            yield "Its subscription to warnings is gone, as a conditional flow sends none."
    if secrets := sorted(set(filter(None, map(secret_name, content.secrets.values())))):
        yield f"Apply encrypts its secrets anew, so it needs {', '.join(f'KBC_SECRET_{name}' for name in secrets)}."
    if any(map(is_cipher, content.secrets.values())):
        yield "A task holds a cipher, which may be bound to the old component. Write ${secret.NAME} in its place."


def _on_phases(file: LegacyFile, conversion: Conversion) -> Iterator[str]:
    line_up = conversion.steps[file].line_up
    for _, copied in objects_in(file.document.data.get("phases")):
        if "for_each" in copied:
            yield (
                f'The copies of the phase "{copied.get("key")}" are now one phase, "{written_key(copied)}". '
                "A name or a description that differed between them is gone."
            )
    has_tasks = {legacy.written_keys[str(task.phase)] for legacy in file.flows for task in legacy.flow.tasks}
    for phase, host in line_up.hosts.items():
        if phase in line_up.parked and phase in has_tasks:
            yield f'The disabled tasks of the phase "{phase}" are now in "{host}". If you enable one, it runs there.'
        elif phase in line_up.parked:
            yield f'The empty phase "{phase}" is gone.'
        elif phase != host:
            yield f'The tasks of the phase "{phase}" are now in "{host}".'
    if line_up.joins_phases and phase_filters(file):
        yield "A notification that is filtered by `phase.id` covers all the tasks that its phase now has."
