"""Builds the JSON body that a job receives from a stored configuration, as Keboola does.

Each row is merged over the configuration, then shared code is inserted, then variables are filled in:

    for body in bodies_to_run(config, task).values():
        job = prepare_job(body, configs, task, flow_variables)
        job.values, job.rendered()

`task` is the `spec` of a flow's task, if any. Nothing here raises: what cannot be resolved is left as written.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from kbc_iac.flows.mustache import Scanner, Tag, render
from kbc_iac.model.component_ids import FLOWS, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in, serialized

SNIPPET_PLACEHOLDER = re.compile(r"\{\{\s*([A-Za-z0-9_-]+)\s*\}\}")

Configs: TypeAlias = Mapping[ResourceKey, Config]
Origin: TypeAlias = Literal["default", "variableValuesId", "variableValuesData", "flow"]


@dataclass(frozen=True)
class VariableValue:
    text: str
    origin: Origin
    replaces: "VariableValue | None" = None  # the value that a flow variable overrode


class Placeholder(NamedTuple):
    tag: Tag
    path: JsonPath  # into the body as it is before shared code is inserted
    snippet: str | None  # the id of the shared code row that contains the tag, if it came from shared code
    lines_down: int  # how many lines come before the tag in its string


@dataclass(frozen=True)
class Job:
    body: Json  # before shared code and variables are inserted
    snippets: Mapping[str, list[Json]]  # shared code by row id, in the order of `shared_code_row_ids`
    declared: tuple[str, ...] | None  # variable names; None without `variables_id`, so `{{ x }}` is just text
    values: Mapping[str, VariableValue]

    def rendered(self) -> Json:
        """Returns the job's configuration with shared code and variables filled in, except for vault variables."""
        body = self._with_shared_code(self.body) if self.snippets else self.body
        if self.declared is None:
            return body
        return render(body, {name: value.text for name, value in self.values.items()})

    def placeholders(self) -> Iterator[Placeholder]:
        """Yields every `{{ tag }}` in the job's configuration, including those in the shared code that it uses."""
        scanner = Scanner()
        for path, text, snippet in self._strings(self.body, ()):
            lines_down = 0
            for piece in scanner.pieces(text):
                if isinstance(piece, Tag):
                    yield Placeholder(piece, path, snippet, lines_down)
                lines_down += (piece.text if isinstance(piece, Tag) else piece).count("\n")

    def snippets_for(self, element: Json) -> list[str]:
        """Returns the ids of the shared code rows that a script element refers to, as in `{{ row-id }}`."""
        named = SNIPPET_PLACEHOLDER.findall(element) if isinstance(element, str) and self.snippets else ()
        return [row for row in self.snippets if row in named]

    def _with_shared_code(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self._with_shared_code(item) for key, item in value.items()}
        if takes_shared_code(value):
            return [code for element in value for code, _ in self.expand_element(element)]
        return [self._with_shared_code(item) for item in value] if isinstance(value, list) else value

    def expand_element(self, element: Json) -> list[tuple[Json, str | None]]:
        """Returns the code that a script element stands for, each piece with the id of its shared code row, if any."""
        rows = self.snippets_for(element)
        return [(code, row) for row in rows for code in self.snippets[row]] if rows else [(element, None)]

    def _strings(self, value: Json, path: JsonPath) -> Iterator[tuple[JsonPath, str, str | None]]:
        if isinstance(value, str):
            yield path, value, None
        elif isinstance(value, dict):
            for key, item in value.items():
                yield (*path, key), key, None
                yield from self._strings(item, (*path, key))
        elif takes_shared_code(value):
            for index, element in enumerate(value):
                codes = self.expand_element(element)
                yield from (((*path, index), code, row) for code, row in codes if isinstance(code, str))
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from self._strings(item, (*path, index))


def bodies_to_run(config: Config | None, task: Json = None) -> dict[str | None, Json]:
    """Returns the configuration JSON for each row that a job will run, by row id. Without rows, the one key is None."""
    if inline := dig(task, "configData"):
        return {None: inline}
    if config is None:
        return {}
    if not config.rows:
        return {None: config.configuration}
    named = ids_in(dig(task, "configRowIds"))
    chosen = [row for row in config.rows if (row.id in named if named else not row.disabled)]
    return {row.id: merge_over(config.configuration, row.configuration) for row in chosen}


def merge_over(root: Json, row: Json) -> Json:
    """Deep-merges a row's JSON over its configuration's, as Keboola does. Lists too: [9] over [1, 2] gives [9, 2]."""
    if isinstance(root, dict) and isinstance(row, dict):
        return root | row | {key: merge_over(root[key], row[key]) for key in root.keys() & row.keys()}
    if isinstance(root, list) and isinstance(row, list):
        return [*(merge_over(dig(root, index), item) for index, item in enumerate(row)), *root[len(row) :]]
    return root if row in ({}, []) and isinstance(root, dict | list) else row


