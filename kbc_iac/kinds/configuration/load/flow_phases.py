"""Compiles a flow's `phases:` to Keboola's two lists, `phases` and `tasks`."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

from kbc_iac.flows.expressions import FlowNames, parse_condition
from kbc_iac.kinds.configuration.load.body_builder import BodyBuilder
from kbc_iac.kinds.configuration.load.file_schemas import FlowForm, Keyed, Phase, Task, Transition
from kbc_iac.kinds.configuration.load.flow_tasks import (
    WRAPPER_KEYS,
    TaskCompiler,
    generated_name,
    parse_expression,
)
from kbc_iac.model.derived_ids import derived_id
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig


def add_flow(body: BodyBuilder, form: FlowForm) -> FlowNames:
    compiler = _FlowCompiler(body, form)
    body.put("phases", compiler.phases(), ("phases",))
    body.put("tasks", compiler.tasks(), ("phases",))
    return compiler.names


@dataclass(frozen=True, kw_only=True)
class _NamesInEnvironment(FlowNames):
    """Looks up the ids of a flow's phases and tasks, and raises for those that exist only in other environments."""

    body: BodyBuilder

    def phase_id(self, key: str) -> str | int:
        self.body.addresses.refuse_absent(self.body.address.part("phases", key), f'the phase "{key}"')
        return super().phase_id(key)

    def task_id(self, key: str) -> str | int:
        self.body.addresses.refuse_absent(self.body.address.part("tasks", key), f'the task "{key}"')
        return super().task_id(key)


