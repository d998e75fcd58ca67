"""Why Keboola would not create a job, or would fail it before its component starts, in Keboola's words."""

from collections.abc import Iterator

from kbc_iac.flows.prepare_job import Configs, Job, id_at, ids_in, shared_code_config_of, variables_config_of
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, dig, objects_in


def job_creation_error(task: JsonObject, target: Config | None) -> str | None:
    if target and target.disabled and task.get("mode") != "forceRun":
        return f'The configuration "{target.key.id}" is disabled.'
    if id_at(task, "variableValuesId") and dig(task, "variableValuesData", "values"):
        return 'Provide either "variableValuesId" or "variableValuesData", but not both.'
    return next(
        (f'The value of "{name}" is empty.' for name in _empty_in(task.get("variableValuesData"))), None
    )


def job_start_error(job: Job, task: JsonObject, configs: Configs) -> str | None:
    """A library or a declaration that is not among `configs` is taken to be in order."""
    return next(_failures(job, task, configs), None)


def _failures(job: Job, task: JsonObject, configs: Configs) -> Iterator[str]:
    library = shared_code_config_of(job, configs)
    listed = ids_in(dig(job.body, "shared_code_row_ids"))
    for row in listed:
        if library and not library.row(row):
            yield f'Shared code configuration cannot be read: there is no row "{row}".'
    if declaration := variables_config_of(job, configs):
        yield from _value_failures(job, task, declaration)
        yield from _placeholder_failures(job, unseen=[] if library else listed)


def _value_failures(job: Job, task: JsonObject, declaration: Config) -> Iterator[str]:
    named = f'variables configuration "{declaration.key.id}"'
    row_id = id_at(task, "variableValuesId") or id_at(job.body, "variables_values_id")
    if row_id and not dig(task, "variableValuesData", "values"):
        row = declaration.row(row_id)
        if row is None:
            yield f'Cannot read variable values "{row_id}" of {named}.'
        for name in _empty_in(row and row.configuration):
            if not (name in job.values and job.values[name].origin == "flow"):
                yield f'Variable values configuration is invalid: the value of "{name}" is empty.'
    elif not job.values:
        yield f"No variable values provided for {named}."
    for name in job.declared or ():
        if name not in job.values:
            yield f'No value provided for variable "{name}".'


def _placeholder_failures(job: Job, unseen: list[str]) -> Iterator[str]:
    tags = [placeholder.tag for placeholder in job.placeholders()]
    for tag in tags:
        if tag.kind in ("section", "unclosed"):
            yield "The configuration is not a valid Mustache template."
    names = (tag.name if tag.kind == "unmatchable" else tag.variable for tag in tags)
    known = {*job.values, *unseen}
    if missing := dict.fromkeys(name for name in names if name is not None and name not in known):
        yield f"Missing values for placeholders: {', '.join(missing)}"
    for tag in tags:
        if (
            tag.kind == "unescaped"
            and tag.name in job.values
            and {'"', "\n"} & set(job.values[tag.name].text)
        ):
            yield "Variable replacement resulted in invalid configuration, error: Syntax error"


def _empty_in(source: Json) -> Iterator[str]:
    pairs = objects_in(dig(source, "values"))
    return (str(pair.get("name")) for _, pair in pairs if pair.get("value") in (None, ""))