def prepare_job(
    body: Json, configs: Configs, task: Json = None, flow_variables: JsonObject | None = None
) -> Job:
    """Collects the shared code and variable values that a job needs to run a configuration or one of its rows."""
    snippets = _snippets(body, configs)
    variables_id = id_at(body, "variables_id")
    if variables_id is None:
        return Job(body, snippets, None, {})
    declared = declared_variables(_stored(configs, VARIABLES, variables_id))
    values = _values(body, configs, task)
    for name, value in (flow_variables or {}).items():
        if name in declared and accepts_flow_variable(task, name):
            values[name] = VariableValue(as_text(value), "flow", replaces=values.get(name))
    return Job(body, snippets, declared, values)


def key_run_by(task: JsonObject) -> ResourceKey:
    """Returns the key of the configuration that a task runs. An id that the task lacks is empty."""
    return ResourceKey(id_at(task, "componentId") or "", id_at(task, "configId") or "")


def task_jobs(task: JsonObject, configs: Configs, flow_variables: JsonObject) -> dict[str | None, Job]:
    """Prepares the jobs that a flow's task starts, by row id. A task that runs another flow has none."""
    key = key_run_by(task)
    bodies = {} if key.component in FLOWS else bodies_to_run(configs.get(key), task)
    return {row: prepare_job(body, configs, task, flow_variables) for row, body in bodies.items()}


def variables_config_of(job: Job, configs: Configs) -> Config | None:
    return configs.get(ResourceKey(VARIABLES, id_at(job.body, "variables_id") or ""))


def shared_code_config_of(job: Job, configs: Configs) -> Config | None:
    return configs.get(ResourceKey(SHARED_CODE, id_at(job.body, "shared_code_id") or ""))


def accepts_flow_variable(task: Json, flow_variable: str) -> bool:
    """Says whether a flow variable may pass to a task's job. All may, unless `variableOverrides` lists only some."""
    overrides = dig(task, "variableOverrides")
    return not isinstance(overrides, list) or flow_variable in overrides


def _values(body: Json, configs: Configs, task: Json) -> dict[str, VariableValue]:
    """Finds a job's variable values: the task's own, or else the defaults. Keboola never mixes the two."""
    origin: Origin
    if dig(task, "variableValuesData", "values"):
        origin, source = "variableValuesData", task["variableValuesData"]
    elif row := id_at(task, "variableValuesId"):
        origin, source = "variableValuesId", stored_values(body, configs, row)
    elif row := id_at(body, "variables_values_id"):
        origin, source = "default", stored_values(body, configs, row)
    else:
        return {}
    return {name: VariableValue(text, origin) for name, text in variable_values_in(source).items()}


def stored_values(body: Json, configs: Configs, row_id: str) -> Json:
    """Returns one of the sets of values that a body's variables have, or None if there is no such set."""
    return _stored(configs, VARIABLES, id_at(body, "variables_id") or "", row_id)


def _snippets(body: Json, configs: Configs) -> dict[str, list[Json]]:
    shared_code_id = id_at(body, "shared_code_id")
    if shared_code_id is None:
        return {}
    rows = ids_in(dig(body, "shared_code_row_ids"))
    codes = {row: dig(_stored(configs, SHARED_CODE, shared_code_id, row), "code_content") for row in rows}
    existing = {row: code for row, code in codes.items() if code is not None}
    return {row: code if isinstance(code, list) else [code] for row, code in existing.items()}


def _stored(configs: Configs, component: str, config_id: str, row_id: str | None = None) -> Json:
    config = configs.get(ResourceKey(component, config_id))
    stored = config.row(row_id) if config and row_id else config
    return stored.configuration if stored else None


def takes_shared_code(value: Json) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def declared_variables(variables_config: Json) -> tuple[str, ...]:
    names = (variable.get("name") for _, variable in objects_in(dig(variables_config, "variables")))
    return tuple(dict.fromkeys(as_text(name) for name in names if name not in (None, "")))


def variable_values_in(source: Json) -> dict[str, str]:
    """Converts Keboola's `values` list of names and values into a dict. If a name repeats, the last value wins."""
    pairs = objects_in(dig(source, "values"))
    return {as_text(pair["name"]): as_text(pair.get("value")) for _, pair in pairs if "name" in pair}


def as_text(value: Json) -> str:
    """Converts a value to text as PHP does: true is "1", false and null are "". Lists and objects become JSON."""
    if value is None or isinstance(value, bool):
        return "1" if value else ""
    return value if isinstance(value, str) else serialized(value).removesuffix(".0")


def id_at(parent: Json, key: str) -> str | None:
    """Reads an id from a JSON object, as text. Returns None if it is missing, empty, or not a string or integer."""
    value = dig(parent, key)
    return str(value) if _is_id(value) else None


def ids_in(items: Json) -> list[str]:
    return [str(item) for item in items if _is_id(item)] if isinstance(items, list) else []


def _is_id(value: Json) -> bool:
    return type(value) in (str, int) and value != ""
