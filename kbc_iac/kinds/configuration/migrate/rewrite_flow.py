"""Edits the data of a legacy flow's file, and of every override of it, into a conditional flow."""

from collections import defaultdict
from collections.abc import Iterator

from kbc_iac.engine.edit.project_in_memory import part_key
from kbc_iac.flows.simulator.run_values import VALUE_FIELDS, RunValues, value_fields
from kbc_iac.kinds.configuration.migrate.legacy_files import LegacyFile, written_key
from kbc_iac.kinds.configuration.migrate.new_steps import NewSteps, is_phase_filter
from kbc_iac.kinds.configuration.migrate.raw_form import flattened, nested_phases
from kbc_iac.model.component_ids import FLOW
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in, serialized, without_keys
from kbc_iac.model.triggers_and_notifications import WARNING_EVENTS
from kbc_iac.syntax.read.document import Document
from kbc_iac.templates.override_markers import ADD, AFTER, BEFORE, REMOVE, REPLACE, has_marker
from kbc_iac.templates.source_paths import instance_file

_GONE_FROM_JOB = ("mode", "previousJobId")


def layers_of(file: LegacyFile) -> Iterator[tuple[Document, JsonPath]]:
    """Yields each place that has fields of the flow: its file, the overrides there, and those in instances' files."""
    yield from ((file.document, path) for path in _layers(file.document.data, ()))
    in_instances: dict[tuple[str, JsonPath], Document] = {}
    for legacy in file.flows:
        for source in legacy.report.source_map.sources.values():
            if (instance := instance_file(source)) and "resources" in source[:-1]:
                path = source[1 : source.index("resources") + 2]  # up to the flow's address
                in_instances[instance.document.file, path] = instance.document
    yield from ((document, path) for (_, path), document in in_instances.items())


def _layers(data: JsonObject, path: JsonPath) -> Iterator[JsonPath]:
    for group in ("overrides", "copies"):
        for name, layer in data[group].items() if isinstance(data.get(group), dict) else ():
            yield from _layers(layer, (*path, group, name))
    yield path  # last, as an override that is left empty goes


