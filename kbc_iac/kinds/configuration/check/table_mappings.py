"""Checks input and output mappings. Keboola stores a broken mapping, and only its job fails."""

from dataclasses import replace

from kbc_iac.flows.prepare_job import merge_over
from kbc_iac.kinds.configuration.check import mapping_rules
from kbc_iac.kinds.configuration.check.mapping_rules import Problem, Problems, is_literal, is_set
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.model.check_findings import Finding, Findings, warning_at
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in, serialized
from kbc_iac.model.storage_ids import is_table_id
from kbc_iac.syntax.code.languages import dialect_of

_ID_HINT = "write in.BUCKET.TABLE or out.BUCKET.TABLE, such as in.c-shop.orders"
# These surely load their input into a workspace. Some other SQL transformations get files.
_WITH_WORKSPACE = ("keboola.snowflake-transformation", "keboola.google-bigquery-transformation")


def check_mappings(config: Config, project: ProjectAfterApply) -> Findings:
    """Checks input and output mappings as a job sees them, with each row merged over its configuration."""
    root, component = config.configuration, config.key.component
    if '"storage"' not in config.text:
        return
    in_root = list(check_storage(root, component))
    if not config.rows:
        yield from (replace(finding, path=("configuration", *finding.path)) for finding in in_root)
    for index, row in enumerate(config.rows):
        for finding in check_storage(merge_over(root, row.configuration), component):
            start = ("configuration",) if finding in in_root else ("rows", index, "configuration")
            yield replace(finding, path=(*start, *finding.path))


def check_storage(body: JsonObject, component: str) -> Findings:
    """Checks everything under `storage` in the body of one job. The paths of the findings start at that body."""
    for problem in mapping_rules.STORAGE(body.get("storage"), ()):
        yield _invalid("`storage`", problem, ("storage",))
    for side, id_key, shape, check in (
        ("input", "source", mapping_rules.INPUT_TABLE, _check_input),
        ("output", "destination", mapping_rules.OUTPUT_TABLE, _check_output),
    ):
        path = ("storage", side, "tables")
        tables = dig(body, *path)
        yield from (_invalid(f"the {side} mapping", problem, path) for problem in _check_list(tables))
        for index, table in objects_in(tables):
            subject = table[id_key] if isinstance(table.get(id_key), str) else ""
            name = f'the {side} table "{subject}"' if subject else f"the {side} table"
            as_read = {key.replace("-", "_"): value for key, value in table.items()}
            # A misspelt key would be reported again as a missing one, so the shape comes first.
            for problem in list(shape(table, ())) or check(as_read, body, component):
                yield _invalid(name, problem, (*path, index), subject)


def _check_list(tables: Json) -> Problems:
    hint = "write each table as `- {source: ..., destination: ...}`"
    if isinstance(tables, list):
        for index, table in enumerate(tables):
            if not isinstance(table, dict):
                yield Problem("has a table that is not an object", hint, (index,))
    elif tables and not (isinstance(tables, dict) and all(isinstance(t, dict) for t in tables.values())):
        yield Problem("has `tables` that are not a list", hint)


def _check_input(table: JsonObject, body: JsonObject, component: str) -> Problems:
    if not table.get("source") and not table.get("source_search"):
        yield Problem("has no `source`", f"add `source`: {_ID_HINT}")
    if not table.get("destination") and "transformation" in component and dialect_of(component).is_sql:
        yield Problem("has no `destination`", "add `destination`: the name that the SQL calls the table")
    yield from _check_id(table, "source")
    yield from mapping_rules.input_conflicts(table)
    if component in _WITH_WORKSPACE:
        yield from _check_workspace_input(table, body)


def _check_workspace_input(table: JsonObject, body: JsonObject) -> Problems:
    if is_set(days := table.get("days")):
        hint = f'write `changed_since: "-{days} days"` instead'
        yield Problem("has `days`, which a workspace does not take", hint, ("days",))
    source, destination = table.get("source"), table.get("destination")
    if is_set(destination) and is_literal(source) and not table.get("overwrite"):
        inputs = objects_in(dig(body, "storage", "input", "tables"))
        sources = (other.get("source") for _, other in inputs if other.get("destination") == destination)
        first = next(sources, None)
        if is_literal(first) and first != source:
            text = f'has the same `destination` as "{first}"'
            yield Problem(text, "give each table a name of its own", ("destination",))


def _check_output(table: JsonObject, body: JsonObject, component: str) -> Problems:
    if not table.get("source") and table.get("unload_strategy") != "direct-grant":
        yield Problem("has no `source`", "add `source`: the name of the table or the file that the job makes")
    if not table.get("destination") and not _may_have_default_destination(table, body, component):
        yield Problem("has no `destination`", f"add `destination`: {_ID_HINT}")
    yield from _check_id(table, "destination")
    yield from mapping_rules.output_conflicts(table)


def _check_id(table: JsonObject, key: str) -> Problems:
    if table.get(key) and not _may_be_table_id(table[key]):
        yield Problem(f"has a `{key}` that is not the id of a table", _ID_HINT, (key,))


def _may_have_default_destination(table: JsonObject, body: JsonObject, component: str) -> bool:
    """Says whether an output table can do without a `destination`, because Keboola may work one out."""
    return (
        "transformation" not in component
        or bool(dig(body, "storage", "output", "default_bucket"))
        or _may_be_table_id(str(table.get("source")).removesuffix(".csv"))
        or (not dialect_of(component).is_sql and "manifest" in serialized(body))
    )


def _may_be_table_id(value: Json) -> bool:
    return is_table_id(value) or (isinstance(value, str) and "{{" in value)


def _invalid(name: str, problem: Problem, start: JsonPath, subject: str = "") -> Finding:
    message = f"{name} {problem.text}"
    return warning_at("invalid-mapping", message, problem.hint, (*start, *problem.path), subject)
