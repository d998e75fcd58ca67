"""Compiles `variables:` to a keboola.variables configuration with a row for each set, and links its owner to it."""

from kbc_iac.engine.load.source_lines import SourceLines
from kbc_iac.kinds.configuration.load.body_builder import BodyBuilder
from kbc_iac.kinds.configuration.load.file_schemas import Declaration, ValueSet, Variables
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import JsonPath


def compile_variables(
    owner: BodyBuilder, form: Variables, owner_name: str, *, is_snippet: bool = False
) -> ConfigResource:
    """Compiles `variables:` to its own configuration. Shared code may not link to values, so it gets no default."""
    address = owner.address.part("variables")
    source = (*owner.path, "variables")
    key = owner.addresses[address].key
    keys = [value_set.key_or_id for value_set in form.all_sets]
    set_ids = {set_key: owner.addresses[address.part("sets", set_key)].id for set_key in keys}
    owner.put("variables_id", key.id, source)
    if "default" in form.model_fields_set:
        _link_default(owner, form.default, set_ids)
    elif set_ids and not is_snippet:
        owner.put("variables_values_id", next(iter(set_ids.values())), source)
    config = Config(
        key,
        name=form.name or f"Variables of {owner_name}",
        description=form.description or "",
        configuration={"variables": [declaration.model_dump() for declaration in _declarations(form)]},
        rows=tuple(_row(value_set, set_ids[value_set.key_or_id]) for value_set in form.all_sets),
    )
    lines = _source_lines(owner, form, source)
    return ConfigResource(address, config, lines, owner.report.document.file, row_ids=set_ids)


def _link_default(owner: BodyBuilder, default: str | None, set_ids: dict[str, str]) -> None:
    source = (*owner.path, "variables", "default")
    if default in set_ids:
        owner.put("variables_values_id", set_ids[default], source)
    elif default is not None:
        hint = did_you_mean(default, set_ids, "name the key of a set, or write null")
        owner.report.error(source, "unknown-set", f'there is no set of values "{default}"', hint)


def _declarations(form: Variables) -> list[Declaration]:
    if form.declare is not None:
        return form.declare
    return [Declaration(name=name) for first in form.all_sets[:1] for name in first.values]


def _row(value_set: ValueSet, row_id: str) -> Row:
    values = [{"name": name, "value": value} for name, value in value_set.values.items()]
    return Row(row_id, value_set.display_name, value_set.description or "", configuration={"values": values})


def _source_lines(owner: BodyBuilder, form: Variables, source: JsonPath) -> SourceLines:
    lines = SourceLines(owner.report, {(): source, ("configuration", "variables"): (*source, "declare")})
    for index, value_set in enumerate(form.all_sets):
        written = (*source, "sets", index) if form.sets else source
        lines["rows", index] = written
        lines["rows", index, "configuration"] = written
        for position, name in enumerate(value_set.values):
            entry = (*written, "values", name)
            lines["rows", index, "configuration", "values", position] = entry
            lines["rows", index, "configuration", "values", position, "value"] = entry
            if index == 0 and form.declare is None:
                lines["configuration", "variables", position] = entry
    return lines
