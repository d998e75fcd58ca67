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
        self._flows = flows = {*converted_outside(desired, live), *self._taken_over_and_rolled_back()}
        # The old flows, and the schedules and flows that start them in the files: each with its old flow.
        self.held: dict[ResourceKey, ResourceKey] = {
            key: flow
            for key, resource in (desired.resources.items() if flows else ())
            for flow in flows & {key, *(link.target for link in links(resource.content, {}))}
        }

    def hold(self, decision: ConfigDecision) -> ConfigDecision:
        """Blocks any write to a held resource, and shows the migration as drift."""
        flow, intent, drift = self.held[decision.key], decision.intent, decision.drift
        is_rollback = self._desired.resources[decision.key].file is None
        if decision.key == flow and flow in self._live.resources and not is_rollback:
            old = self._live.resources[flow].content
            drift = (drift or OutsideChange(old, old))._replace(extra_diff=(_CONVERTED,))
        decision = replace(decision, drift=drift and drift._replace(can_be_overwritten=False))
        # Such a schedule comes back without its registration, and so starts nothing.
        is_harmless = is_rollback and decision.action == "restore" and decision.key.component == SCHEDULER
        if not decision.changes_resource or intent.wanted is intent.before or is_harmless:
            return decision
        reason = f"Keboola has migrated {self._name(flow)}, and this change is for the legacy flow."
        ways_out = (f"run {self._pull} to take Keboola's flow", "run `kbc-iac migrate` to write your own")
        undo_by_hand = ("undo it in the conditional flow's file instead",)
        return replace(
            decision, refusal=Refusal("migrated-outside", reason, undo_by_hand if is_rollback else ways_out)
        )

    def warnings(self) -> Iterator[Diagnostic]:
        for flow in sorted(self._flows):
            resource = self._desired.resources.get(flow)
            message = f"Keboola has migrated {self._name(flow)}: {other_form(flow)} now runs in its place"
            hint, place = (
                "removing the legacy flow does not stop that one; delete it in Keboola if it should go",
                None,
            )
            if resource:
                hint = (
                    f"run {self._pull} to turn the legacy file into that flow; until then it is not managed"
                )
                place = resource.place(("legacy",)) if resource.file else None
            if not (resource and "migrated-outside" in resource.allow):
                yield warning("migrated-outside", message, hint, place)

    def _taken_over_and_rolled_back(self) -> Iterator[ResourceKey]:
        """A rollback keeps both flows only if no apply made the conditional one, so Keboola did."""
        resources = self._desired.resources
        for key in superseded_flows(self._live):
            keeps_both = key in resources and other_form(key) in resources and resources[key].file is None
            if keeps_both and any(entry.migration for entry in self._live.entries_for(key)):
                yield key

    def _name(self, flow: ResourceKey) -> str:
        resource = self._desired.resources.get(flow)
        return resource.address if resource else self._live.address_of(flow)
