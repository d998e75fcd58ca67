"""Finds the flows that change between legacy and conditional: because their files say so, or because Keboola did it.

A migration keeps the id, so a flow and its other form are always a pair.
"""

from collections.abc import Iterator

from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.component_ids import FLOW, FLOWS, LEGACY_FLOW, other_form
from kbc_iac.model.content import ResourceKey


def flows_to_migrate(desired: DesiredConfigs, live: LiveConfigs) -> dict[ResourceKey, ResourceKey]:
    """Maps each flow in the files to the live flow of the other form whose place it is to take."""
    flows = (resource for key, resource in desired.resources.items() if key.component in FLOWS)
    return {
        key: other_form(key)
        for resource in flows
        if other_form(key := resource.content.key) not in desired.resources
        if _takes_place(resource, desired, live)
    }


def converted_outside(desired: DesiredConfigs, live: LiveConfigs) -> Iterator[ResourceKey]:
    """Yields our legacy flows that Keboola has converted, where the files do not have the new flow yet."""
    for key in live.resources:
        if is_superseded(key, live) and other_form(key) not in desired.resources:
            old, new = live.resources[key], live.resources[other_form(key)]
            if (key in desired.resources or old.baseline) and not (new.owner or new.baseline):
                yield key


def is_superseded(key: ResourceKey, live: LiveConfigs) -> bool:
    """Whether this is a disabled legacy flow beside a conditional one of its id, as any migration leaves it."""
    old = live.resources.get(key) if key.component == LEGACY_FLOW else None
    return old is not None and old.content.disabled and other_form(key) in live.resources


def _takes_place(resource: ConfigResource, desired: DesiredConfigs, live: LiveConfigs) -> bool:
    key = resource.content.key
    old, new = live.resources.get(other_form(key)), live.resources.get(key)
    if old is None or (key.component == LEGACY_FLOW and new is None and key not in live.trash):
        return False
    is_half_done = any(entry.migration for entry in live.unfinished(key))
    is_applied = new is not None and new.baseline is not None and not is_half_done
    if old.baseline:
        # With another address and a history of its own, it is a second flow that merely has the same id.
        has_history = is_applied or key in desired.pulled
        return live.address_of(old.content.key) == resource.address or not has_history
    was_pulled = key.component == FLOW and old.content.key in desired.pulled and old.owner is None
    return was_pulled and not is_applied and (key not in desired.pulled or old.content.disabled)
