"""Keeps a plan from undoing Keboola's own migration of a flow, which would run the flow twice or not at all."""

from collections.abc import Iterator
from dataclasses import replace

from kbc_iac.engine.plan.decision import OutsideChange
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.live import ConfigDecision, LiveConfigs
from kbc_iac.kinds.configuration.plan.find_migrations import converted_outside
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import FLOW, LEGACY_FLOW, other_form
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
        flows = set(converted_outside(desired, live))
        # The old flows, and the schedules and flows that start them in the files: each with its old flow.
        self.held: dict[ResourceKey, ResourceKey] = {
            key: flow
            for key, resource in (desired.resources.items() if flows else ())
            for flow in flows & {key, *(link.target for link in links(resource.content, {}))}
        }

    def hold(self, decision: ConfigDecision) -> ConfigDecision:
        """Blocks any write to a held resource, and shows the migration as drift."""
        flow, intent, drift = self.held[decision.key], decision.intent, decision.drift
        if decision.key == flow:
            old = self._live.resources[flow]
            drift = (drift or OutsideChange(old.content, old.content))._replace(extra_diff=(_CONVERTED,))
        decision = replace(decision, drift=drift and drift._replace(can_be_overwritten=False))
        if not decision.changes_resource or intent.wanted is intent.before:
            return decision
        reason = f"Keboola has migrated {self._name(flow)}, and this change is for the legacy flow."
        ways_out = (f"run {self._pull} to take Keboola's flow", "run `kbc-iac migrate` to write your own")
        return replace(decision, refusal=Refusal("migrated-outside", reason, ways_out))

    def warnings(self) -> Iterator[Diagnostic]:
        for flow in sorted(set(self.held.values()) & self._desired.resources.keys()):
            resource = self._desired.resources[flow]
            message = f"Keboola has migrated {resource.address}: {other_form(flow)} now runs in its place"
            hint = f"run {self._pull} to turn the file into that flow; until then it is not managed"
            if "migrated-outside" not in resource.allow:
                yield warning(
                    "migrated-outside", message, hint, resource.place(("legacy",)) if resource.file else None
                )

    def _name(self, flow: ResourceKey) -> str:
        resource = self._desired.resources.get(flow)
        return resource.address if resource else self._live.address_of(flow)
