"""Checks the configurations that store variables, their values and shared code. Any unknown field there fails a job."""

from kbc_iac.flows.checks.flow_schema import VARIABLE_NAME, VARIABLE_VALUES
from kbc_iac.flows.checks.json_shapes import ANYTHING, TEXT, fields, list_of, non_empty, of_type
from kbc_iac.flows.prepare_job import declared_variables, variable_values_in
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.model.check_findings import Findings, error_at, quoted
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.json_values import JsonPath

_VARIABLE = fields({"name": VARIABLE_NAME, "type": non_empty(TEXT)}, strict=True)
_DECLARATION = fields({}, {"variables": list_of(_VARIABLE)}, strict=True)
_VALUES = fields({}, {"values": VARIABLE_VALUES}, strict=True)
_CODE = of_type("a list of statements", list, str)
_SNIPPET = fields({"code_content": _CODE}, {"variables_id": ANYTHING}, strict=True)


def check_variables(config: Config, project: ProjectAfterApply) -> Findings:
    yield from _DECLARATION(config.configuration, ("configuration",))
    for index, row in enumerate(config.rows):
        path = ("rows", index, "configuration")
        yield from _VALUES(row.configuration, path)
        yield from check_values_cover(config, row, (*path, "values"))


def check_values_cover(declaration: Config, row: Row, path: JsonPath) -> Findings:
    """Reports the declared variables that are missing from a stored set of variable values."""
    values = variable_values_in(row.configuration)
    if missing := [name for name in declared_variables(declaration.configuration) if name not in values]:
        message = f'the set of values "{row.name or row.id}" has none for {quoted(missing)}'
        hint = 'give each variable one, used or not, or jobs fail with "No value provided for variable"'
        yield error_at("missing-variable-value", message, hint, path)


def check_shared_code(config: Config, project: ProjectAfterApply) -> Findings:
    for index, row in enumerate(config.rows):
        yield from _SNIPPET(row.configuration, ("rows", index, "configuration"))
