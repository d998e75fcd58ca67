"""The tables of input and output mappings. Keboola reads them only when a job runs, and then fails it."""

from kbc_iac.flows.prepare_job import merge_over
from kbc_iac.model.configuration import Config
from kbc_iac.model.findings import Finding, Findings, warning_at
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, serialized
from kbc_iac.syntax.code.languages import dialect_of

_TABLE_ID = "write in.BUCKET.TABLE or out.BUCKET.TABLE, such as in.c-shop.orders"
_STAGES = ("in", "out", "sys")  # old projects still have `sys`


def check_mappings(config: Config) -> Findings:
    """A row is laid over the root, so either may complete the other's mappings."""
    root, component = config.configuration, config.key.component
    if '"storage"' not in config.text:
        return
    if not config.rows:
        yield from check_tables(root, component, ("configuration",))
    for index, row in enumerate(config.rows):
        for found in check_tables(merge_over(root, row.configuration), component, ()):
            is_in_row = dig(row.configuration, *found.path[:4]) is not None
            start = ("rows", index, "configuration") if is_in_row else ("configuration",)
            yield _invalid(found.message, found.hint, (*start, *found.path))


def check_tables(body: JsonObject, component: str, start: JsonPath) -> Findings:
    for side, check in (("input", _check_input), ("output", _check_output)):
        tables, path = dig(body, "storage", side, "tables"), (*start, "storage", side, "tables")
        hint = "write each table as `- {source: ..., destination: ...}`"
        if isinstance(tables, list):
            for index, table in enumerate(tables):
                if isinstance(table, dict):
                    yield from check(table, body, component, (*path, index))
                else:
                    yield _invalid(f"this {side} table is not an object", hint, (*path, index))
        elif tables and not (isinstance(tables, dict) and all(isinstance(t, dict) for t in tables.values())):
            yield _invalid(f"the {side} `tables` are not a list", hint, path)


def _check_input(table: JsonObject, _: JsonObject, component: str, path: JsonPath) -> Findings:
    source = table.get("source")
    if not source and not table.get("source_search"):
        yield _invalid("the input table has no `source`", f"add `source`: {_TABLE_ID}", path)
    elif source and not _is_table_id(source):
        yield _invalid(f'the source "{source}" is not the id of a table', _TABLE_ID, (*path, "source"))
    if not table.get("destination") and "transformation" in component and dialect_of(component).is_sql:
        hint = "add `destination`: the name that the SQL calls the table"
        yield _invalid("the input table has no `destination`", hint, path)


def _check_output(table: JsonObject, body: JsonObject, component: str, path: JsonPath) -> Findings:
    destination = table.get("destination")
    if not table.get("source") and table.get("unload_strategy") != "direct-grant":
        hint = "add `source`: the name of the table or the file that the job makes"
        yield _invalid("the output table has no `source`", hint, path)
    if destination and not _is_table_id(destination):
        message = f'the destination "{destination}" is not the id of a table'
        yield _invalid(message, _TABLE_ID, (*path, "destination"))
    elif not destination and not _may_have_default(table, body, component):
        yield _invalid("the output table has no `destination`", f"add `destination`: {_TABLE_ID}", path)


def _may_have_default(table: JsonObject, body: JsonObject, component: str) -> bool:
    """Keboola falls back on a manifest that the job writes, on a default bucket, and on the source's name."""
    return (
        "transformation" not in component
        or bool(dig(body, "storage", "output", "default_bucket"))
        or _is_table_id(str(table.get("source")).removesuffix(".csv"))
        or (not dialect_of(component).is_sql and "manifest" in serialized(body))
    )


def _is_table_id(value: Json) -> bool:
    if not isinstance(value, str):
        return False
    parts = value.split(".")
    return "{{" in value or (len(parts) == 3 and all(parts) and parts[0] in _STAGES)


def _invalid(message: str, hint: str, path: JsonPath) -> Finding:
    return warning_at("invalid-mapping", message, hint, path)
