"""Reads and checks input and output mappings. Keboola stores a broken mapping, and only its job fails."""

from collections.abc import Iterator

from kbc_iac.flows.prepare_job import merge_over
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.model.check_findings import Finding, Findings, warning_at
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in, serialized
from kbc_iac.model.storage_ids import bucket_of
from kbc_iac.syntax.code.languages import dialect_of

_ID_HINT = "write in.BUCKET.TABLE or out.BUCKET.TABLE, such as in.c-shop.orders"
_STAGES = ("in", "out", "sys")  # old projects still have `sys`
_OUTPUT_SETTINGS = (
    ("storage", "output", "default_bucket"),
    ("parameters", "outputTable"),
    ("parameters", "outputBucket"),
    ("parameters", "config", "outputBucket"),
)


def input_tables(body: Json) -> Iterator[tuple[int, Json]]:
    """Yields the list index and the source table of each entry in a configuration's input mapping."""
    mappings = objects_in(dig(body, "storage", "input", "tables"))
    return ((index, mapping.get("source")) for index, mapping in mappings)


def outputs_of(body: Json) -> set[str]:
    """Returns the tables and buckets that a configuration or a row names as its output."""
    mappings = objects_in(dig(body, "storage", "output", "tables"))
    queries = objects_in(dig(body, "parameters", "tables"))  # of a database extractor that has no rows
    named = [
        *(mapping.get("destination") for _, mapping in mappings),
        *(query.get("outputTable") for _, query in queries if query.get("enabled") is not False),
        *(dig(body, *path) for path in _OUTPUT_SETTINGS),
    ]
    return {name for name in named if isinstance(name, str)}


def names_for_bucket_of(table: str) -> set[str]:
    """Returns the ways to name a table's bucket. `in.c-shop.orders` gives `in.c-shop`, `c-shop` and `shop`."""
    bucket = bucket_of(table)
    name = bucket.partition(".")[2]
    return {bucket, name, name.removeprefix("c-"), name.removeprefix("c-ex-api-")}


def check_mappings(config: Config, project: ProjectAfterApply) -> Findings:
    """Checks input and output mappings as a job sees them, with each row merged over its configuration."""
    root, component = config.configuration, config.key.component
    if '"storage"' not in config.text:
        return
    if not config.rows:
        yield from check_tables(root, component, ("configuration",))
    for index, row in enumerate(config.rows):
        for finding in check_tables(merge_over(root, row.configuration), component, ()):
            is_in_row = dig(row.configuration, *finding.path[:4]) is not None
            start = ("rows", index, "configuration") if is_in_row else ("configuration",)
            yield _invalid(finding.message, finding.hint, (*start, *finding.path))


def check_tables(body: JsonObject, component: str, start: JsonPath) -> Findings:
    hint = "write each table as `- {source: ..., destination: ...}`"
    for side, check in (("input", _check_input), ("output", _check_output)):
        tables, path = dig(body, "storage", side, "tables"), (*start, "storage", side, "tables")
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
        yield _invalid("the input table has no `source`", f"add `source`: {_ID_HINT}", path)
    elif source and not _is_table_id(source):
        yield _invalid(f'the source "{source}" is not the id of a table', _ID_HINT, (*path, "source"))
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
        yield _invalid(message, _ID_HINT, (*path, "destination"))
    elif not destination and not _may_have_default_destination(table, body, component):
        yield _invalid("the output table has no `destination`", f"add `destination`: {_ID_HINT}", path)


def _may_have_default_destination(table: JsonObject, body: JsonObject, component: str) -> bool:
    """Says whether an output table can do without a `destination`, because Keboola may work one out."""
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
