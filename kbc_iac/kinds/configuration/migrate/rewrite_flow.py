"""Edits the data of a legacy flow's file, and of every override of it, into a conditional flow."""

from collections.abc import Iterator

from kbc_iac.compare.three_way_merge import interleaved
from kbc_iac.engine.edit.project_in_memory import part_key
from kbc_iac.flows.migration.lost_features import VALUE_FIELDS, gives_values
from kbc_iac.kinds.configuration.migrate.legacy_files import LegacyFile, written_key
from kbc_iac.kinds.configuration.migrate.new_steps import NewSteps, is_phase_filter
from kbc_iac.kinds.configuration.migrate.raw_form import flattened, nested_phases
from kbc_iac.model.component_ids import FLOW
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in, serialized
from kbc_iac.model.triggers_and_notifications import WARNING_EVENTS
from kbc_iac.syntax.read.document import Document
from kbc_iac.templates.override_markers import ADD, AFTER, BEFORE, REPLACE
from kbc_iac.templates.source_paths import instance_file

_GONE_FROM_PHASE = ("depends_on", "dependsOn", "behavior")
_GONE_FROM_TASK = ("continue_on_failure", "continueOnFailure")
_GONE_FROM_JOB = ("mode", "previousJobId")


def layers_of(file: LegacyFile) -> Iterator[tuple[Document, JsonPath]]:
    """Yields each place that has fields of the flow: its file, the overrides there, and those in instances' files."""
    yield from ((file.document, path) for path in _layers(file.document.data, ()))
    in_instances: dict[tuple[str, JsonPath], Document] = {}
    for flow in file.flows:
        for source in flow.report.source_map.sources.values():
            if (instance := instance_file(source)) and "resources" in source[:-1]:
                in_instances[instance.document.file, source[1 : source.index("resources") + 2]] = (
                    instance.document
                )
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
        for flow in file.flows:
            ids = {name: phase for phase, name in flow.names.items()}
            for phase, name in flow.names.items():
                self._hosts.setdefault(flow.flow.names.phase_key(phase), hosts[name])
                self._phase_ids |= {phase: ids[hosts[name]]} if hosts[name] != name else {}
        body = file.document.data.get("configuration")
        self._run_values = (
            {name: body[name] for name in VALUE_FIELDS if body.get(name)} if gives_values(body) else {}
        )

    def layer(self, written: JsonObject, *, is_override: bool) -> JsonObject:
        data = {key: value for key, value in written.items() if key != "legacy"}
        if "component" in data:
            data["component"] = FLOW
        if isinstance(body := data.get("configuration"), dict):
            body = {
                key: value for key, value in body.items() if value is not None and key not in VALUE_FIELDS
            }
            if self._is_raw and not is_override:
                body = flattened(body, self._phases(nested_phases(body), is_patch=False))
            data["configuration"] = body
        if not self._is_raw and isinstance(dig(data, "phases", REPLACE), list):
            data["phases"] = {REPLACE: self._phases(data["phases"][REPLACE], is_patch=False)}
        elif not self._is_raw and isinstance(data.get("phases"), list):
            data["phases"] = self._phases(data["phases"], is_patch=is_override)
        if isinstance(data.get("notifications"), list):
            data["notifications"] = self._notifications(data["notifications"])
            if is_override and not any(ADD in item for _, item in objects_in(written["notifications"])):
                return _without_emptied(
                    data, written, "configuration", "phases"
                )  # an empty list still replaces
        return _without_emptied(data, written, "configuration", "phases", "notifications")

    def _phases(self, written: list[JsonObject], *, is_patch: bool) -> list[JsonObject]:
        phases = [self._phase(phase, is_patch=is_patch and ADD not in phase) for phase in written]
        staying = {name: phase for phase in phases if self._hosts.get(name := part_key(phase), name) == name}
        for phase in phases:
            if (name := part_key(phase)) not in staying:
                host = staying.setdefault(self._hosts[name], {"key": self._hosts[name]})
                _move_tasks(phase, host, are_new=ADD in phase and ADD not in host)
        result = []
        for name, phase in staying.items():
            if is_patch and ADD not in phase:
                result += [phase] if len(phase) > 1 else []
                continue
            tasks = {"tasks": [*phase.get("tasks", ()), *self._steps.tasks_for(name)]}
            marker = {ADD: True} if is_patch else {}
            result += [
                phase | tasks | self._steps.transitions(name),
                *(added | marker for added in self._steps.phases_after(name)),
            ]
        return result

    def _phase(self, written: JsonObject, *, is_patch: bool) -> JsonObject:
        phase = {
            key: value for key, value in written.items() if key not in _GONE_FROM_PHASE and value is not None
        }
        for marker in phase.keys() & {BEFORE, AFTER}:
            phase[marker] = self._hosts.get(str(phase[marker]), phase[marker])
        if isinstance(dig(phase, "tasks", REPLACE), list):
            phase["tasks"] = {REPLACE: [self._task(task, is_patch=False) for task in phase["tasks"][REPLACE]]}
        elif phase.get("tasks"):
            tasks = [self._task(task, is_patch=is_patch and ADD not in task) for task in phase["tasks"]]
            phase = _without_emptied(
                phase | {"tasks": [task for task in tasks if len(task) > 1]}, phase, "tasks"
            )
        return _as_one_phase(phase) if "for_each" in phase else phase

    def _task(self, written: JsonObject, *, is_patch: bool) -> JsonObject:
        gone = (*_GONE_FROM_TASK, *_GONE_FROM_JOB)
        task = {
            key: value
            for key, value in written.items()
            if key not in gone and (key, value) != ("enabled", None)
        }
        if isinstance(copies := task.get("copies"), dict):
            changed = {key: self._task(copy, is_patch=True) for key, copy in copies.items()}
            task = _without_emptied(
                task | {"copies": {key: copy for key, copy in changed.items() if copy}}, task, "copies"
            )
        values = {} if is_patch else self._run_values
        if isinstance(job := task.get("task"), dict):
            kept = _with_values(
                {key: value for key, value in job.items() if key not in _GONE_FROM_JOB}, values
            )
            order = interleaved(list(job), ["type", "mode"])
            kept |= {} if is_patch else {"type": "job", "mode": "run"}
            kept |= {} if is_patch or kept.keys() & {"configId", "configData"} else {"configData": {}}
            return task | {"task": {key: kept[key] for key in order if key in kept} | kept}
        return _with_values(task, values)

    def _notifications(self, written: list[Json]) -> list[Json]:
        """Drops the subscriptions to warnings, and points a filter on a phase that goes at that phase's host."""

        def follow(rule: Json) -> Json:
            is_moved = (
                isinstance(rule, dict) and is_phase_filter(rule) and str(rule.get("value")) in self._phase_ids
            )
            return {**rule, "value": self._phase_ids[str(rule["value"])]} if is_moved else rule

        kept = (item for item in written if dig(item, "event") not in WARNING_EVENTS)
        items = (
            {**item, "filters": list(map(follow, item["filters"]))}
            if isinstance(dig(item, "filters"), list)
            else item
            for item in kept
        )
        return list({serialized(item): item for item in items}.values())


