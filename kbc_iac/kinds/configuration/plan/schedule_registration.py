"""Plans when to register a schedule with Keboola's Scheduler, which starts jobs from its own copy of the schedule."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from kbc_iac.compare.equality import same
from kbc_iac.engine.plan.decision import OutsideChange
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.live import ConfigDecision, LiveConfigs
from kbc_iac.kinds.configuration.normal_form import comparable
from kbc_iac.model.component_ids import SCHEDULER
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.model.plan import Difference

_REGISTERS = Difference("changed", ("registered",), before=False, after=True)
_UNREGISTERED = Difference("changed", ("registered",), before=True, after=False)
_TIMING_FIELDS = (
    ("schedule", "cronTab"),
    ("schedule", "timezone"),
    ("target", "componentId"),
    ("target", "configurationId"),
    ("target", "configurationRowIds"),
    ("target", "tag"),
)


def with_registration(decision: ConfigDecision, live: LiveConfigs) -> ConfigDecision:
    """Extends a schedule's planned change with whether to register or unregister it in Keboola's Scheduler."""
    intent, key = decision.intent, decision.key
    before, wanted = intent.before, intent.wanted
    copy = (live.registrations or {}).get(key.id)
    if copy is not None:  # the copy may still start an earlier target, which must not be deleted before it
        targets = (link.target for link in links(Config(key, "", configuration=copy), {}))
        intent = replace(intent, old_targets=frozenset(job for job in targets if job.component != SCHEDULER))
        decision = replace(decision, intent=intent)
    if wanted is None:
        unregisters = replace(decision, intent=replace(intent, registration="required"))
        return decision if copy is None else unregisters
    registration = _registration_for(wanted, live.registrations)
    if before is wanted and not intent.leaves_drift:  # the configuration equals its file
        if registration != "required":
            return decision
        if decision.action is None and not decision.drift and not live.unfinished(key) and intent.existing:
            drift = OutsideChange(wanted, wanted, intent.existing.outside_versions, (_UNREGISTERED,))
            decision = replace(decision, drift=drift)
        decision = replace(decision, action="update")
    elif intent.leaves_drift or decision.action is None:
        return decision
    if before and registration == "required":
        old, new = (comparable(config, intent.ignore).get("configuration") for config in (before, wanted))
        if same(old, new):  # the diff would not show why the schedule is written
            decision = replace(decision, extra_diff=(_REGISTERS,))
    return replace(decision, intent=replace(intent, registration=registration))


def is_registered(config: Config, registrations: Mapping[str, JsonObject]) -> bool:
    """Says whether Keboola's Scheduler has an up-to-date copy of a schedule: the same jobs at the same times."""
    body = config.configuration
    copy = registrations.get(config.key.id)
    if not _is_enabled(body):
        return not _is_enabled(copy)  # the Scheduler may keep a disabled schedule, or drop it
    return _is_enabled(copy) and _timing(body) == _timing(copy)


def _registration_for(
    config: Config, registrations: Mapping[str, JsonObject] | None
) -> Literal["required", "optional"] | None:
    """Says whether apply must register the schedule. It is optional if the Scheduler's copy already matches."""
    if registrations is None or not (config.configuration.get("schedule") or config.key.id in registrations):
        return None  # this is a branch, or the service would refuse the schedule
    return "optional" if is_registered(config, registrations) else "required"


def _is_enabled(body: Json) -> bool:
    return bool(dig(body, "schedule")) and dig(body, "schedule", "state") != "disabled"


def _timing(body: Json) -> list[Json]:
    """Returns a schedule's times and target as text, for comparing. The Scheduler adds blanks and changes id types."""
    values = [dig(body, *path) or ("UTC" if path[-1] == "timezone" else "") for path in _TIMING_FIELDS]
    return [[str(item) for item in value] if isinstance(value, list) else str(value) for value in values]
