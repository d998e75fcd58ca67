"""Finds where a configuration refers to others: by id, or by reading their output."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from kbc_iac.model.component_ids import FLOWS, LEGACY_FLOW, SCHEDULER, SHARED_CODE, VARIABLES, bucket_name
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in, serialized
from kbc_iac.model.links import Link

_BUCKET = re.compile(r"(?:in|out)\.(c-[\w-]+)", re.ASCII)


def links(config: Config, configs: Mapping[ResourceKey, Config]) -> Iterator[Link]:
    """Yields every link by id from a configuration to another configuration or row, such as a task's target."""
    body = config.configuration
    if config.key.component in FLOWS:
        for index, wrapper in objects_in(body.get("tasks")):
            if isinstance(wrapper.get("task"), dict):
                yield from _task_links(wrapper["task"], ("configuration", "tasks", index, "task"), configs)
    elif config.key.component == SCHEDULER and isinstance(body.get("target"), dict):
        path = ("configuration", "target")
        yield from _job_links("schedule", body["target"], "configurationId", "configurationRowIds", path)
    yield from _body_links(body, {}, ("configuration",))
    for index, row in enumerate(config.rows):
        yield from _body_links(row.configuration, body, ("rows", index, "configuration"))


def schedule_target(config: Config) -> ResourceKey | None:
    """Returns what a schedule starts, or None for any other configuration."""
    own_links = links(config, {}) if config.key.component == SCHEDULER else ()
    return next((link.target for link in own_links if link.purpose == "schedule"), None)


def may_call_legacy_flow(content: Content) -> bool:
    """Whether code or settings name the legacy flows' component, where no link shows it."""
    return content.key.component not in (*FLOWS, SCHEDULER) and LEGACY_FLOW in content.text


class Producers:
    """Finds the configurations whose output a given configuration reads, from their default bucket or artifacts."""

    def __init__(self, keys: Iterable[ResourceKey]) -> None:
        # Two can share a bucket, such as `ex-facebook/ads-daily` and `ex-facebook-ads/daily`.
        self._by_bucket: dict[str, set[ResourceKey]] = {}
        for key in keys:
            self._by_bucket.setdefault(bucket_name(key), set()).add(key)

    def read_by(self, config: Config) -> set[ResourceKey]:
        bodies = [config.configuration, *(row.configuration for row in config.rows)]
        names = _BUCKET.findall(serialized(bodies))
        for body in bodies:
            source = dig(body, "artifacts", "custom", "filter")
            if key := _key(dig(source, "component_id"), dig(source, "config_id")):
                names.append(bucket_name(key))
        return {key for name in names for key in self._by_bucket.get(name, ())} - {config.key}


def _task_links(task: JsonObject, path: JsonPath, configs: Mapping[ResourceKey, Config]) -> Iterator[Link]:
    yield from _job_links("task", task, "configId", "configRowIds", path)
    body = task.get("configData")
    if isinstance(body, dict):
        yield from _body_links(body, {}, (*path, "configData"))
    elif (target := _key(task.get("componentId"), task.get("configId"))) and target in configs:
        body = configs[target].configuration
    declaration = _key(VARIABLES, dig(body, "variables_id"))
    if declaration and _is_id(task.get("variableValuesId")):
        yield Link("variables", declaration, str(task["variableValuesId"]), (*path, "variableValuesId"))


def _job_links(
    purpose: Literal["task", "schedule"], job: JsonObject, id_field: str, rows_field: str, path: JsonPath
) -> Iterator[Link]:
    if target := _key(job.get("componentId"), job.get(id_field)):
        yield Link(purpose, target, None, (*path, id_field))
        for index, row in _ids(job.get(rows_field)):
            yield Link(purpose, target, row, (*path, rows_field, index))


def _body_links(body: JsonObject, root: JsonObject, path: JsonPath) -> Iterator[Link]:
    """Yields the links from a configuration or row to variables and shared code. A row can inherit their ids."""
    if declaration := _key(VARIABLES, body.get("variables_id", root.get("variables_id"))):
        if "variables_id" in body:
            yield Link("variables", declaration, None, (*path, "variables_id"))
        if _is_id(values := body.get("variables_values_id")):
            yield Link("variables", declaration, str(values), (*path, "variables_values_id"))
    if library := _key(SHARED_CODE, body.get("shared_code_id", root.get("shared_code_id"))):
        if "shared_code_id" in body:
            yield Link("shared-code", library, None, (*path, "shared_code_id"))
        for index, row in _ids(body.get("shared_code_row_ids")):
            yield Link("shared-code", library, row, (*path, "shared_code_row_ids", index))


def _is_id(value: Json) -> bool:
    return type(value) in (str, int) and value != ""


def _key(component: Json, config_id: Json) -> ResourceKey | None:
    return ResourceKey(str(component), str(config_id)) if _is_id(component) and _is_id(config_id) else None


def _ids(value: Json) -> Iterator[tuple[int, str]]:
    if isinstance(value, list):
        yield from ((index, str(item)) for index, item in enumerate(value) if _is_id(item))