def _as_one_phase(phase: JsonObject) -> JsonObject:
    """Turns a `for_each` over phases, which ran side by side, into one over the tasks of a single phase."""
    own = {key: value for key, value in phase.items() if "${each." not in serialized(value)}
    tasks = [{"for_each": phase["for_each"], **task} for task in phase.get("tasks", ())]
    return {"key": written_key(phase), **{key: own[key] for key in own if key != "for_each"}, "tasks": tasks}


def _move_tasks(phase: JsonObject, host: JsonObject, *, are_new: bool) -> None:
    inherited = (
        {"environments": phase["environments"]}
        if phase.get("environments") not in (None, host.get("environments"))
        else {}
    )
    marker = {ADD: True} if are_new else {}
    if tasks := [{**task, **inherited, **task, **marker} for _, task in objects_in(phase.get("tasks"))]:
        host["tasks"] = [*host.get("tasks", ()), *tasks]
    if descriptions := list(filter(None, (host.get("description"), phase.get("description")))):
        host["description"] = "\n\n".join(map(str, descriptions))


def _with_values(job: JsonObject, values: JsonObject) -> JsonObject:
    """A run's values replace a task's own."""
    return {key: value for key, value in job.items() if key not in VALUE_FIELDS} | values if values else job


def _without_emptied(data: JsonObject, before: JsonObject, *names: str) -> JsonObject:
    return {key: value for key, value in data.items() if value or key not in names or not before[key]}
