"""A schedule is a configuration and the Scheduler service's copy of it. Only the copy starts jobs."""

from collections.abc import Mapping
from typing import Literal

from kbc_iac.model.component_ids import SCHEDULER
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.model.live import Live

_FIELDS = (
    ("schedule", "cronTab"),
    ("schedule", "timezone"),
    ("target", "componentId"),
    ("target", "configurationId"),
    ("target", "configurationRowIds"),
    ("target", "tag"),
)


def registration_for(config: Config, live: Live) -> Literal["required", "optional"] | None:
    """Whether the service must be told of this body. It is optional if nothing would fire differently."""
    if config.key.component != SCHEDULER or live.registrations is None:
        return None
    if not config.configuration.get("schedule") and config.key.id not in live.registrations:
        return None  # the service would refuse it
    return "optional" if is_registered(config, live.registrations) else "required"


def is_registered(config: Config, registrations: Mapping[str, JsonObject]) -> bool:
    """The service may keep a disabled schedule or drop it. Both mean the same."""
    body, copy = config.configuration, registrations.get(config.key.id)
    return (
        _is_enabled(copy) and _essence(body) == _essence(copy) if _is_enabled(body) else not _is_enabled(copy)
    )


def _is_enabled(body: Json) -> bool:
    return bool(dig(body, "schedule")) and dig(body, "schedule", "state") != "disabled"


def _essence(body: Json) -> list[Json]:
    """The service fills in empty values, and may change an id's type."""
    values = [dig(body, *path) or ("UTC" if path[-1] == "timezone" else "") for path in _FIELDS]
    return [[str(item) for item in value] if isinstance(value, list) else str(value) for value in values]
