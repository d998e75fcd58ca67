"""Finds the files of legacy flows. One file gives a flow for each environment, copy and instance."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from kbc_iac.engine.edit.project_in_memory import Directory, part_key
from kbc_iac.engine.load.source_lines import find_in_file
from kbc_iac.flows.flow_graph import Flow, Phase, Task
from kbc_iac.kinds.configuration.migrate.raw_form import nested_phases
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.component_ids import LEGACY_FLOW
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.syntax.read.document import Document
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.override_markers import is_placeholder

_EACH = re.compile(r"[-_ ]?\$\{each\.[^}]*\}")


@dataclass(frozen=True)
class LegacyFlow:
    """One flow, as one environment has it."""

    environment: str
    resource: ConfigResource
    report: FileReport

    @property
    def key(self) -> ResourceKey:
        return self.resource.content.key

    @cached_property
    def flow(self) -> Flow:
        return flow_of(self.resource)

    @property
    def is_raw(self) -> bool:
        return self.resource.address.kind == "config"

    @cached_property
    def written_phases(self) -> Json:
        """The phases with their tasks, after `for_each` and overrides, but still with their placeholders."""
        data = self.report.unfilled_data
        return nested_phases(data.get("configuration")) if self.is_raw else data.get("phases")

    @cached_property
    def written_keys(self) -> dict[str, str]:
        """Maps each phase's id to its key as the file has it. The copies of a `for_each` all get one key."""
        if self.is_raw:
            return {phase.id: part_key(self.written_phases[phase.path[1]]) for phase in self.flow.phases}
        places = {phase.id: self.report.written_at(phase.path) for phase in self.flow.phases}
        return {phase: written_key(dig(document.data, *path)) for phase, (document, path) in places.items()}

    @cached_property
    def graph(self) -> dict[str, set[str]]:
        """Maps each phase to those that it waits for, by their written keys."""
        keys = self.written_keys
        graph: dict[str, set[str]] = {key: set() for key in keys.values()}
        for phase in self.flow.phases:
            own = keys[phase.id]
            graph[own] |= {keys[earlier] for earlier in self.flow.depends_on(phase)} - {own}
        return graph

    def is_copy(self, task: Task) -> bool:
        """Whether a `for_each` on the task, or on its phase, has made it."""
        _, path = find_in_file(self.resource, ("configuration", *task.path))
        return self.report.each(path) != self.report.each(())

    def tasks_of(self, phase: Phase) -> Iterator[tuple[str, JsonObject]]:
        """Yields each task of a phase: its key with any placeholders, and Keboola's JSON for it."""
        for written, task in self._written_tasks(phase):
            key = self.flow.names.task_key(task.id) if self.is_copy(task) else part_key(written)
            yield key, dig(self.flow.body, *task.path)

    def tasks_with_variable(self, *switches: str) -> Iterator[Task]:
        """Yields the tasks where a switch, such as `enabled`, is a placeholder and not true or false."""
        for phase in self.flow.phases:
            for written, task in self._written_tasks(phase):
                if any(is_placeholder(written.get(switch)) for switch in switches):
                    yield task

    def _written_tasks(self, phase: Phase) -> Iterator[tuple[JsonObject, Task]]:
        written = dig(self.written_phases, phase.path[1], "tasks") or ()
        return zip(written, self.flow.tasks_in[phase.id], strict=True)


@dataclass(eq=False)
class LegacyFile:
    document: Document
    flows: list[LegacyFlow] = field(default_factory=list)

    @property
    def addresses(self) -> list[str]:
        return list(dict.fromkeys(legacy.resource.address for legacy in self.flows))


def find_legacy_files(environments: Sequence[Directory]) -> list[LegacyFile]:
    files: dict[str, LegacyFile] = {}
    for directory in environments:
        for key, resource in directory.desired.resources.items():
            if key.component == LEGACY_FLOW:
                report, _ = find_in_file(resource, ())
                file = files.setdefault(report.document.file, LegacyFile(report.document))
                file.flows.append(LegacyFlow(directory.environment_name, resource, report))
    return [files[name] for name in sorted(files)]


def flow_of(resource: ConfigResource) -> Flow:
    return Flow.of(resource.content, resource.flow_names)


def written_key(phase: JsonObject) -> str:
    """Returns a phase's key. The copies of `load-${each.key}` become one phase, `load`."""
    if "for_each" not in phase:
        return part_key(phase)
    return _EACH.sub("", str(phase.get("key", ""))).strip("-_ ") or "each"
