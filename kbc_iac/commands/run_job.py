"""Starts the job for `run`: finds the configuration or row, and works out the values of its variables."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from kbc_iac.commands.connect import connect
from kbc_iac.commands.project import Project
from kbc_iac.flows.prepare_job import declared_variables, id_at, variable_values_in
from kbc_iac.keboola.job_queue import Job
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import CONFIG, ResourceKey
from kbc_iac.model.diagnostics import KbcIacError, did_you_mean, fatal
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.json_values import JsonObject


@contextmanager
def start_job(
    project: Project, address: str, stored_set: str | None, inline: Mapping[str, str]
) -> Iterator[tuple[Session, Job]]:
    """Starts a Keboola job for a flow, configuration or row, and yields the job with the open session."""
    key, row_fields = _find_runnable(project.desired.of_kind(CONFIG), address)
    with connect(project) as session:
        config = _live_config(project, session, key)
        value_fields = _value_fields(project, session, config, stored_set, inline)
        yield session, session.queue.start(key, row_fields | value_fields)


def _find_runnable(desired: DesiredConfigs, address: str) -> tuple[ResourceKey, JsonObject]:
    """Finds what an address should run. Returns the configuration's key, and the job's `configRowIds` for a row."""
    choices: dict[str, tuple[ResourceKey, JsonObject]] = {}
    for key, resource in desired.resources.items():
        if key.component not in (SCHEDULER, SHARED_CODE, VARIABLES):
            choices[resource.address] = key, {}
            for row, row_id in resource.row_ids.items():
                choices[f"{resource.address}.rows.{row}"] = key, {"configRowIds": [row_id]}
    if address not in choices:
        hint = "give the address of a flow, a configuration or a row"
        if all(resource.address != address for resource in desired.resources.values()):
            hint = did_you_mean(address, choices, hint)
        message = f'no file defines "{address}" as something that runs'
        raise fatal("unknown-address", message, hint)
    return choices[address]


def _live_config(project: Project, session: Session, key: ResourceKey) -> Config:
    reply = session.storage.config(key)
    if reply is None:
        raise _not_applied(project, session, str(key))
    return reply.config(key)


def _value_fields(
    project: Project, session: Session, config: Config, stored_set: str | None, inline: Mapping[str, str]
) -> JsonObject:
    """Builds the part of a job request that gives variables their values, from `--value-set` and `--value`."""
    if stored_set is None and not inline:
        return {}
    key = config.key
    body = config.configuration
    declaration_id = id_at(body, "variables_id")
    if declaration_id is None:
        if key.component in FLOWS and stored_set is None:  # a flow passes the values on to its jobs
            return _inline_fields(inline)
        message = f"{key} declares no variables"
        if any(id_at(row.configuration, "variables_id") for row in config.rows):
            message += " of its own, and values cannot be given to those of a row"
        raise fatal("no-variables", message, "run it without values")
    declaration = _live_config(project, session, ResourceKey(VARIABLES, declaration_id))
    row_id = id_at(body, "variables_values_id")
    if stored_set is not None:
        resource = project.desired.of_kind(CONFIG).resources.get(declaration.key)
        row_id = _set_id(stored_set, declaration, resource)
        if declaration.row(row_id) is None:
            raise _not_applied(project, session, f'the set of values "{stored_set}"')
    if not inline:  # Keboola takes either a stored set or inline values, so using both means merging them
        return {"variableValuesId": row_id}
    declared = declared_variables(declaration.configuration)
    for name in inline.keys() - set(declared):
        hint = did_you_mean(name, declared, f"it declares: {', '.join(declared)}")
        raise fatal("unknown-variable", f'{key} declares no variable "{name}"', hint)
    row = declaration.row(row_id) if row_id else None
    return _inline_fields({**variable_values_in(row.configuration if row else {}), **inline})


def _set_id(name: str, declaration: Config, resource: ConfigResource | None) -> str:
    """Looks up a set of variable values by its key in the file or by its id, and returns its row id in Keboola."""
    ids = {row.id: row.id for row in declaration.rows} | dict(resource.row_ids if resource else {})
    if name not in ids:
        hint = did_you_mean(name, ids, f"there are: {', '.join(ids)}")
        raise fatal("unknown-set", f'there is no set of values "{name}"', hint)
    return ids[name]


def _not_applied(project: Project, session: Session, what: str) -> KbcIacError:
    apply = hinted_command(project.environment.name, session.target, "apply")
    return fatal("not-applied", f"{what} does not exist in Keboola", f"run {apply} first")


def _inline_fields(values: Mapping[str, str]) -> JsonObject:
    entries = [{"name": name, "value": value} for name, value in values.items()]
    return {"variableValuesData": {"values": entries}}
