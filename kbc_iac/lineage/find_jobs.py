"""Turns a configuration into the jobs that Keboola would run for it, and an alias into the job that it acts like."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from kbc_iac.flows.code_in_configuration import codes_in
from kbc_iac.flows.prepare_job import Configs, bodies_to_run, id_at, prepare_job
from kbc_iac.flows.prepare_job import Job as PreparedJob
from kbc_iac.lineage.jobs import Input, Job, JobId, NamedColumn, Output, Script
from kbc_iac.lineage.read_mappings import Mappings, default_buckets
from kbc_iac.lineage.sql.analysis import Backend
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in
from kbc_iac.model.storage_ids import table_key

_BACKENDS: dict[str, Backend] = {
    "keboola.snowflake-transformation": "snowflake",
    "keboola.google-bigquery-transformation": "bigquery",
}
# A table's name in Storage itself: "in.c-shop"."orders" on Snowflake, and in_c_shop.orders on BigQuery.
_QUALIFIED_NAME = {
    "snowflake": re.compile(r'"((?:in|out)\.[\w-]+)"\."([\w-]+)"'),
    "bigquery": re.compile(r"\b((?:in|out)_\w+)`?\.`?([\w-]+)"),
}


def jobs_of(config: Config, configs: Configs) -> list[Job]:
    if config.disabled or config.key.component in (SCHEDULER, SHARED_CODE, VARIABLES):
        return []
    jobs = _inline_jobs(config, configs) if config.key.component in FLOWS else _own_jobs(config, configs)
    return [*jobs, *_triggers(config)]


def alias_job(table: str, alias: JsonObject) -> Job:
    names = enumerate(alias.get("columns", ()))
    listed = tuple(NamedColumn(name, ("alias", "columns", index)) for index, name in names)
    column = dig(alias, "filter", "column")
    filtered_by = (NamedColumn(column, ("alias", "filter", "column")),) if column else ()
    source = Input(alias["source"], ("alias", "source"), listed=listed, filtered_by=filtered_by)
    output = Output(table, ("alias",), listed=listed)
    return Job(JobId(table_key(table), "alias"), (source,), (output,), body=alias)


def without_values(job: Job, sensitive: Collection[str]) -> Job:
    """Turns a sensitive value such as `a-b` into a placeholder. SQL might split it into names, which no mask finds."""
    if not job.scripts:
        return job
    for value in sensitive:
        if not re.fullmatch(r"\w+|[-\d.]+", value):
            scripts = (old._replace(text=old.text.replace(value, "{{ hidden }}")) for old in job.scripts)
            job = replace(job, scripts=tuple(scripts))
    return job


def _own_jobs(config: Config, configs: Configs) -> Iterator[Job]:
    """Yields a job for each row. The default bucket goes to the configuration, since no one row is known to fill it."""
    buckets = default_buckets(config.key)
    if config.rows:
        rows = {row.id: row.configuration for row in config.rows if not row.disabled}
        yield Job(JobId(config.key), buckets=buckets, body={**config.configuration, "rows": rows})
    indexes = {row.id: index for index, row in enumerate(config.rows)}
    for row, body in bodies_to_run(config).items():
        locate = _in_configuration if row is None else _in_row(config, indexes[row])
        job = _job(JobId(config.key, "job", row), config.key.component, prepare_job(body, configs), locate)
        yield replace(job, buckets=job.buckets | buckets) if row is None else job


def _inline_jobs(flow: Config, configs: Configs) -> Iterator[Job]:
    for index, task in objects_in(flow.configuration.get("tasks")):
        spec = task.get("task")
        if (body := dig(spec, "configData")) and task.get("enabled") is not False:
            locate = ("configuration", "tasks", index, "task", "configData").__add__
            job_id = JobId(flow.key, "task", id_at(task, "id"))
            yield _job(job_id, id_at(spec, "componentId") or "", prepare_job(body, configs, spec), locate)


def _triggers(config: Config) -> Iterator[Job]:
    for index, trigger in enumerate(config.triggers):
        inputs = tuple(Input(table, ("triggers", index, "tables")) for table in trigger["tables"])
        yield Job(JobId(config.key, "trigger", str(index)), inputs, body=trigger)


def _job(job_id: JobId, component: str, prepared: PreparedJob, locate: Callable[[JsonPath], JsonPath]) -> Job:
    body = prepared.rendered() if prepared.snippets or prepared.declared else prepared.body
    mappings = Mappings(component, body, locate)
    backend = _BACKENDS[component] if component in _BACKENDS and _has_scripts(body) else None
    scripts = tuple(_scripts(prepared, body, locate)) if backend else ()
    inputs = mappings.inputs()
    if backend:
        inputs += _unmapped_inputs(scripts, backend)
    return Job(
        job_id,
        inputs=tuple(inputs),
        outputs=tuple(mappings.outputs()),
        buckets=frozenset(mappings.buckets()),
        backend=backend,
        scripts=scripts,
        body=body,
        variables={name: value.text for name, value in prepared.values.items()},
        other_inputs=tuple(mappings.other_inputs()),
    )


def _has_scripts(body: Json) -> bool:
    """Says whether there is code, in the form that Keboola takes. Other checks report any other form."""
    scripts = [code.script for code in codes_in(body)]
    return bool(scripts) and all(map(_is_list_of_texts, scripts))


def _is_list_of_texts(value: Json) -> bool:
    return isinstance(value, list) and all(type(item) is str for item in value)


def _scripts(prepared: PreparedJob, body: Json, locate: Callable[[JsonPath], JsonPath]) -> Iterator[Script]:
    """Pairs each element of the rendered scripts with the one that it came from. Shared code may give several."""
    for code in codes_in(prepared.body):
        texts = iter(dig(body, *code.path))
        for index, element in enumerate(code.script):
            for _, shared_row in prepared.expand_element(element):
                yield Script(next(texts, ""), locate((*code.path, index)), shared_row is not None)


def _unmapped_inputs(scripts: tuple[Script, ...], backend: Backend) -> list[Input]:
    """Finds the tables that the SQL seems to read from Storage, with no parser. The analysis confirms them later."""
    found = ((match, script) for script in scripts for match in _QUALIFIED_NAME[backend].findall(script.text))
    paths = {".".join(match): script.path for match, script in found}
    return [Input(name, path, name, is_mapped=False) for name, path in paths.items()]


def _in_configuration(path: JsonPath) -> JsonPath:
    return ("configuration", *path)


def _in_row(config: Config, index: int) -> Callable[[JsonPath], JsonPath]:
    """Returns a row's `locate`. The row is merged over its configuration, so a value may be written in either."""
    body = config.rows[index].configuration

    def locate(path: JsonPath) -> JsonPath:
        is_own = dig(body, *path) is not None
        return ("rows", index, "configuration", *path) if is_own else _in_configuration(path)

    return locate