class _FlowCompiler:
    def __init__(self, body: BodyBuilder, form: FlowForm) -> None:
        self._body = body
        self._report = body.report
        self._legacy = form.legacy
        self._generate_names = form.generate_task_names
        self._phases: dict[JsonPath, Phase] = {("phases", at): phase for at, phase in enumerate(form.phases)}
        self._tasks: dict[JsonPath, Task] = {
            (*source, "tasks", index): task
            for source, phase in self._phases.items()
            for index, task in enumerate(phase.tasks)
        }
        self._transition_ids = {transition.id for phase in form.phases for transition in phase.next or ()}
        phase_ids, task_ids = self._ids("phases", self._phases), self._ids("tasks", self._tasks)
        self.names = _NamesInEnvironment(phase_ids, task_ids, body=body)
        self._task_compiler = TaskCompiler(body, self.names, legacy=form.legacy)

    def phases(self) -> list[JsonObject]:
        return [self._phase(phase, source) for source, phase in self._phases.items()]

    def tasks(self) -> list[JsonObject]:
        return [
            self._task(task, source, self._body.compiled_path("tasks", index))
            for index, (source, task) in enumerate(self._tasks.items())
        ]

    def _ids(self, group: str, parts: Mapping[JsonPath, Keyed]) -> dict[str, str | int]:
        ids: dict[str, str | int] = {}
        for source, part in parts.items():
            if (key := part.key_or_id) in ids:
                self._report.repeated_key(source, group, key)
            ids[key] = self._literal_id(part.id, (*source, "id")) if part.id else derived_id(key)
        return ids

    def _literal_id(self, text: str, source: JsonPath) -> str | int:
        number = self._body.file.unquoted.get(source)
        return number if self._legacy and type(number) is int else text

    def _phase(self, phase: Phase, source: JsonPath) -> JsonObject:
        self._refuse(source, "next" if self._legacy else "depends_on")
        phase_id = self.names.phases[phase.key_or_id]
        extra = self._body.written_fields(source, "key", "id", "name", "tasks", "next", "depends_on")
        compiled = {"id": phase_id, "name": phase.display_name, **extra}
        if self._legacy:
            earlier = [
                self._earlier_phase(key, (*source, "depends_on", index))
                for index, key in enumerate(phase.depends_on or ())
            ]
            self._set_ui_key(compiled, "dependsOn", earlier, (*source, "depends_on"))
            self._body.lines[self._body.compiled_path(*source, "dependsOn")] = (*source, "depends_on")
        elif phase.next is not None:
            compiled["next"] = [
                self._transition(transition, str(phase_id), (*source, "next", index))
                for index, transition in enumerate(phase.next)
            ]
        return compiled

    def _earlier_phase(self, key: str, source: JsonPath) -> str | int:
        with self._report.at(*source):
            self.names.phase_id(key)
        return self.names.phases.get(key, self._literal_id(key, source))

    def _transition(self, transition: Transition, phase_id: str, source: JsonPath) -> JsonObject:
        goto: str | int | None = None
        with self._report.at(*source, "goto"):
            goto = transition.goto and self.names.phase_id(transition.goto)
        compiled = {
            "id": transition.id or self._transition_id(phase_id, goto, is_default=transition.if_ is None),
            **self._body.written_fields(source, "id", "if", "goto"),
        }
        written = (*source, "if")
        if transition.if_ is not None:
            if "condition" in compiled:
                self._report.conflict(written, "condition")
            self._body.lines[self._body.compiled_path(*source, "condition")] = written
            with self._report.at(*written):
                compiled["condition"] = parse_expression(transition.if_, parse_condition, self.names)
        elif "if_" in transition.model_fields_set:
            hint = "write a condition, or remove `if` to make this the default transition"
            self._report.error(written, "invalid-value", "`if` is empty", hint)
        return {**compiled, "goto": goto}

    def _transition_id(self, phase_id: str, goto: str | int | None, *, is_default: bool) -> str:
        """Makes a transition's id from the two phases that it joins, so reordering or editing it keeps the id."""
        words = (phase_id, "to" if is_default else "if", "end" if goto is None else str(goto))
        candidates = (derived_id(*words, str(n)) if n > 1 else derived_id(*words) for n in count(1))
        chosen = next(candidate for candidate in candidates if candidate not in self._transition_ids)
        self._transition_ids.add(chosen)
        return chosen

    def _task(self, task: Task, source: JsonPath, compiled: JsonPath) -> JsonObject:
        phase_id = self.names.phases[self._phases[source[:2]].key_or_id]
        self._body.lines[compiled] = source
        wrapper = {"id": self.names.tasks[task.key_or_id], "name": task.display_name, "phase": phase_id}
        written = dig(self._body.file.data, *source)
        if task.task is not None:
            wrapper |= self._body.written_fields(source, *WRAPPER_KEYS, "task")
        if "phase" in written:
            message = "a task is in the phase that it is written under"
            self._report.error((*source, "phase"), "misplaced-key", message, "remove `phase`")
        if "continueOnFailure" in written:
            wrapper["continueOnFailure"] = written["continueOnFailure"]
        if self._legacy:
            written_at = (*source, "continue_on_failure")
            self._set_ui_key(wrapper, "continueOnFailure", bool(task.continue_on_failure), written_at)
            self._body.lines[(*compiled, "continueOnFailure")] = written_at
            self._set_ui_key(wrapper, "enabled", task.enabled is not False, (*source, "enabled"))
        else:
            self._refuse(source, "continue_on_failure")
            if task.enabled is not None:
                wrapper["enabled"] = task.enabled
        inner = self._task_compiler.inner(task, source, (*compiled, "task"))
        if self._generate_names and task.name is None and (name := generated_name(inner)):
            wrapper["name"] = name
        return {**wrapper, "task": inner}

    def _set_ui_key(self, compiled: JsonObject, json_key: str, value: Json, source: JsonPath) -> None:
        """Sets a field that Keboola's UI always writes, such as `enabled`, unless the file sets it to null."""
        written = dig(self._body.file.data, *source[:-1])
        file_key = str(source[-1])
        if json_key in compiled and file_key in written:
            self._report.conflict(source, json_key)
        compiled.setdefault(json_key, value)
        if written.get(file_key, compiled[json_key]) is None:
            del compiled[json_key]

    def _refuse(self, source: JsonPath, key: str) -> None:
        if key in dig(self._body.file.data, *source):
            kind = "legacy" if self._legacy else "conditional"
            hint = "legacy flows have `depends_on` and `continue_on_failure`; conditional flows have `next`"
            self._report.error((*source, key), "misplaced-key", f"a {kind} flow has no `{key}`", hint)
