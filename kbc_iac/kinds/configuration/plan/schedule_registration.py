"""A schedule is a configuration plus the Scheduler service's copy of it. Only the copy starts jobs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from kbc_iac.compare.equality import same
from kbc_iac.engine.plan.decision import OutsideChange
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.live import ConfigDecision, LiveConfigs
from kbc_iac.kinds.configuration.normal_form import comparable
from kbc_iac.model.component_ids import SCHEDULER
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, Pointer, dig
from kbc_iac.model.plan import Difference

_REGISTERS = Difference("changed", ("registered",), before=False, after=True)
_UNREGISTERED = Difference("changed", ("registered",), before=True, after=False)
_FIELDS = (
    ("schedule", "cronTab"),
    ("schedule", "timezone"),
    ("target", "componentId"),
    ("target", "configurationId"),
    ("target", "configurationRowIds"),
    ("target", "tag"),
)


def with_registration(decision: ConfigDecision, live: LiveConfigs) -> ConfigDecision:
    """Adds to a decision about a schedule what must happen to the Scheduler's copy."""
    intent, key = decision.intent, decision.key
    before, wanted, copy = intent.before, intent.wanted, (live.registrations or {}).get(key.id)
    if copy is not None:  # it may still name an earlier target, which must outlive it
        targets = (link.target for link in links(Config(key, "", configuration=copy), {}))
        intent = replace(
            intent, old_targets=frozenset(target for target in targets if target.component != SCHEDULER)
        )
        decision = replace(decision, intent=intent)
    if wanted is None:
        return (
            decision if copy is None else replace(decision, intent=replace(intent, registration="required"))
        )
    registration = _registration_for(wanted, live.registrations)
    if before is wanted and not intent.leaves_drift:  # the configuration equals its file
        if registration != "required":
            return decision
        if decision.action is None and not decision.drift and not live.unfinished(key) and intent.found:
            drift = OutsideChange(wanted, wanted, intent.found.outside_versions, (_UNREGISTERED,))
            decision = replace(decision, drift=drift)
        decision = replace(decision, action="update")
    elif intent.leaves_drift or decision.action is None:
        return decision
    if (
        before
        and registration == "required"
        and same(*(_body(config, intent.ignore) for config in (before, wanted)))
    ):
        decision = replace(decision, extra_diff=(_REGISTERS,))  # or the plan would not show why it is written
    return replace(decision, intent=replace(intent, registration=registration))


def is_registered(config: Config, registrations: Mapping[str, JsonObject]) -> bool:
    """Whether the Scheduler's copy matches the configuration. It may keep a disabled schedule, or drop it."""
    body, copy = config.configuration, registrations.get(config.key.id)
    return (
        _is_enabled(copy) and _timing(body) == _timing(copy) if _is_enabled(body) else not _is_enabled(copy)
    )


def _registration_for(
    config: Config, registrations: Mapping[str, JsonObject] | None
) -> Literal["required", "optional"] | None:
    """Registering is optional if the same jobs would start at the same times without it."""
    if registrations is None or (
        not config.configuration.get("schedule") and config.key.id not in registrations
    ):
        return None  # this is a branch, or the service would refuse the schedule
    return "optional" if is_registered(config, registrations) else "required"


def _body(config: Config, ignore: Sequence[Pointer]) -> Json:
    return comparable(config, ignore).get("configuration")


def _is_enabled(body: Json) -> bool:
    return bool(dig(body, "schedule")) and dig(body, "schedule", "state") != "disabled"


def _timing(body: Json) -> list[Json]:
    """Returns what starts when, as text: the service fills in empty values, and may change the type of an id."""
    values = [dig(body, *path) or ("UTC" if path[-1] == "timezone" else "") for path in _FIELDS]
    return [[str(item) for item in value] if isinstance(value, list) else str(value) for value in values]
