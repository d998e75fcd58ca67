"""Blocks a change that would leave something starting a flow by mistake: the old flow, or one that is to stop."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kbc_iac.engine.plan.kind_rules import Refusals
from kbc_iac.kinds.configuration.links import links, schedule_target
from kbc_iac.kinds.configuration.live import ConfigDecision, LiveConfigs
from kbc_iac.kinds.configuration.plan.find_migrations import is_superseded
from kbc_iac.kinds.configuration.plan.schedule_copies import timing_of, unmanaged_schedules_of
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import LEGACY_FLOW, SCHEDULER, other_form
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.json_values import dig
from kbc_iac.model.refusal import Refusal
from kbc_iac.syntax.printable_text import short_list


def still_started(
    changes: Sequence[ConfigDecision],
    unselected: Sequence[ConfigDecision],
    desired: DesiredConfigs,
    live: LiveConfigs,
) -> Refusals:
    """Blocks a migration if a schedule or a flow would still start the old flow once it is gone."""
    leaving = {change.key: change.intent.replaces.content for change in changes if change.intent.replaces}
    if not leaving:
        return
    written = {change.key: change.intent.wanted for change in changes}
    written |= dict.fromkeys(old.key for old in leaving.values())
    after = list(filter(None, (live.contents() | written).values()))
    # The Scheduler starts jobs from its own copy, whatever the configuration says by now.
    copies = (
        Config(ResourceKey(SCHEDULER, name), "", configuration=body)
        for name, body in (live.registrations or {}).items()
    )
    after += (copy for copy in copies if copy.key not in written)
    starters: defaultdict[ResourceKey, set[ResourceKey]] = defaultdict(set)
    for config in after:
        for target in _started_by(config):
            starters[target].add(config.key)
    left_out = {decision.key for decision in unselected if decision.action}
    for key, old in leaving.items():
        if (users := starters[old.key]) and not old.disabled:
            names = short_list(sorted(_name(user, desired, live) for user in users))
            ways_out = _ways_out(key, users - left_out, desired, live)
            yield key, Refusal("still-used", f"{old.key} is still started by {names}.", ways_out)


def copies_left_running(
    changes: Sequence[ConfigDecision], desired: DesiredConfigs, live: LiveConfigs
) -> Refusals:
    """Blocks the delete of a schedule that Keboola has copied, since that would stop nothing."""
    changed = {change.key for change in changes}
    ways_out = ("delete the copy in Keboola too", "put the schedule back until the flow is migrated here")
    for change in changes:
        old = change.intent.before
        if change.action != "delete" or old is None or _is_off(old):
            continue
        flow = schedule_target(old)
        if flow is None or not is_superseded(flow, live):
            continue
        for copy in unmanaged_schedules_of(other_form(flow), desired, live):
            if copy.key not in changed and timing_of(copy) == timing_of(old):
                reason = f"Keboola has migrated its flow, and its copy {copy.key} would go on starting that."
                yield change.key, Refusal("migrated-outside", reason, ways_out)


def _ways_out(
    new: ResourceKey, others: set[ResourceKey], desired: DesiredConfigs, live: LiveConfigs
) -> tuple[str, ...]:
    if not others:
        return ("add each to --only",)
    disable = "disable each in Keboola until it can be pointed at the other flow"
    if new.component == LEGACY_FLOW:
        return (disable,)
    pull = hinted_command(desired.environment, live.target, "pull", "--new")
    return f"bring each into the files with {pull}, run `kbc-iac migrate` and apply them together", disable


def _name(key: ResourceKey, desired: DesiredConfigs, live: LiveConfigs) -> str:
    existing = live.resources.get(key)
    if key in desired.resources:
        return desired.resources[key].address
    if existing and existing.baseline:
        return live.address_of(key)
    return f'{key} ("{existing.content.name}", not managed here)' if existing else str(key)


def _started_by(config: Config) -> Iterator[ResourceKey]:
    if _is_off(config):
        return
    for link in links(config, {}):
        if link.purpose != "task" or dig(config.configuration, *link.path[1:3], "enabled") is not False:
            yield link.target


def _is_off(config: Config) -> bool:
    is_schedule = config.key.component == SCHEDULER
    return dig(config.configuration, "schedule", "state") == "disabled" if is_schedule else config.disabled
