"""Looks up the phases, tasks and rows of the flow that a test file names, by their keys."""

from collections.abc import Mapping
from dataclasses import dataclass

from kbc_iac.flows.checks import Flow, Task
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply, target_of
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.component_ids import FLOWS


@dataclass(frozen=True)
class TestedFlow:
    resource: ConfigResource
    project: ProjectAfterApply

    @property
    def flow(self) -> Flow:
        return self.project.flow(self.resource.content.key)

    @property
    def tasks(self) -> dict[str, Task]:
        return {self.key_of(task): task for task in self.flow.tasks}

    def key_of(self, task: Task) -> str:
        return self.flow.names.task_key(task.id)

    def row_ids(self, task: Task) -> Mapping[str, str]:
        """Looks up the configuration that a task runs, and returns its rows as {key in the file: Keboola id}."""
        target = target_of(task)
        resources = self.project.resources
        return resources[target].row_ids if target is not None and target in resources else {}


def flows_by_address(desired: DesiredConfigs) -> dict[str, TestedFlow]:
    project = ProjectAfterApply(desired, None)
    flows = (resource for key, resource in desired.resources.items() if key.component in FLOWS)
    return {resource.address: TestedFlow(resource, project) for resource in flows}
