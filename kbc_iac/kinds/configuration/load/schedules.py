"""Compiles each item of `schedules:` to a keboola.scheduler configuration."""

from dataclasses import replace

from kbc_iac.engine.load.source_lines import SourceLines
from kbc_iac.kinds.configuration.load.body_builder import BodyBuilder
from kbc_iac.kinds.configuration.load.file_schemas import Schedule
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.component_ids import SCHEDULER
from kbc_iac.model.configuration import Config

_WRITTEN_AS = {
    ("schedule", "cronTab"): "cron",
    ("schedule", "timezone"): "timezone",
    ("schedule", "state"): "enabled",
    ("target", "mode"): "mode",
    ("target", "tag"): "tag",
    ("target", "configurationRowIds"): "rows",
}


def compile_schedule(owner: BodyBuilder, form: Schedule, index: int, owner_name: str) -> ConfigResource:
    address = owner.address.part("schedules", form.key_or_id)
    job = owner.addresses[owner.address].key
    rows = form.rows
    with owner.report.at("schedules", index, "rows"):
        rows = rows and [owner.addresses.find_id(owner.address.part("rows", row)) or row for row in rows]
    target = {
        "componentId": job.component,
        "configurationId": job.id,
        "mode": form.mode,
        "configurationRowIds": rows,
        "tag": form.tag,
    }
    state = "enabled" if form.enabled else "disabled"
    config = Config(
        owner.addresses[address].key,
        name=form.name or f"{owner_name}: {form.key_or_id}",
        description=form.description or "",
        configuration={
            "schedule": {"cronTab": form.cron, "timezone": form.timezone, "state": state},
            "target": {key: value for key, value in target.items() if value is not None},
        },
    )
    lines = SourceLines(owner.report, {(): ("schedules", index)})
    for compiled, key in _WRITTEN_AS.items():
        lines[("configuration", *compiled)] = ("schedules", index, key)
    return ConfigResource(address, config, lines, owner.report.document.file)


def with_schedule_off(resource: ConfigResource) -> ConfigResource:
    config = resource.content
    schedule = config.configuration.get("schedule")
    if config.key.component != SCHEDULER or not isinstance(schedule, dict):
        return resource
    body = {**config.configuration, "schedule": {**schedule, "state": "disabled"}}
    return replace(resource, content=replace(config, configuration=body))
