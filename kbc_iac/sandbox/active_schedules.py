"""The Scheduler's records. Each is a copy of a configuration as it was when last activated."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.projects import Project
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document, Node

COMPONENT = "keboola.scheduler"


def records(project: Project) -> Node:
    """By the id of the scheduler configuration."""
    return project.data / "schedules"


def activate(project: Project, config_id: str, version: Document, quirks: Quirks) -> Document:
    node = records(project) / config_id
    old = node.get() if quirks.schedule_refresh_keeps_id else None
    body = Fields(version["configuration"])
    record: Document = {
        "id": old["id"] if old else str(node.next_id()),
        "tokenId": old["tokenId"] if old else str(node.next_id()),
        "configurationId": config_id,
        "configurationVersionId": str(version["version"]),
        "schedule": _schedule(body.object("schedule")),
        "target": _target(body.object("target")),
        "executions": [],
    }
    if record["schedule"]["state"] == "enabled" or quirks.disabled_schedule_stays_listed:
        node.put(record)
    else:
        node.delete()
    return record


def _schedule(fields: Fields) -> Document:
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


def _target(fields: Fields) -> Document:
    """The target is not checked to exist, and gains the fields that it left out."""
    return fields.values | {
        "componentId": fields.required("componentId"),
        "configurationId": fields.required("configurationId"),
        "mode": fields.text("mode", "run"),
        "configurationRowIds": fields.texts("configurationRowIds"),
        "tag": fields.text("tag"),
    }