class FlowRewriter:
    def __init__(self, file: LegacyFile, steps: NewSteps) -> None:
        self._steps, self._is_raw = steps, file.flows[0].is_raw
        hosts = steps.line_up.hosts
        self._hosts = dict(hosts)  # also by the key of a copy, which an override may use
        self._phase_ids: dict[str, str] = {}  # of each phase that goes, the id of its host
        self._task_keys: defaultdict[str, dict[str, None]] = defaultdict(dict)  # by phase
        for legacy in file.flows:
            ids = {written: phase_id for phase_id, written in legacy.written_keys.items()}
            for phase in legacy.flow.phases:
                key, written = legacy.flow.names.phase_key(phase.id), legacy.written_keys[phase.id]
                self._hosts.setdefault(key, hosts[written])
                self._task_keys[key] |= dict.fromkeys(task_key for task_key, _ in legacy.tasks_of(phase))
                if hosts[written] != written:
                    self._phase_ids[phase.id] = ids[hosts[written]]
        self._run_values = RunValues(value_fields(file.document.data.get("configuration")))

    def layer(self, written: JsonObject, *, is_override: bool) -> JsonObject:
        data = without_keys(written, "legacy")
        if "component" in data:
            data["component"] = FLOW
        if isinstance(body := data.get("configuration"), dict):
            data["configuration"] = body = _without_nulls(without_keys(body, *VALUE_FIELDS))
            if self._is_raw and not is_override:
                data["configuration"] = flattened(body, self._phases(nested_phases(body), is_patch=False))
        if isinstance(dig(data, "phases", REPLACE), list):
            data["phases"] = {REPLACE: self._phases(data["phases"][REPLACE], is_patch=False)}
        elif isinstance(data.get("phases"), list):
            data["phases"] = self._phases(data["phases"], is_patch=is_override)
        needless = ["configuration", "phases"]
        if isinstance(subscriptions := data.get("notifications"), list):
            data["notifications"] = self._notifications(subscriptions)
            replaces_list = is_override and not has_marker(subscriptions)  # as it still does when it is empty
            if not replaces_list:
                needless.append("notifications")
        return _without_emptied(data, written, *needless)

    def _phases(self, written: list[JsonObject], *, is_patch: bool) -> list[JsonObject]:
        phases = [self._phase(phase, is_patch=is_patch and ADD not in phase) for phase in written]
        result: list[JsonObject] = []
        for phase in self._joined(phases):
            if is_patch and ADD not in phase:
                if len(phase) > 1:  # with only its key left, it changes nothing
                    result.append(phase)
                continue
            key = part_key(phase)
            tasks = [*phase.get("tasks", ()), *self._steps.tasks_for(key)]
            result.append(phase | {"tasks": tasks} | self._steps.transitions(key))
            added = [new | {ADD: True} if is_patch else new for new in self._steps.phases_after(key)]
            # Two phases may have one key, each for its own environments.
            result += [new for new in added if new not in result]
        return result

    def _joined(self, phases: list[JsonObject]) -> list[JsonObject]:
        """Returns the phases that stay, with the tasks of those that go."""
        staying = [phase for phase in phases if not self._goes(phase)]
        for phase in filter(self._goes, phases):
            host_key = self._hosts[part_key(phase)]
            if host_key not in map(part_key, staying):
                staying.append({"key": host_key})
            for host in staying:
                if part_key(host) == host_key:
                    _move_tasks(phase, host)
        return staying

    def _goes(self, phase: JsonObject) -> bool:
        key = part_key(phase)
        return self._hosts.get(key, key) != key

    def _phase(self, written: JsonObject, *, is_patch: bool) -> JsonObject:
        phase = _without_nulls(without_keys(written, "depends_on", "dependsOn", "behavior"))
        if phase.get(REMOVE) and self._goes(phase):
            removed = [{"key": key, REMOVE: True} for key in self._task_keys[part_key(phase)]]
            return {"key": part_key(phase), "tasks": removed}
        for marker in phase.keys() & {BEFORE, AFTER}:
            phase[marker] = self._hosts.get(str(phase[marker]), phase[marker])
        if isinstance(dig(phase, "tasks", REPLACE), list):
            phase["tasks"] = {REPLACE: [self._task(task, is_patch=False) for task in phase["tasks"][REPLACE]]}
        elif phase.get("tasks"):
            tasks = [self._task(task, is_patch=is_patch and ADD not in task) for task in phase["tasks"]]
            phase["tasks"] = [task for task in tasks if len(task) > 1]
        phase = _without_emptied(phase, written, "tasks")
        return _as_one_phase(phase) if "for_each" in phase else phase

    def _task(self, written: JsonObject, *, is_patch: bool) -> JsonObject:
        task = without_keys(written, "continue_on_failure", "continueOnFailure", *_GONE_FROM_JOB)
        task = without_keys(task, "enabled") if task.get("enabled") is None else task
        if isinstance(copies := task.get("copies"), dict):
            changed = {key: self._task(copy, is_patch=True) for key, copy in copies.items()}
            task["copies"] = {key: copy for key, copy in changed.items() if copy}
        if isinstance(job := task.get("task"), dict):
            task["task"] = without_keys(job, *_GONE_FROM_JOB) if is_patch else self._raw_job(job)
        elif not is_patch:
            task = self._run_values.laid_over(task)
        return _without_emptied(task, written, "copies")

    def _raw_job(self, written: JsonObject) -> JsonObject:
        job = self._run_values.laid_over(without_keys(written, "previousJobId"))
        nothing_to_run: JsonObject = {} if job.keys() & {"configId", "configData"} else {"configData": {}}
        return {"type": "job", **job, "mode": "run", **nothing_to_run}

    def _notifications(self, written: list[Json]) -> list[Json]:
        """Drops the subscriptions to warnings, and points a filter on a phase that goes at that phase's host."""
        kept = []
        for item in written:
            if dig(item, "event") in WARNING_EVENTS:
                continue
            if isinstance(dig(item, "filters"), list):
                item = {**item, "filters": list(map(self._filter, item["filters"]))}
            kept.append(item)
        return list({serialized(item): item for item in kept}.values())

    def _filter(self, rule: Json) -> Json:
        if isinstance(rule, dict) and is_phase_filter(rule) and str(rule.get("value")) in self._phase_ids:
            return {**rule, "value": self._phase_ids[str(rule["value"])]}
        return rule


def _as_one_phase(phase: JsonObject) -> JsonObject:
    """Turns a `for_each` over phases, which ran side by side, into one over the tasks of a single phase."""
    own = {key: value for key, value in phase.items() if "${each." not in serialized(value)}
    for_each = {"for_each": phase["for_each"]}
    tasks = [for_each | task | _copies_of(task, phase) for task in phase.get("tasks", ())]
    return {"key": written_key(phase), **without_keys(own, "for_each", "copies"), "tasks": tasks}


def _copies_of(task: JsonObject, phase: JsonObject) -> JsonObject:
    """Returns what a phase's `copies` says of one of its tasks, as that task's own `copies`."""
    copies = {}
    for name, copy in phase["copies"].items() if isinstance(phase.get("copies"), dict) else ():
        patches = (patch for _, patch in objects_in(dig(copy, "tasks")) if part_key(patch) == part_key(task))
        if patch := copy if dig(copy, REMOVE) else without_keys(next(patches, {}), "key"):
            copies[name] = patch
    return {"copies": copies} if copies else {}


def _move_tasks(phase: JsonObject, host: JsonObject) -> None:
    """Gives a phase's tasks to another. They inherit its `environments` and `$add`, if the host's differ."""
    names = (name for name in ("environments", ADD) if phase.get(name) not in (None, host.get(name)))
    inherited = {name: phase[name] for name in names}
    for _, task in objects_in(phase.get("tasks")):
        host["tasks"] = [*host.get("tasks", ()), task | without_keys(inherited, *task)]
    if descriptions := list(filter(None, (host.get("description"), phase.get("description")))):
        host["description"] = "\n\n".join(map(str, descriptions))


def _without_nulls(fields: JsonObject) -> JsonObject:
    return {key: value for key, value in fields.items() if value is not None}


def _without_emptied(data: JsonObject, before: JsonObject, *names: str) -> JsonObject:
    """Drops those of the named fields that the rewriting has left empty."""
    return {key: value for key, value in data.items() if value or key not in names or not before[key]}
