"""Keeps a plan from undoing Keboola's own migration of a flow, which would run the flow twice or not at all."""

from collections.abc import Iterator
from dataclasses import replace

from kbc_iac.engine.plan.decision import OutsideChange
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.live import ConfigDecision, LiveConfigs
from kbc_iac.kinds.configuration.plan.find_migrations import converted_outside, superseded_flows
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import FLOW, LEGACY_FLOW, SCHEDULER, other_form
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, warning
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.plan import Difference
from kbc_iac.model.refusal import Refusal

_CONVERTED = Difference("changed", ("component",), LEGACY_FLOW, FLOW)


class MigratedOutside:
    def __init__(self, desired: DesiredConfigs, live: LiveConfigs) -> None:
        self._desired, self._live = desired, live
        self._pull = hinted_command(desired.environment, live.target, "pull")
        self._flows = {*converted_outside(desired, live), *self._taken_over_and_rolled_back()}
        # The old flows, and the schedules and flows that start them in the files: each with its old flow.
        self.held: dict[ResourceKey, ResourceKey] = {}
        if self._flows:
            for key, resource in desired.resources.items():
                for flow in self._flows & {key, *(link.target for link in links(resource.content, {}))}:
                    self.held[key] = flow

    def hold(self, decision: ConfigDecision) -> ConfigDecision:
        """Blocks any write to a held resource, and shows the migration as drift."""
        flow = self.held[decision.key]
        intent, drift = decision.intent, decision.drift
        is_rollback = self._desired.resources[decision.key].file is None
        if decision.key == flow and flow in self._live.resources and not is_rollback:
            old = self._live.resources[flow].content
            drift = (drift or OutsideChange(old, old))._replace(extra_diff=(_CONVERTED,))
        decision = replace(decision, drift=drift and drift._replace(can_be_overwritten=False))
        # A restored schedule comes back without its registration, and so starts nothing.
        is_harmless = is_rollback and decision.action == "restore" and decision.key.component == SCHEDULER
        if not decision.changes_resource or intent.wanted is intent.before or is_harmless:
            return decision
        reason = f"Keboola has migrated {self._name(flow)}, and this change is for the legacy flow."
        if is_rollback:
            ways_out = ["undo it in the conditional flow's file instead"]
        else:
            ways_out = [f"run {self._pull} to take Keboola's flow", "run `kbc-iac migrate` to write your own"]
        return replace(decision, refusal=Refusal("migrated-outside", reason, tuple(ways_out)))

    def warnings(self) -> Iterator[Diagnostic]:
        for flow in sorted(self._flows):
            resource = self._desired.resources.get(flow)
            message = f"Keboola has migrated {self._name(flow)}: {other_form(flow)} now runs in its place"
            if resource is None:
                hint = "removing the legacy flow does not stop that one; delete it in Keboola if it should go"
                yield warning("migrated-outside", message, hint)
            elif "migrated-outside" not in resource.allow:
                hint = f"run {self._pull} to turn the legacy file into that flow; "
                hint += "until then it is not managed"
                place = resource.place(("legacy",)) if resource.file else None
                yield warning("migrated-outside", message, hint, place)

    def _taken_over_and_rolled_back(self) -> Iterator[ResourceKey]:
        """Yields the legacy flows that a rollback brings back beside a conditional flow that Keboola has made."""
        resources = self._desired.resources
        for key in superseded_flows(self._live):
            keeps_both = key in resources and other_form(key) in resources and resources[key].file is None
            if keeps_both and any(entry.migration for entry in self._live.entries_for(key)):
                yield key

    def _name(self, flow: ResourceKey) -> str:
        resource = self._desired.resources.get(flow)
        return resource.address if resource else self._live.address_of(flow)
