"""Tells the user how a migrated flow looks and ends differently, although the same jobs run."""

from collections.abc import Iterator

from kbc_iac.flows.migration.compare_runs import tolerated_jobs
from kbc_iac.kinds.configuration.migrate.convert_files import Conversion
from kbc_iac.kinds.configuration.migrate.legacy_files import LegacyFile, LegacyFlow
from kbc_iac.kinds.configuration.migrate.new_steps import is_phase_filter
from kbc_iac.model.check_findings import quoted
from kbc_iac.model.secrets import is_cipher, secret_name
from kbc_iac.model.triggers_and_notifications import WARNING_EVENTS


def notes_on(file: LegacyFile, conversion: Conversion) -> list[str]:
    notes = [note for legacy in file.flows for note in _on_flow(legacy, conversion)]
    return list(dict.fromkeys([*notes, *_on_phases(file, conversion)]))


def _on_flow(legacy: LegacyFlow, conversion: Conversion) -> Iterator[str]:
    flow, content = legacy.flow, legacy.resource.content
    tolerated = tolerated_jobs(flow)
    if tolerated:
        names = " or ".join(quoted([flow.names.task_key(task)]) for task in tolerated)
        yield f"If {names} fails, it ends as success, where it ended as warning."
    if any(legacy.is_copy(flow.tasks_by_id[task]) for task in tolerated):
        yield "A copy that you add to a `for_each` may fail only once `continue_on_failure(...)` lists it too."
    if any(subscription["event"] in WARNING_EVENTS for subscription in content.notifications):
        if any(task.kind == "notification" for task in conversion.conditional(legacy).tasks):
            yield "`notify` tasks now send its warnings: earlier, once for each phase, and in manual runs too."
        else:
            yield "Its subscription to warnings is gone: no task there may fail, and a conditional flow sends none."
    if secrets := sorted(set(filter(None, map(secret_name, content.secrets.values())))):
        yield f"Apply encrypts its secrets anew, so it needs {', '.join(f'KBC_SECRET_{name}' for name in secrets)}."
    if any(map(is_cipher, content.secrets.values())):
        yield "A task holds a cipher, which may be bound to the old component. Write ${secret.NAME} in its place."


def _on_phases(file: LegacyFile, conversion: Conversion) -> Iterator[str]:
    line_up = conversion.steps[file].line_up
    has_tasks = {legacy.names[str(task.phase)] for legacy in file.flows for task in legacy.flow.tasks}
    for phase, host in line_up.hosts.items():
        if phase in line_up.parked and phase in has_tasks:
            yield f'The disabled tasks of the phase "{phase}" are now in "{host}". If you enable one, it runs there.'
        elif phase in line_up.parked:
            yield f'The empty phase "{phase}" is gone.'
        elif phase != host:
            yield f'The tasks of the phase "{phase}" are now in "{host}".'
    filters = (
        rule
        for legacy in file.flows
        for item in legacy.resource.content.notifications
        for rule in item.get("filters", ())
    )
    if len(set(line_up.hosts.values())) < len(line_up.hosts) and any(map(is_phase_filter, filters)):
        yield "A notification that is filtered by `phase.id` covers all the tasks that its phase now has."
