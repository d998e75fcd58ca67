"""What a configuration holds between being written and being tidied."""

from dataclasses import replace

from kbc_iac.compare.three_way_merge import interleaved
from kbc_iac.model.component_ids import VARIABLES
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.json_values import objects_in


def with_leftovers(wanted: Config, before: Config | None) -> Config:
    """`wanted`, still with the rows and variable values that are to go. Others may use them until they are written."""
    if before is None:
        return wanted
    rows = wanted.rows
    if wanted.key.component == VARIABLES:
        rows = tuple(_with_leftover_values(row, before.row(row.id)) for row in rows)
    by_id = {row.id: row for row in (*before.rows, *rows)}
    order = interleaved([row.id for row in rows], [row.id for row in before.rows])
    return replace(wanted, rows=tuple(by_id[row_id] for row_id in order))


def _with_leftover_values(row: Row, before: Row | None) -> Row:
    values = row.configuration.get("values")
    if before is None or not isinstance(values, list):
        return row
    names = [value.get("name") for _, value in objects_in(values)]
    leftovers = [
        value for _, value in objects_in(before.configuration.get("values")) if value.get("name") not in names
    ]
    return replace(row, configuration={**row.configuration, "values": [*values, *leftovers]})
