"""What to ask of the job queue for an address."""

from collections.abc import Mapping

from kbc_iac.flows.prepare_job import declared_variables, id_at, variable_values_in
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError, did_you_mean, error
from kbc_iac.model.json_values import JsonObject


def runnable(desired: DesiredConfigs, address: str) -> tuple[ResourceKey, JsonObject]:
    """The configuration, and what narrows its job down to a row."""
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
        raise KbcIacError(
            error("unknown-address", f'no file defines "{address}" as something that runs', hint)
        )
    return choices[address]


def applied(session: Session, key: ResourceKey) -> Config:
    reply = session.storage.config(key)
    if reply is None:
        raise _not_applied(str(key))
    return reply.config(key)


def variable_values(
    session: Session,
    desired: DesiredConfigs,
    config: Config,
    stored_set: str | None,
    inline: Mapping[str, str],
) -> JsonObject:
    """Keboola takes all values from one source, so inline ones are completed from the stored set."""
    if stored_set is None and not inline:
        return {}
    key, body = config.key, config.configuration
    declaration_id = id_at(body, "variables_id")
    if declaration_id is None:
        if key.component in FLOWS and stored_set is None:  # a flow hands them on to its jobs
            return _inline(inline)
        message = f"{key} declares no variables"
        if any(id_at(row.configuration, "variables_id") for row in config.rows):
            message += " of its own, and values cannot be given to those of a row"
        raise KbcIacError(error("no-variables", message, "run it without values"))
    declaration = applied(session, ResourceKey(VARIABLES, declaration_id))
    row_id = id_at(body, "variables_values_id")
    if stored_set is not None:
        row_id = _set_id(stored_set, declaration, desired.resources.get(declaration.key))
    if not inline:
        return {"variableValuesId": row_id}
    declared = declared_variables(declaration.configuration)
    for name in inline.keys() - set(declared):
        hint = did_you_mean(name, declared, f"it declares: {', '.join(declared)}")
        raise KbcIacError(error("unknown-variable", f'{key} declares no variable "{name}"', hint))
    row = declaration.row(row_id) if row_id else None
    return _inline({**variable_values_in(row.configuration if row else {}), **inline})


def _set_id(name: str, declaration: Config, resource: ConfigResource | None) -> str:
    ids = {row.id: row.id for row in declaration.rows} | dict(resource.row_ids if resource else {})
    if name not in ids:
        hint = did_you_mean(name, ids, f"there are: {', '.join(ids)}")
        raise KbcIacError(error("unknown-set", f'there is no set of values "{name}"', hint))
    if declaration.row(ids[name]) is None:
        raise _not_applied(f'the set of values "{name}"')
    return ids[name]


def _not_applied(what: str) -> KbcIacError:
    return KbcIacError(error("not-applied", f"{what} does not exist in Keboola", "run `kbc-iac apply` first"))


def _inline(values: Mapping[str, str]) -> JsonObject:
    return {
        "variableValuesData": {"values": [{"name": name, "value": value} for name, value in values.items()]}
    }
