"""Turns `configId: 123` in a raw body into "123", since Keboola's ids are text. `!!int 123` keeps the number."""

from collections.abc import Iterator

from kbc_iac.engine.load.resource_file import ResourceFile
from kbc_iac.engine.load.source_lines import SourceLines
from kbc_iac.model.component_ids import FLOWS, SCHEDULER
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonPath, dig, objects_in

_BODY_FIELDS = ("variables_id", "variables_values_id", "shared_code_id", "shared_code_row_ids")
_TASK_FIELDS = ("configId", "configRowIds", "variableValuesId")
_TARGET_FIELDS = ("configurationId", "configurationRowIds")


def make_links_text(config: Config, lines: SourceLines, file: ResourceFile) -> None:
    for parent, path in _numbers(config):
        source, rest = lines.follow(path)
        if isinstance(source, tuple):
            written = (*source, *rest)
            node = file.report.document.scalar(file.report.source_path(written))
            if not (node and node.tag):
                parent[path[-1]] = file.as_written(written, parent[path[-1]])


def _numbers(config: Config) -> Iterator[tuple[Json, JsonPath]]:
    """Finds links to other configurations whose id is a number. Yields the enclosing object or list, and the path."""
    for parent, path, fields in _parents(config):
        for field in fields:
            value = dig(parent, field)
            if type(value) in (int, float):
                yield parent, (*path, field)
            elif isinstance(value, list):
                numbers = [index for index, item in enumerate(value) if type(item) in (int, float)]
                yield from ((value, (*path, field, index)) for index in numbers)


def _parents(config: Config) -> Iterator[tuple[Json, JsonPath, tuple[str, ...]]]:
    body = config.configuration
    yield body, ("configuration",), _BODY_FIELDS
    for index, row in enumerate(config.rows):
        yield row.configuration, ("rows", index, "configuration"), _BODY_FIELDS
    if config.key.component == SCHEDULER:
        yield body.get("target"), ("configuration", "target"), _TARGET_FIELDS
    elif config.key.component in FLOWS:
        for index, wrapper in objects_in(body.get("tasks")):
            path = ("configuration", "tasks", index, "task")
            yield wrapper.get("task"), path, _TASK_FIELDS
            yield dig(wrapper, "task", "configData"), (*path, "configData"), _BODY_FIELDS
