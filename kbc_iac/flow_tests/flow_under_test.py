"""Looks up the phases, tasks, rows and nested flows of the flow that a test file names, by their keys."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass

from kbc_iac.flows.flow_graph import Flow, Task
from kbc_iac.flows.prepare_job import bodies_to_run, id_at, key_run_by
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply, target_of
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.component_ids import FLOWS, VARIABLES
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json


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

    def nested(self, task: Task) -> "TestedFlow | None":
        """Returns the flow that a task runs, if the files define it and the task has no `configData`."""
        target, resources = target_of(task), self.project.resources
        if target is None or target.component not in FLOWS or task.spec.get("configData"):
            return None
        return TestedFlow(resources[target], self.project) if target in resources else None

    def value_sets(self) -> dict[str, str]:
        """Returns the sets of values of the flow and of its jobs, as {key: id}. The flow's own win."""
        project = self.project
        flows = map(project.flow, sorted(project.flows_under(self.resource.content.key), key=str))
        bodies: list[Json] = [self.flow.body]
        for task in (task for flow in flows for task in flow.jobs):
            bodies += bodies_to_run(project.configs.get(key_run_by(task.spec)), task.spec).values()
        keys = (ResourceKey(VARIABLES, id_at(body, "variables_id") or "") for body in bodies)
        sets = (dict(project.resources[key].row_ids) for key in keys if key in project.resources)
        return dict(ChainMap(*sets))


def flows_by_address(desired: DesiredConfigs) -> dict[str, TestedFlow]:
    project = ProjectAfterApply(desired, None)
    flows = (resource for key, resource in desired.resources.items() if key.component in FLOWS)
    return {resource.address: TestedFlow(resource, project) for resource in flows}
