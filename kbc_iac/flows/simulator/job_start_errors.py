"""The errors with which Keboola refuses to create a job, or fails it before the component starts."""

from collections.abc import Iterator

from kbc_iac.flows.prepare_job import Configs, Job, id_at, ids_in, shared_code_config_of, variables_config_of
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, dig, objects_in


def job_creation_error(task: JsonObject, target: Config | None) -> str | None:
    if target and target.disabled and task.get("mode") != "forceRun":
        return f'The configuration "{target.key.id}" is disabled.'
    if id_at(task, "variableValuesId") and dig(task, "variableValuesData", "values"):
        return 'Provide either "variableValuesId" or "variableValuesData", but not both.'
    empty = next(_empty_variables(task.get("variableValuesData")), None)
    return None if empty is None else f'The value of "{empty}" is empty.'


def job_start_error(job: Job, task: JsonObject, configs: Configs) -> str | None:
    """Returns Keboola's error for a job whose shared code or variables cannot be filled in, or None.

    A shared code or variables configuration that is missing from `configs` is assumed to be valid.
    """
    return next(_failures(job, task, configs), None)


def _failures(job: Job, task: JsonObject, configs: Configs) -> Iterator[str]:
    shared_code = shared_code_config_of(job, configs)
    row_ids = ids_in(dig(job.body, "shared_code_row_ids"))
    for row in row_ids:
        if shared_code and not shared_code.row(row):
            yield f'Shared code configuration cannot be read: there is no row "{row}".'
    if variables_config := variables_config_of(job, configs):
        yield from _value_failures(job, task, variables_config)
        yield from _placeholder_failures(job, unchecked_rows=[] if shared_code else row_ids)


def _value_failures(job: Job, task: JsonObject, variables_config: Config) -> Iterator[str]:
    label = f'variables configuration "{variables_config.key.id}"'
    row_id = id_at(task, "variableValuesId") or id_at(job.body, "variables_values_id")
    if row_id and not dig(task, "variableValuesData", "values"):
        row = variables_config.row(row_id)
        if row is None:
            yield f'Cannot read variable values "{row_id}" of {label}.'
        for name in _empty_variables(row and row.configuration):
            if not (name in job.values and job.values[name].origin == "flow"):
                yield f'Variable values configuration is invalid: the value of "{name}" is empty.'
    elif not job.values:
        yield f"No variable values provided for {label}."
    for name in job.declared or ():
        if name not in job.values:
            yield f'No value provided for variable "{name}".'


def _placeholder_failures(job: Job, unchecked_rows: list[str]) -> Iterator[str]:
    tags = [placeholder.tag for placeholder in job.placeholders()]
    for tag in tags:
        if tag.kind in ("section", "unclosed"):
            yield "The configuration is not a valid Mustache template."
    names = (tag.name if tag.kind == "unmatchable" else tag.variable for tag in tags)
    known = {*job.values, *unchecked_rows}
    if missing := dict.fromkeys(name for name in names if name is not None and name not in known):
        yield f"Missing values for placeholders: {', '.join(missing)}"
    for tag in tags:
        value = job.values.get(tag.name)
        if tag.kind == "unescaped" and value and ('"' in value.text or "\n" in value.text):
            yield "Variable replacement resulted in invalid configuration, error: Syntax error"


def _empty_variables(source: Json) -> Iterator[str]:
    pairs = objects_in(dig(source, "values"))
    return (str(pair.get("name")) for _, pair in pairs if pair.get("value") in (None, ""))
