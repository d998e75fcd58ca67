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
    return {
        key: other_form(key)
        for key, resource in desired.resources.items()
        if key.component in FLOWS
        and other_form(key) not in desired.resources
        and _takes_place(resource, desired, live)
    }


def converted_outside(desired: DesiredConfigs, live: LiveConfigs) -> Iterator[ResourceKey]:
    """Yields our legacy flows that Keboola has converted, where the files do not have the new flow yet."""
    for key in superseded_flows(live):
        old, new = live.resources.get(key), live.resources[other_form(key)]
        is_ours = key in desired.resources or (old is not None and old.baseline is not None)
        if is_ours and other_form(key) not in desired.resources and not (new.owner or new.baseline):
            yield key


def superseded_flows(live: LiveConfigs) -> Iterator[ResourceKey]:
    conditional = (key for key in live.resources if key.component == FLOW)
    return (other_form(key) for key in conditional if is_superseded(other_form(key), live))


def is_superseded(key: ResourceKey, live: LiveConfigs) -> bool:
    """Whether this is a legacy flow that is disabled or in the trash, beside a conditional one of its id."""
    if key.component != LEGACY_FLOW or other_form(key) not in live.resources:
        return False
    return live.resources[key].content.disabled if key in live.resources else key in live.trash


def is_left_behind(key: ResourceKey, live: LiveConfigs) -> bool:
    """Whether this is a disabled legacy flow that nobody manages, and whose successor exists or is in the trash."""
    old = live.resources.get(key) if key.component == LEGACY_FLOW else None
    has_successor = other_form(key) in live.resources or other_form(key) in live.trash
    return old is not None and old.content.disabled and not old.baseline and has_successor


def is_half_migrated(key: ResourceKey, live: LiveConfigs) -> bool:
    return any(entry.migration for entry in live.unfinished(key))


def _takes_place(resource: ConfigResource, desired: DesiredConfigs, live: LiveConfigs) -> bool:
    key = resource.content.key
    old, new = live.resources.get(other_form(key)), live.resources.get(key)
    was_migrated = new or key in live.trash or any(entry.migration for entry in live.entries_for(key))
    if old is None or (key.component == LEGACY_FLOW and not was_migrated):
        return False
    is_applied = new is not None and new.baseline is not None and not is_half_migrated(key, live)
    if old.baseline:
        # With another address and a history of its own, it is a second flow that merely has the same id.
        has_history = is_applied or key in desired.pulled
        return live.address_of(old.content.key) == resource.address or not has_history
    if key.component != FLOW or old.owner:
        return False
    if is_half_migrated(old.content.key, live):  # a rollback may have died after it enabled the old flow
        return live.unfinished(old.content.key)[-1].migration == "to" or not old.content.disabled
    was_pulled = old.content.key in desired.pulled
    return was_pulled and not is_applied and (key not in desired.pulled or old.content.disabled)
