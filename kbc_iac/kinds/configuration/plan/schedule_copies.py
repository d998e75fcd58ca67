"""Pairs the files' schedules with the copies that Keboola makes of them when it converts a flow.

A copy has another id in each project. So the file keeps its id, and the copy's record says whose place it has taken.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from kbc_iac.kinds.configuration.links import schedule_target
from kbc_iac.kinds.configuration.live import LiveConfig, LiveConfigs
from kbc_iac.kinds.configuration.plan.find_migrations import is_superseded
from kbc_iac.kinds.configuration.record_fields import config_entries
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.component_ids import FLOW, SCHEDULER, other_form
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, dig, with_entry
from kbc_iac.model.live import AsPulled, Baseline
from kbc_iac.model.pull_notes import PullNote


def find_copies(desired: DesiredConfigs, live: LiveConfigs) -> dict[ResourceKey, ResourceKey]:
    """Maps each schedule in the files to Keboola's copy of it, if there is one."""
    in_files = {
        key for key, resource in desired.resources.items() if key.component == SCHEDULER and resource.file
    }
    copies = {
        original: copy
        for original, copy in _taken_over(live)
        if original in in_files and copy not in desired.resources
    }
    for flow, originals in _originals(desired, live, in_files - copies.keys()).items():
        copies |= _pair(originals, unmanaged_schedules_of(flow, desired, live), desired, live)
    return copies


def with_ids_of_copies(desired: DesiredConfigs, live: LiveConfigs) -> DesiredConfigs:
    if not (copies := find_copies(desired, live)):
        return desired
    resources = {}
    for key, resource in desired.resources.items():
        if copy := copies.get(key):
            content = replace(resource.content, key=copy)
            resources[copy] = replace(resource, content=content, in_place_of=key.id)
        else:
            resources[key] = resource
    return replace(desired, resources=resources)


def originals_to_remove(desired: DesiredConfigs, live: LiveConfigs) -> dict[ResourceKey, ResourceKey]:
    """Maps each copy in the files to the original, if that still exists. Call it once the copies have their ids."""
    left = {existing.content.key: existing for existing in _without_file(desired, live)}
    if not left:
        return {}
    originals = {}
    for key, resource in desired.resources.items():
        flow = schedule_target(resource.content)
        if flow and flow.component == FLOW and _starts(live.resources.get(key), flow):
            on_old_flow = (old for old in left.values() if _starts(old, other_form(flow)))
            if original := next((old for old in on_old_flow if _is_original(old, resource, live)), None):
                originals[key] = original.content.key
                del left[original.content.key]
    return originals


def with_copies_noted(live: LiveConfigs, originals: Mapping[ResourceKey, ResourceKey]) -> LiveConfigs:
    """Notes that each copy started out as its original was applied, so that any difference is a change made outside."""
    copies = {key: _as_copied(live.resources[key], live.resources[old]) for key, old in originals.items()}
    return replace(live, resources={**live.resources, **copies}) if copies else live


def _as_copied(copy: LiveConfig, original: LiveConfig) -> LiveConfig:
    if copy.baseline or copy.pulled:
        return copy
    applied = original.base or original.content
    flow = schedule_target(copy.content)
    body = with_entry(applied.configuration, ("target", "componentId"), flow and flow.component)
    # Keboola may give it a name and a description of its own.
    description = copy.content.description if copy.version.number == 1 else applied.description
    start = replace(copy.content, description=description, configuration=body)
    note = PullNote(version=copy.version.number, fingerprint="")
    return replace(copy, pulled=AsPulled(note, Baseline(start, (copy.version,))))


def unmanaged_schedules_of(flow: ResourceKey, desired: DesiredConfigs, live: LiveConfigs) -> list[Config]:
    return [
        existing.content
        for key, existing in sorted(live.resources.items())
        if _starts(existing, flow) and not (existing.owner or existing.baseline or key in desired.resources)
    ]


