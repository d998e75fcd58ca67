"""Stores activated schedules. Each is a copy of a `keboola.scheduler` configuration, made when it was activated."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.projects import Project
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document, Node

SCHEDULER_COMPONENT = "keboola.scheduler"


def schedules_of(project: Project) -> Node:
    """Returns the place in the database for a project's active schedules, which are keyed by configuration id."""
    return project.data / "schedules"


def activate_schedule(
    project: Project, config_id: str, version: Document, quirks: Quirks, *, token_id: str = ""
) -> Document:
    """Activates a version of a configuration. A new schedule runs with `token_id`, or else gets its own token."""
    node = schedules_of(project) / config_id
    old = node.get() if quirks.schedule_refresh_keeps_id else None
    body = Fields(version["configuration"])
    schedule: Document = {
        "id": old["id"] if old else str(node.next_id()),
        "tokenId": old["tokenId"] if old else token_id or str(node.next_id()),
        "configurationId": config_id,
        "configurationVersionId": str(version["version"]),
        "schedule": _parse_timing(body.object("schedule")),
        "target": _parse_target(body.object("target")),
        "executions": [],
    }
    if schedule["schedule"]["state"] == "enabled" or quirks.disabled_schedule_stays_listed:
        node.put(schedule)
    else:
        node.delete()
    return schedule


def _parse_timing(fields: Fields) -> Document:
    cron = fields.required("cronTab")
    timezone = fields.text("timezone", "UTC")
    state = fields.text("state", "enabled")
    if not _is_cron(cron):
        raise ApiError(400, f'Invalid cronTab "{cron}".')
    if state not in ("enabled", "disabled"):
        raise ApiError(400, f'Invalid state "{state}".')
    try:
        ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ApiError(400, f'Invalid timezone "{timezone}".') from None
    return {"cronTab": cron, "timezone": timezone, "state": state}


def _is_cron(text: str) -> bool:
    try:
        CronSim(text, datetime.now(UTC))
    except CronSimError:
        return False
    return len(text.split()) == 5


def _parse_target(fields: Fields) -> Document:
    """Parses the part of a schedule that says what to run, and fills in defaults. What it names need not exist."""
    return fields.values | {
        "componentId": fields.required("componentId"),
        "configurationId": fields.required("configurationId"),
        "mode": fields.text("mode", "run"),
        "configurationRowIds": fields.texts("configurationRowIds"),
        "tag": fields.text("tag"),
    }
