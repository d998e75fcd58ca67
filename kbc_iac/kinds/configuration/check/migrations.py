"""Says what a migration cannot move, and what would hide its result."""

from collections.abc import Collection, Iterator, Sequence

from kbc_iac.kinds.configuration.links import may_call_legacy_flow
from kbc_iac.kinds.configuration.live import ConfigChange, LiveConfigs
from kbc_iac.kinds.configuration.plan.schedule_copies import unmanaged_schedules_of
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.check_findings import Findings, error_at, note_at, to_diagnostics, warning_at
from kbc_iac.model.component_ids import FLOW, LEGACY_FLOW, other_form
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.json_values import dig
from kbc_iac.model.triggers_and_notifications import WARNING_EVENTS
from kbc_iac.syntax.printable_text import counted, short_list

_HIDES_FLOWS = "hide-conditional-flows"


def check_migrations(
    desired: DesiredConfigs, live: LiveConfigs, changes: Sequence[ConfigChange], features: Collection[str]
) -> Iterator[Diagnostic]:
    changed = {change.key for change in changes}
    for change in changes:
        if change.component != FLOW or change.key not in desired.resources:
            continue
        if change.replaces:
            findings = [
                *_check_feature(features),
                *_check_other_schedules(change, changed, desired, live),
                *_check_subscriptions(change, live),
                *_check_callers(change, desired, live),
            ]
        else:
            findings = list(_check_legacy_twin(change, desired, live))
        yield from to_diagnostics((desired.resources[change.key], finding) for finding in findings)


def _check_feature(features: Collection[str]) -> Findings:
    if _HIDES_FLOWS in features:
        message = f"the project has the feature {_HIDES_FLOWS}, so Keboola's UI would not show the new flow"
        yield error_at("conditional-flows-hidden", message, "ask Keboola's support to turn it off", ())


def _check_other_schedules(
    change: ConfigChange, changed: Collection[ResourceKey], desired: DesiredConfigs, live: LiveConfigs
) -> Findings:
    for schedule in unmanaged_schedules_of(change.key, desired, live):
        if schedule.key not in changed and dig(schedule.configuration, "schedule", "state") != "disabled":
            message = f'{schedule.key} ("{schedule.name}") starts {change.address} too, and no file has it'
            pull = hinted_command(desired.environment, live.target, "pull", "--new")
            hint = f"delete it in Keboola, or bring it into the files with {pull}"
            yield warning_at("unmanaged-schedule", message, hint, ())


def _check_subscriptions(change: ConfigChange, live: LiveConfigs) -> Findings:
    if copied := change.intent.own_subscriptions:
        message = f"apply copies {counted(len(copied), 'subscription')} that no file declares to the new flow"
        yield note_at("subscriptions-copied", message, "", ())
    old = other_form(change.key)
    declared = change.intent.replaces.content.notifications if change.intent.replaces else ()
    listed = (live.services.notifications or {}).get(old, ())
    if silent := [item for item in listed if item["event"] in WARNING_EVENTS and item not in declared]:
        subscriptions = counted(len(silent), "subscription")
        message = f"{subscriptions} to the warnings of {old}, in no file, will fall silent"
        hint = "a conditional flow never ends as a warning; give those people a `notify` task"
        yield warning_at("subscription-lost", message, hint, ())


def _check_callers(change: ConfigChange, desired: DesiredConfigs, live: LiveConfigs) -> Findings:
    suspects = [
        desired.resources[key].address if key in desired.resources else str(key)
        for key, config in sorted({**live.contents(), **desired.contents()}.items())
        if may_call_legacy_flow(config)
    ]
    message = f"once {change.address} is migrated, whatever starts it as {LEGACY_FLOW} is refused"
    hint = f"point API callers at {FLOW}, and give their tokens access to it"
    hint += f"; {short_list(suspects)} may be such a caller" if suspects else ""
    yield note_at("legacy-callers", message, hint, ())


def _check_legacy_twin(change: ConfigChange, desired: DesiredConfigs, live: LiveConfigs) -> Findings:
    key = other_form(change.key)
    old = live.resources.get(key) if change.action == "create" and key not in desired.resources else None
    if old and not old.content.disabled and not old.baseline:
        twin = f"the unmanaged {key}, which would go on running"
        message = f"{change.address} is new here, but has the id of {twin}"
        hint = "if that is the same flow, apply its legacy file here first, and then this one"
        yield warning_at("unmanaged-namesake", message, hint, ("id",))