def _taken_over(live: LiveConfigs) -> Iterator[tuple[ResourceKey, ResourceKey]]:
    """Yields each original with the copy that an apply has put in its place. The later pair wins."""
    for entry in config_entries(live.journal):
        original = ResourceKey(SCHEDULER, entry.in_place_of)
        if entry.in_place_of and entry.key in live.trash and original not in live.resources:
            yield original, entry.key
    for key, existing in live.resources.items():
        if existing.baseline and existing.record and existing.record.in_place_of:
            yield ResourceKey(SCHEDULER, existing.record.in_place_of), key


def _originals(
    desired: DesiredConfigs, live: LiveConfigs, keys: set[ResourceKey]
) -> dict[ResourceKey, dict[ResourceKey, Config]]:
    """For each conditional flow, maps its schedules in the files to the live ones that still start its legacy form."""
    by_flow: dict[ResourceKey, dict[ResourceKey, Config]] = {}
    for key in sorted(keys):
        wanted = desired.resources[key].content
        flow = schedule_target(wanted)
        if not flow or flow.component != FLOW or flow not in live.resources:
            continue
        if key in live.resources:
            candidates = [live.resources[key]]
        else:  # the file has changed its id, so only the timing shows which it is
            timing = timing_of(wanted)
            candidates = [old for old in _without_file(desired, live) if timing_of(old.content) == timing]
        for old in candidates:
            if old.owner in (None, desired.owner) and _starts(old, other_form(flow)):
                by_flow.setdefault(flow, {})[key] = old.content
    return by_flow


def _without_file(desired: DesiredConfigs, live: LiveConfigs) -> Iterator[LiveConfig]:
    """Yields the schedules that were applied or pulled, and are no longer in the files."""
    for key, existing in live.resources.items():
        is_known = existing.baseline or existing.pulled
        if key.component == SCHEDULER and is_known and key not in desired.resources:
            yield existing


def _pair(
    originals: Mapping[ResourceKey, Config], copies: list[Config], desired: DesiredConfigs, live: LiveConfigs
) -> dict[ResourceKey, ResourceKey]:
    def has_timing_of_original(key: ResourceKey, copy: Config) -> bool:
        return timing_of(originals[key]) == timing_of(copy)

    def has_timing_of_file(key: ResourceKey, copy: Config) -> bool:
        return timing_of(desired.resources[key].content) == timing_of(copy)

    def may_be_edited_copy(key: ResourceKey, _: Config) -> bool:
        registered = (live.registrations or {}).get(originals[key].key.id)
        is_running = dig(registered, "schedule", "state") == "enabled"
        flow = schedule_target(originals[key])
        return is_running and flow is not None and is_superseded(flow, live)

    pairs: dict[ResourceKey, ResourceKey] = {}
    for fits in (has_timing_of_original, has_timing_of_file, may_be_edited_copy):
        for key in (key for key in originals if key not in pairs):
            free = (copy for copy in copies if copy.key not in pairs.values())
            if copy := next((copy for copy in free if fits(key, copy)), None):
                pairs[key] = copy.key
    return pairs


def _is_original(old: LiveConfig, copy: ConfigResource, live: LiveConfigs) -> bool:
    has_same_timing = timing_of(old.content) == timing_of(live.resources[copy.content.key].content)
    if copy.in_place_of:
        is_live = ResourceKey(SCHEDULER, copy.in_place_of) in live.resources
        return old.content.key.id == copy.in_place_of if is_live else has_same_timing
    # `pull` has written the copy's id into `ids`.
    return has_same_timing or (old.baseline is not None and live.address_of(old.content.key) == copy.address)


def _starts(schedule: LiveConfig | None, flow: ResourceKey) -> bool:
    return schedule is not None and schedule_target(schedule.content) == flow


def timing_of(schedule: Config) -> list[Json]:
    timing = schedule.configuration.get("schedule")
    return [dig(timing, "cronTab"), dig(timing, "timezone") or "UTC", dig(timing, "state") != "disabled"]
