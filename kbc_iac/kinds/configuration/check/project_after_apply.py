"""The project as it will be after apply, with what is worked out once for all the checks."""

from collections.abc import Mapping
from functools import cache, cached_property

from kbc_iac.flows.checks import Flow, Task
from kbc_iac.flows.expressions import FlowNames
from kbc_iac.flows.flow_graph import reachable
from kbc_iac.flows.prepare_job import id_at
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import FLOWS, LEGACY_FLOW
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import leaves


class ProjectAfterApply:
    def __init__(self, desired: DesiredConfigs, live: LiveConfigs | None) -> None:
        self.resources = desired.resources
        self.configs: Mapping[ResourceKey, Config] = {
            **(live.contents() if live else {}),
            **desired.contents(),
        }
        self.is_complete = live is not None  # otherwise, what is not in `configs` may still exist
        self.sensitive = {str(value) for _, value in leaves(dict(desired.sensitive)) if value}
        self.flow = cache(self._flow)
        self._nested = cache(self._flows_run_by)

    def name(self, key: ResourceKey) -> str:
        return self.resources[key].address if key in self.resources else str(key)

    def flows_under(self, key: ResourceKey) -> set[ResourceKey]:
        """This flow, and those that it runs at any depth."""
        return reachable([key], self._nested)

    @cached_property
    def inherited_variables(self) -> dict[ResourceKey, set[str]]:
        """For each nested flow, the variables of the flows that run it."""
        inherited: dict[ResourceKey, set[str]] = {}
        for key in self.configs:
            if key.component in FLOWS and (names := self.flow(key).setters):
                for nested in self.flows_under(key) - {key}:
                    inherited.setdefault(nested, set()).update(names)
        return inherited

    def _flow(self, key: ResourceKey) -> Flow:
        resource = self.resources.get(key)
        names = FlowNames(resource.phase_ids, resource.task_ids) if resource else FlowNames()
        return Flow(self.configs[key].configuration, names, legacy=key.component == LEGACY_FLOW)

    def _flows_run_by(self, key: ResourceKey) -> list[ResourceKey]:
        targets = filter(None, map(target_of, self.flow(key).jobs))
        return [target for target in targets if target in self.configs and target.component in FLOWS]


def target_of(job: Task) -> ResourceKey | None:
    component, config_id = id_at(job.spec, "componentId"), id_at(job.spec, "configId")
    return ResourceKey(component, config_id) if component and config_id else None
