"""Each of `schedules:` becomes a keboola.scheduler configuration."""

from kbc_iac.engine.load.source_lines import SourceLines
from kbc_iac.kinds.configuration.load.body_builder import BodyBuilder
from kbc_iac.kinds.configuration.load.file_forms import Schedule, part_address
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.address import Address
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
    address = part_address(owner.address, "schedules", form.key_or_id)
    started = owner.addresses[owner.address].key
    rows = form.rows
    with owner.report.at("schedules", index, "rows"):
        rows = rows and [owner.addresses.part_id(owner.address, "rows", row) or row for row in rows]
    target = {
        "componentId": started.component,
        "configurationId": started.id,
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
    origins = SourceLines(owner.report, {(): ("schedules", index)})
    for compiled, key in _WRITTEN_AS.items():
        origins[("configuration", *compiled)] = ("schedules", index, key)
    return ConfigResource(Address(address), config, origins, owner.report.document.file)
