"""What a job does to a stored configuration: rows over the root, then shared code, then variables.

    for body in bodies_to_run(config, task).values():
        job = prepare(body, configs, task, flow_variables)
        job.values, job.rendered()

Nothing here raises on a broken body: what cannot be resolved is left as written.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from kbc_iac.flows.mustache import Scanner, Tag, render
from kbc_iac.model.component_ids import SHARED_CODE, VARIABLES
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
    path: JsonPath  # in the body before shared code is inserted
    snippet: str | None  # the row of shared code that brought it in
    lines_down: int  # from the start of the text that holds it


@dataclass(frozen=True)
class Job:
    body: Json  # before anything is inserted
    snippets: Mapping[str, list[Json]]  # by row id, in the order of `shared_code_row_ids`
    declared: tuple[str, ...] | None  # None without a declaration: `{{ x }}` is then plain text
    values: Mapping[str, VariableValue]

    def rendered(self) -> Json:
        """The body as the component gets it, but for vault variables and ciphers."""
        body = self._with_shared_code(self.body)
        if self.declared is None:
            return body
        return render(body, {name: value.text for name, value in self.values.items()})

    def placeholders(self) -> Iterator[Placeholder]:
        """Every tag that is there once shared code has been inserted."""
        scanner = Scanner()
        for path, text, snippet in self._texts(self.body, ()):
            lines_down = 0
            for piece in scanner.pieces(text):
                if isinstance(piece, Tag):
                    yield Placeholder(piece, path, snippet, lines_down)
                lines_down += (piece.text if isinstance(piece, Tag) else piece).count("\n")

    def snippets_for(self, element: Json) -> list[str]:
        """The rows of shared code that replace this element of a list, whole."""
        named = SNIPPET_PLACEHOLDER.findall(element) if isinstance(element, str) and self.snippets else ()
        return [row for row in self.snippets if row in named]

    def _with_shared_code(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self._with_shared_code(item) for key, item in value.items()}
        if takes_shared_code(value):
            return [code for element in value for code, _ in self._expanded(element)]
        return [self._with_shared_code(item) for item in value] if isinstance(value, list) else value

    def _expanded(self, element: Json) -> list[tuple[Json, str | None]]:
        rows = self.snippets_for(element)
        return [(code, row) for row in rows for code in self.snippets[row]] if rows else [(element, None)]

    def _texts(self, value: Json, path: JsonPath) -> Iterator[tuple[JsonPath, str, str | None]]:
        if isinstance(value, str):
            yield path, value, None
        elif isinstance(value, dict):
            for key, item in value.items():
                yield (*path, key), key, None
                yield from self._texts(item, (*path, key))
        elif takes_shared_code(value):
            for index, element in enumerate(value):
                codes = self._expanded(element)
                yield from (((*path, index), code, row) for code, row in codes if isinstance(code, str))
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from self._texts(item, (*path, index))


def bodies_to_run(config: Config | None, task: Json = None) -> dict[str | None, Json]:
    """The bodies that a task's job runs, by row id; a body that is no row has the id None."""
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
    """Lists merge by position, so a shorter one in the row keeps the root's tail."""
    if isinstance(root, dict) and isinstance(row, dict):
        return root | {key: merge_over(root.get(key), item) for key, item in row.items()}
    if isinstance(root, list) and isinstance(row, list):
        return [*(merge_over(dig(root, index), item) for index, item in enumerate(row)), *root[len(row) :]]
    return root if row in ({}, []) and isinstance(root, dict | list) else row


def prepare_job(
    body: Json, configs: Configs, task: Json = None, flow_variables: JsonObject | None = None
) -> Job:
    """The job for one body. `task` is the inner `task` of the flow task that starts it, if one does."""
    snippets = _snippets(body, configs)
    declaration = id_at(body, "variables_id")
    if declaration is None:
        return Job(body, snippets, None, {})
    declared = declared_variables(_stored(configs, VARIABLES, declaration))
    values = _values(body, declaration, configs, task)
    for name, value in (flow_variables or {}).items():
        if name in declared and accepts_flow_variable(task, name):
            values[name] = VariableValue(as_text(value), "flow", replaces=values.get(name))
    return Job(body, snippets, declared, values)


def variables_config_of(job: Job, configs: Configs) -> Config | None:
    return configs.get(ResourceKey(VARIABLES, id_at(job.body, "variables_id") or ""))


def shared_code_config_of(job: Job, configs: Configs) -> Config | None:
    return configs.get(ResourceKey(SHARED_CODE, id_at(job.body, "shared_code_id") or ""))


def accepts_flow_variable(task: Json, flow_variable: str) -> bool:
    """Without `variableOverrides` a task takes every flow variable; with an empty list, none."""
    overrides = dig(task, "variableOverrides")
    return not isinstance(overrides, list) or flow_variable in overrides


def _values(body: Json, declaration: str, configs: Configs, task: Json) -> dict[str, VariableValue]:
    """One source supplies all the values: sources are not merged name by name."""
    origin: Origin
    if dig(task, "variableValuesData", "values"):
        origin, source = "variableValuesData", task["variableValuesData"]
    elif row := id_at(task, "variableValuesId"):
        origin, source = "variableValuesId", _stored(configs, VARIABLES, declaration, row)
    elif row := id_at(body, "variables_values_id"):
        origin, source = "default", _stored(configs, VARIABLES, declaration, row)
    else:
        return {}
    return {name: VariableValue(text, origin) for name, text in variable_values_in(source).items()}


def _snippets(body: Json, configs: Configs) -> dict[str, list[Json]]:
    library = id_at(body, "shared_code_id")
    if library is None:
        return {}
    rows = ids_in(dig(body, "shared_code_row_ids"))
    codes = {row: dig(_stored(configs, SHARED_CODE, library, row), "code_content") for row in rows}
    return {
        row: code if isinstance(code, list) else [code] for row, code in codes.items() if code is not None
    }


def _stored(configs: Configs, component: str, config_id: str, row_id: str | None = None) -> Json:
    config = configs.get(ResourceKey(component, config_id))
    holder = config.row(row_id) if config and row_id else config
    return holder.configuration if holder else None


def takes_shared_code(value: Json) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def declared_variables(declaration: Json) -> tuple[str, ...]:
    names = (variable.get("name") for _, variable in objects_in(dig(declaration, "variables")))
    return tuple(dict.fromkeys(as_text(name) for name in names if name not in (None, "")))


def variable_values_in(source: Json) -> dict[str, str]:
    """The texts in a values row or in `variableValuesData`. Of a repeated name, the last one wins."""
    pairs = objects_in(dig(source, "values"))
    return {as_text(pair["name"]): as_text(pair.get("value")) for _, pair in pairs if "name" in pair}


def as_text(value: Json) -> str:
    """As PHP casts it: true is "1", and false is nothing."""
    if value is None or isinstance(value, bool):
        return "1" if value else ""
    return value if isinstance(value, str) else serialized(value).removesuffix(".0")


def id_at(holder: Json, key: str) -> str | None:
    """The id under `key`, if one is set."""
    value = dig(holder, key)
    return None if value is None else next(iter(ids_in([value])), None)


def ids_in(items: Json) -> list[str]:
    listed = items if isinstance(items, list) else ()
    return [str(item) for item in listed if type(item) in (str, int) and item != ""]
