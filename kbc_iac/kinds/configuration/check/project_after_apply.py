"""The project as it will be after apply: the files laid over the live configurations. Checks look things up in it."""

from functools import cache, cached_property
from typing import Any

from kbc_iac.flows.expressions import FlowNames
from kbc_iac.flows.flow_graph import Flow, Task, reachable
from kbc_iac.flows.prepare_job import key_run_by
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import FLOWS
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import leaves


class ProjectAfterApply:
    def __init__(self, desired: DesiredConfigs, live: LiveConfigs | None) -> None:
        self.resources = desired.resources
        self.configs = {**(live.contents() if live else {}), **desired.contents()}
        self.is_complete = live is not None  # if not, a configuration that `configs` lacks may still exist
        self.components = live.components if live else {}
        self.validators: dict[tuple[str, bool], Any] = {}  # compiled schemas, by component and "is for rows"
        self.sensitive = {str(value) for _, value in leaves(dict(desired.sensitive)) if value}
        self.flow = cache(self._flow)
        self._child_flows = cache(self._flows_run_by)

    def name(self, key: ResourceKey) -> str:
        """Returns a configuration's address, or `component/id` if no file defines it."""
        return self.resources[key].address if key in self.resources else str(key)

    def flows_under(self, key: ResourceKey) -> set[ResourceKey]:
        """Returns the given flow and every flow that it runs, directly or through other flows."""
        return reachable([key], self._child_flows)

    @cached_property
    def inherited_variables(self) -> dict[ResourceKey, set[str]]:
        """The names of the variables that each nested flow inherits from the flows that run it."""
        inherited: dict[ResourceKey, set[str]] = {}
        for key in self.configs:
            if key.component in FLOWS and (names := self.flow(key).setters):
                for nested in self.flows_under(key) - {key}:
                    inherited.setdefault(nested, set()).update(names)
        return inherited

    def _flow(self, key: ResourceKey) -> Flow:
        resource = self.resources.get(key)
        return Flow.of(self.configs[key], resource.flow_names if resource else FlowNames())

    def _flows_run_by(self, key: ResourceKey) -> list[ResourceKey]:
        targets = filter(None, map(target_of, self.flow(key).jobs))
        return [target for target in targets if target in self.configs and target.component in FLOWS]


def target_of(job: Task) -> ResourceKey | None:
    """Returns the key of the configuration that a flow's task runs, or None if the task names none."""
    key = key_run_by(job.spec)
    return key if key.component and key.id else None
