"""Finds what the rest of the project expects of a legacy flow, and a conditional one may not give it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.flows.flow_graph import reachable
from kbc_iac.flows.migration.compare_runs import tolerated_jobs
from kbc_iac.flows.simulator.run_values import value_fields
from kbc_iac.kinds.configuration.migrate.legacy_files import LegacyFlow, flow_of
from kbc_iac.kinds.configuration.migrate.new_steps import is_phase_filter
from kbc_iac.kinds.configuration.migrate.repoint_callers import calls_in
from kbc_iac.kinds.configuration.resource import stored_bodies
from kbc_iac.model.component_ids import LEGACY_FLOW
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import dig
from kbc_iac.model.triggers_and_notifications import WARNING_EVENTS

_TRIGGER_APP = "kds-team.app-orchestration-trigger-queue-v2"


class Callers:
    def __init__(self, environments: Sequence[Directory]) -> None:
        # The inner dicts are sets of the callers' addresses, in order.
        self._passing_values: dict[ResourceKey, dict[str, None]] = {}
        self._reading_warnings: dict[str, dict[str, None]] = {}  # by the flow's id
        self._legacy_parents: defaultdict[ResourceKey, set[ResourceKey]] = defaultdict(set)
        self._tolerant: dict[ResourceKey, str] = {}  # the address of each nested flow that may end as warning
        for directory in environments:
            self._add_parents(directory)
            self._add_trigger_apps(directory)  # these usually start a flow of another project

    def unmet_needs(self, legacy: LegacyFlow) -> Iterator[str]:
        above = self._with_legacy_flows_above(legacy.key)
        for caller in (caller for key in above for caller in self._passing_values.get(key, ())):
            yield f"{caller} gives it values, and Keboola has not said that those reach a conditional flow's jobs"
        nested = [
            address
            for key, address in self._tolerant.items()
            if key != legacy.key and legacy.key in self._with_legacy_flows_above(key)
        ]
        if not (nested or tolerated_jobs(legacy.flow)):
            return
        for reader in (reader for key in above for reader in self._reading_warnings.get(key.id, ())):
            yield f"{reader} reads the status warning, and the flow would end as success instead"
        for subscription in legacy.resource.content.notifications:
            if subscription["event"] not in WARNING_EVENTS:
                continue
            if nested:
                yield f"nobody would be told any more when {nested[0]} ends as warning inside it"
            if not all(map(is_phase_filter, subscription.get("filters", ()))):
                yield "a subscription to its warnings has a filter, which a `notify` task would not have"

    def _with_legacy_flows_above(self, key: ResourceKey) -> list[ResourceKey]:
        """A legacy flow hands its values down to the flows that it runs, and may hand their warnings up."""
        return sorted(reachable([key], self._legacy_parents.__getitem__))

    def _add_parents(self, directory: Directory) -> None:
        for parent, link in calls_in(directory):
            if link.purpose != "task":
                continue
            flow, task = flow_of(parent), dig(parent.content.document(), *link.path[:3])
            if flow.legacy:
                self._legacy_parents[link.target].add(parent.content.key)
            child = directory.desired.resources.get(link.target)
            if child and link.target.component == LEGACY_FLOW and tolerated_jobs(flow_of(child)):
                self._tolerant[link.target] = child.address
            if value_fields(task["task"]) or (flow.legacy and value_fields(flow.body)):
                self._passing_values.setdefault(link.target, {})[parent.address] = None
            reads_job = any(
                node.tree.get("task") in (str(task.get("id")), "*")
                and "job.status" in str(node.tree.get("value"))
                for node in flow.nodes
            )
            is_subscribed = any(item["event"] in WARNING_EVENTS for item in parent.content.notifications)
            if reads_job or (flow.legacy and is_subscribed):
                self._reading_warnings.setdefault(link.target.id, {})[parent.address] = None

    def _add_trigger_apps(self, directory: Directory) -> None:
        for key, app in directory.desired.resources.items():
            if key.component != _TRIGGER_APP:
                continue
            for _, body in stored_bodies(app.content):
                fails_on_warning = dig(body, "parameters", "failOnWarning") is not False  # on by default
                if fails_on_warning and dig(body, "parameters", "waitUntilFinish"):
                    flow_id = str(dig(body, "parameters", "orchestrationId"))
                    self._reading_warnings.setdefault(flow_id, {})[app.address] = None
